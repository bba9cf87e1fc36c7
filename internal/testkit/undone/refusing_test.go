package undone_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

// complaints is the test as interactiontest sees it. It keeps what would fail the test, which it does at the end unless that has been taken.
type complaints struct {
	testing.TB
	mu   sync.Mutex
	told []string
}

func keepComplaints(t *testing.T) *complaints {
	c := &complaints{TB: t}
	t.Cleanup(func() {
		if told := c.take(); told != "" {
			t.Error(told)
		}
	})
	return c
}

func (c *complaints) Errorf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.told = append(c.told, fmt.Sprintf(format, args...))
}

// take returns the complaints so far, which then fail nothing.
func (c *complaints) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	told := strings.Join(c.told, "\n")
	c.told = nil
	return told
}

func TestAnUndeclaredWriteFailsATestThatDoesNotLook(t *testing.T) {
	t.Parallel()
	const logs = "INSERT INTO events VALUES ('x')"
	inline := ix.Execute(func(_ context.Context, r *plainRun, _ *thing) (ix.Result, error) {
		return ix.Result{}, r.DB.Exec(logs).Error
	}, undoable, ix.Previewable())
	call := interactiontest.Call{Action: "things.work", All: true}
	for kind, work := range map[string]ix.Work[thing]{"per record": perRecord(logs, ix.Previewable()), "inline": inline} {
		for way, try := range map[string]func(*desk){
			"submitted": func(d *desk) { _, _ = d.Submit(call) },
			"previewed": func(d *desk) { _, _ = interactiontest.Preview[thing](d.Desk, call) },
		} {
			t.Run(kind+" "+way, func(t *testing.T) {
				t.Parallel()
				d := newDesk(t, withEvents, things(work))
				try(d)
				if told := d.complaints.take(); strings.Count(told, "It wrote to the table events, which it does not declare") != 1 {
					t.Errorf("the test was told %q", told)
				}
				d.expect("SELECT count(*) FROM events", "1")
			})
		}
	}
}

func TestATestSeesTheTablesOfAPreviewARunAndItsUndo(t *testing.T) {
	t.Parallel()
	type tables = map[string]interactiontest.Written
	d := newDesk(t, `CREATE TABLE things (id bigint PRIMARY KEY); INSERT INTO things VALUES (1), (2);
		CREATE TABLE parts (id bigint PRIMARY KEY, thing_id bigint REFERENCES things ON DELETE CASCADE); INSERT INTO parts VALUES (1, 1), (2, 1), (3, 2)`,
		things(perRecord("DELETE FROM things WHERE id = $id", ix.Previewable())))
	expect := func(what string, got, want tables) {
		t.Helper()
		if !maps.Equal(got, want) {
			t.Errorf("%s: %v, want %v", what, got, want)
		}
	}
	before := d.dump()
	previewed, err := interactiontest.Preview[thing](d.Desk, interactiontest.Call{Action: "things.work", All: true})
	if err != nil || len(previewed) != 2 || previewed[0].Before == nil || previewed[0].After != nil {
		t.Fatalf("the preview: %+v, %v", previewed, err)
	}
	// Programs compare these with ==, so the type must allow it.
	if want := (interactiontest.Previewed[thing]{ID: "1", Before: previewed[0].Before, Others: interactiontest.Written{Deleted: 2}}); previewed[0] != want {
		t.Errorf("the preview of 1: %+v, want %+v", previewed[0], want)
	}
	d.expectDump(before)

	run := d.complete()
	expect("the run", run.Tables, tables{"things": {Deleted: 2}, "parts": {Deleted: 3}})
	d.exec("INSERT INTO things VALUES (2)")
	after := d.dump()
	previewed, err = interactiontest.PreviewUndo[thing](d.Desk, run, interactiontest.Call{})
	if err != nil || len(previewed) != 2 || previewed[0].Reason == "" || previewed[1].Before != nil || previewed[1].After.ID != 1 {
		t.Fatalf("the undo's preview: %+v, %v", previewed, err)
	}
	if got := previewed[1].Others; got != (interactiontest.Written{Added: 2}) {
		t.Errorf("the undo's preview of 1 writes %+v, want 2 parts added", got)
	}
	d.expectDump(after)

	undo, err := d.Undo(run, interactiontest.Call{})
	if err != nil || len(undo.Failures) != 1 || undo.Failures[0].Reason != previewed[0].Reason {
		t.Fatalf("the undo: %+v, %v", undo, err)
	}
	expect("the undo", undo.Tables, tables{"things": {Added: 1}, "parts": {Added: 2}})
}
