//go:build unix

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// The built-in import writes its job's name to items, from a file that is large enough to be checked by a worker. It is journaled, and undone.

type upsertRow struct {
	ID  int64  `form:"id,required"`
	Job string `form:"job,required"`
}

// refusedJob is what a row that is to fail has for its job.
const refusedJob = "refused"

func (r upsertRow) Validate(context.Context, ix.Form) error {
	time.Sleep(recordTime)
	if r.Job == refusedJob {
		return ix.Failf("This item fails.")
	}
	return nil
}

func builtInImport(lanes int) declaration {
	return func(items *ix.Resource[item], name string) {
		work := ix.Import[item, upsertRow](name, ix.MatchBy("id"), ix.MaxChunk(10), ix.Undoable(time.Hour), ix.Leaves("updates"), ix.Lanes(lanes))
		items.Resource = append(items.Resource, ix.Action[ix.NoTarget]{Name: name, Allow: ix.Admins, Do: ix.Async(work)})
	}
}

func writeItemSheet(w io.Writer, j *job) {
	fmt.Fprintln(w, "item")
	for _, id := range j.ids() {
		fmt.Fprintln(w, id)
	}
}

func writeUpsertSheet(w io.Writer, j *job) {
	padding := strings.Repeat("x", dispatch.LargeFile/int(j.kind.targets))
	fmt.Fprintln(w, "id,job,padding")
	for _, id := range j.ids() {
		name := j.Job
		if j.fails(id) {
			name = refusedJob
		}
		fmt.Fprintf(w, "%d,%s,%s\n", id, name, padding)
	}
}

// awaitCheck returns the check page that a worker makes, which must count each row once however often that was lost.
func (c *cluster) awaitCheck(t *testing.T, address string, j *job) (page []byte) {
	await.Until(t, "the file is checked", func() bool {
		reply, err := c.browser.Get(*c.webURL.Load() + address)
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		page, err = io.ReadAll(reply.Body)
		return err == nil && reply.StatusCode != http.StatusServiceUnavailable && !bytes.Contains(page, []byte(`id="checking"`))
	})
	good, bad := j.split()
	if want := fmt.Sprintf("0 new, %d changed, 0 unchanged, %d with problems", len(good), len(bad)); !bytes.Contains(page, []byte(want)) {
		t.Errorf("the check does not say %q: %.3000s", want, page[max(0, bytes.Index(page, []byte("<main"))):])
	}
	return page
}

// importedOnce wants each item whose row succeeded to have the job's name, and nothing else to have changed.
func importedOnce(e *evidence) {
	allButFailuresRecorded(e)
	good, _ := e.job.split()
	if e.run != nil && (e.run.RecordsUpdated != int64(len(good)) || e.run.RecordsCreated != 0) {
		e.violated("an import's changes are miscounted: %d created and %d updated, want %d updated", e.run.RecordsCreated, e.run.RecordsUpdated, len(good))
	}
	want := e.job.before
	want.Items = slices.Clone(want.Items)
	for i, row := range want.Items {
		if slices.Contains(good, row.Item) {
			want.Items[i].Row = strings.Replace(row.Row, jobPattern.FindString(row.Row), e.job.Job, 1)
		}
	}
	e.hasRows("after an import", e.job.after, want)
}
