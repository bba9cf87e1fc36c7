package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestAnImportThatStopsInLanesKnowsWhichRowsAreLeft(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, withUpsert(ix.Lanes(2), ix.MaxChunk(1), ix.Undoable(time.Hour))).withTriggers().work()
	s.exec("DELETE FROM tickets")
	s.addTickets(1, 40)
	file := "id,subject,status\n"
	for id := 1; id <= 40; id++ {
		file += fmt.Sprintf("%d,imported,%s\n", id, map[int]string{3: "waits", 20: "bad"}[id])
	}
	const notImported = "SELECT id FROM tickets WHERE subject <> 'imported' ORDER BY id"
	check := uploadSheet(s.signIn("staff"), file)
	release := s.holdValidate()
	run := check.Submit(nil).Follow()
	await.Until(t, "the other lane passes the held one", func() bool {
		return len(s.texts("SELECT id FROM tickets WHERE id = 40 AND subject = 'imported'")) == 1
	})
	run.Reload().Confirm("Cancel…")
	await.Until(t, "the cancel is stored", func() bool { return len(s.texts("SELECT id FROM rundesk.runs WHERE cancel_by IS NOT NULL")) == 1 })
	release()
	run = run.Ends("Cancelled")

	left := s.texts(notImported)
	var listed []string
	for _, row := range readSheet(t, run.Click("Download the failed and remaining rows").Body)[1:] {
		listed = append(listed, strings.Split(row, "|")[0])
	}
	if len(left) < 2 || len(left) > 9 {
		t.Fatalf("the held lane and the bad row have left %v", left)
	}
	equal(t, "the rows to send again", listed, left)
	run.Says("#run", fmt.Sprintf("0 new, %d changed, 0 unchanged", 40-len(left)))

	run.Press("Retry what did not succeed", nil).Follow().Submit(nil).Follow().Ends("Completed with errors").
		Says("#run", fmt.Sprintf("0 new, %d changed, 0 unchanged", len(left)-1))
	equal(t, "the rows that the retry left", s.texts(notImported), []string{"20"})
	run.Reload().Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed")
	equal(t, "the rows that are put back", len(s.texts(notImported)), 40)
}

func TestAScriptsRowsThatRepeatAKeyAreAppliedInOrderThoughTheImportHasLanes(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(ix.Lanes(2))).work()
	c := s.bearer("staff")
	for _, file := range []string{"id,subject\n1,first\n2,other\n", "id,subject\n1,second\n1,last\n"} {
		id := c.callWithParts("call", callJSON("import"), "file", file).want(202).at("execution_id")
		c.ended("/v1/executions/"+id, "completed")
	}
	equal(t, "the kinds", s.texts("SELECT kind FROM rundesk.runs ORDER BY created_at"), []string{"import+lanes", "import"})
	equal(t, "the subject", s.texts("SELECT subject FROM tickets WHERE id = 1"), []string{"last"})
}
