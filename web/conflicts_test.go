package web_test

import (
	"net/http"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func conflictsOn(columns ...string) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		for i := range d.tickets.Record {
			d.tickets.Record[i].ConflictsOn = columns
		}
	}
}

func TestARecordActionNoticesAChangeSinceItsFormOpened(t *testing.T) {
	t.Parallel()
	s := newSite(t, conflictsOn("note", "opened_at", "deleted_at"))
	mine := s.signIn("staff").Get(tickets + "/1").Click("Annotate")
	s.exec("UPDATE tickets SET subject = 'No conflict'")
	s.signIn("colleague").Get(tickets + "/1").Click("Annotate").Submit(form("reason", "<theirs>")).Follow()

	told := mine.Submit(form("reason", "mine")).Want(http.StatusConflict).
		Says("#action", "Someone changed this ticket in the meantime, so nothing was saved. “Note” is now “<theirs>”. What you entered is below")
	equal(t, "the note", s.texts("SELECT note FROM tickets WHERE id = 1"), []string{"<theirs>"})
	told.Submit(nil).Follow().Says("#flash", "Noted: mine")
}

func TestBackgroundWorkNoticesAChangeSinceItsFormOpened(t *testing.T) {
	t.Parallel()
	s := newSite(t, conflictsOn("note"))
	v := s.signIn("staff")
	changed := v.Get(tickets + "/1").Click("Close").Submit(form("reason", "x")).Follow()
	unchanged := v.Get(tickets + "/2").Click("Close").Submit(form("reason", "x")).Follow()
	s.exec("UPDATE tickets SET note = 'later' WHERE id = 1")
	s.work()
	unchanged.Ends("Completed")
	changed.Ends("Completed with errors").Says("main", "“Note” is now “later”.")
	s.wantTouched("2")
}

func TestAConflictTellsNothingOfARestrictedColumn(t *testing.T) {
	t.Parallel()
	s := newSite(t, conflictsOn("note"), func(d *helpDesk, _ *rundesk.Config) { d.tickets.Columns[5].Allow = ix.Admins })
	ofStaff, ofAdmin := s.signIn("staff").Get(tickets+"/1").Click("Annotate"), s.signIn("admin").Get(tickets+"/1").Click("Annotate")
	equal(t, "what staff's form has of the note", ofStaff.Attrs("[name=_seen]", "value"), []string{"x"})
	s.exec("UPDATE tickets SET note = 'restricted text'")
	ofAdmin.Submit(form("reason", "x")).Want(http.StatusConflict).Says("#action", "“Note” was changed.").Omits("restricted text")
}

func TestAPreviewThatMeetsAConflictCanBeAskedForAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename, conflictsOn("note"))
	opened := s.signIn("staff").Get(tickets + "/1").Click("Rename")
	s.exec("UPDATE tickets SET note = 'theirs'")
	opened.Press("Preview", form("prefix", "mine")).Want(http.StatusConflict).Says("#action", "“theirs”").Press("Preview", nil).Says("#preview", "mineSubject 1")
}
