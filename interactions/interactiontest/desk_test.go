package interactiontest_test

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type shelf struct{ ID int64 }

type book struct {
	Code    string `gorm:"primaryKey"`
	ShelfID int64
	Stamps  int
}

type stamping struct {
	Times int `form:"times,required,min=1" default:"2"`
}

type upload struct {
	Text ix.File `form:"text,required,size=1KB"`
}

var clerk = ix.Actor{ID: "clerk", Roles: []string{"clerk"}}

func newDesk(t *testing.T) *interactiontest.Desk {
	t.Helper()
	t.Parallel()
	all := ix.Policy{Name: "all", Scope: ix.Everything}
	stamp := ix.PerRecord("books.stamp", func(_ context.Context, r *ix.Run[stamping], b *book) error {
		return r.DB.Model(b).Update("stamps", b.Stamps+r.Input.Times).Error
	}, ix.OnFailure(ix.Continue))
	echo := ix.Opaque("books.echo", func(ctx context.Context, r *ix.Run[upload]) (ix.Result, error) {
		return ix.Download("echo.bin", "application/octet-stream", func(w io.Writer) error {
			content, err := r.Input.Text.Open(ctx)
			if err != nil {
				return err
			}
			_, err = io.Copy(w, content)
			return errors.Join(err, content.Close())
		}), r.Logf(ctx, "got %s", r.Input.Text.Name)
	})
	desk := interactiontest.New(t, rundesk.Config{
		DatabaseURL: pgtest.URL(t),
		Migrate:     func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&shelf{}, &book{}) },
		Portals: []ix.Portal{{Name: "desk", Path: "/desk", Allow: ix.Members, Resources: []ix.Registration{
			ix.Resource[shelf]{Name: "shelves", Policy: all},
			ix.Resource[book]{
				Name: "books", Policy: all, Parents: []ix.Parent{{Resource: "shelves", Column: "shelf_id"}},
				Search: []string{"code", "shelf_id"}, Filters: []ix.Filter{{Name: "shelf_id", Pick: "shelves", Multiple: true}},
				Bulk: []ix.Action[book]{
					{Name: "stamp", Allow: ix.Roles("clerk"), Do: ix.Async(stamp)},
					{Name: "shelve", Allow: ix.Roles("clerk"), Do: ix.Async(ix.Edit("books.shelve",
						func(_ context.Context, _ *ix.EditRun[ix.NoInput], b *book) error {
							b.ShelfID, b.Stamps = 2, 9
							return nil
						}, ix.Undoable(time.Hour)))},
					{Name: "overstamp", Allow: ix.Members, AllowInputs: map[string]func(ix.Actor) bool{"times": ix.Roles("head")}, Do: ix.Async(stamp)},
					{Name: "restamp", Allow: ix.Roles("clerk"), Do: ix.Async(stamp), Approval: &ix.Approval{Approvers: ix.Roles("head")}},
				},
				Resource: []ix.Action[ix.NoTarget]{{Name: "echo", Allow: ix.Members, Do: ix.Async(echo)}},
			},
		}}},
	})
	if err := desk.DB.Exec("INSERT INTO shelves VALUES (1), (2); INSERT INTO books VALUES ('a', 1, 0), ('b', 1, 0), ('c', 2, 0)").Error; err != nil {
		t.Fatal(err)
	}
	return desk
}

func wantStamps(t *testing.T, desk *interactiontest.Desk, want string) {
	t.Helper()
	var got string
	if err := desk.DB.Raw("SELECT string_agg(code || stamps, ' ' ORDER BY code) FROM books").Scan(&got).Error; err != nil || got != want {
		t.Errorf("the books are %q (%v), want %q", got, err, want)
	}
}

func TestANestedCallUsesDefaultsAndSeesWhatChangesMeanwhile(t *testing.T) {
	desk := newDesk(t)
	run, err := desk.Submit(interactiontest.Call{
		Action: "books.stamp", As: clerk, Parent: "shelves/1", All: true,
		Meanwhile: func() { desk.DB.Exec("UPDATE books SET shelf_id = 2 WHERE code = 'b'") },
	})
	if err != nil {
		t.Fatal(err)
	}
	if run.Counts != (models.Counts{Total: 2, Succeeded: 1, Missing: 1}) || run.Failures[0].Key != "b" {
		t.Errorf("got %+v", run)
	}
	wantStamps(t, desk, "a2 b0 c0")
}

func TestACallTakesWordsOrAPhraseAndSeveralValues(t *testing.T) {
	desk := newDesk(t)
	call := interactiontest.Call{Action: "books.stamp", As: clerk, All: true, Search: "1 b", AnyOf: map[string][]string{"shelf_id": {"1", "2"}}}
	if _, err := desk.Submit(call); err == nil || !strings.Contains(err.Error(), "nothing to run") {
		t.Errorf("as a phrase, it gave %v", err)
	}
	call.Search, call.Words = "", "1 b"
	if _, err := desk.Submit(call); err != nil {
		t.Fatal(err)
	}
	wantStamps(t, desk, "a0 b2 c0")
}

func TestAGatedCallRunsOnlyIfApprovedByAnApprover(t *testing.T) {
	desk := newDesk(t)
	call := interactiontest.Call{Action: "books.restamp", As: clerk, IDs: []string{"a"}}
	if _, err := desk.Submit(call); !errors.Is(err, interactiontest.ErrNeedsApproval) {
		t.Errorf("with no approver, got %v", err)
	}
	call.ApprovedBy = &ix.Actor{Roles: []string{"clerk"}}
	if _, err := desk.Submit(call); err == nil || !strings.Contains(err.Error(), "is not an approver") {
		t.Errorf("with another clerk, got %v", err)
	}
	call.ApprovedBy = &ix.Actor{Roles: []string{"head"}}
	if run, err := desk.Submit(call); err != nil || run.Outcome != "completed" {
		t.Errorf("got %+v, %v", run, err)
	}
	wantStamps(t, desk, "a2 b0 c0")
}

func TestAnActorCanLoseARoleBeforeTheWork(t *testing.T) {
	desk := newDesk(t)
	run, err := desk.Submit(interactiontest.Call{
		Action: "books.stamp", As: clerk, IDs: []string{"a"},
		Meanwhile: func() { desk.SetActor(ix.Actor{ID: "clerk", Name: "Clerk", Roles: []string{"reader"}}) },
	})
	if err != nil || run.Outcome != "failed" || !strings.Contains(run.Error, "Clerk does not have permission") {
		t.Errorf("got %+v, %v", run, err)
	}
	wantStamps(t, desk, "a0 b0 c0")
}

func TestAnInputThatTheActorMayNotGiveIsARefusal(t *testing.T) {
	desk := newDesk(t)
	call := interactiontest.Call{Action: "books.overstamp", As: clerk, IDs: []string{"a"}, Input: url.Values{"times": {"5"}}}
	_, err := desk.Submit(call)
	if refusal, ok := errors.AsType[*interactiontest.Refusal](err); !ok || refusal.Fields["times"] != "is not an input of this action" {
		t.Errorf("a clerk got %#v", err)
	}
	call.As = ix.Actor{Roles: []string{"head"}}
	if _, err := desk.Submit(call); err != nil {
		t.Error(err)
	}
	wantStamps(t, desk, "a5 b0 c0")
}

func TestFaultyInputsAreARefusalAndNotADenial(t *testing.T) {
	desk := newDesk(t)
	for field, call := range map[string]interactiontest.Call{
		"times": {Action: "books.stamp", As: clerk, All: true, Input: url.Values{"times": {"0"}}},
		"text":  {Action: "books.echo", As: clerk, Files: []interactiontest.File{{Field: "text", Name: "big", Content: make([]byte, 2000)}}},
	} {
		_, err := desk.Submit(call)
		if refusal, ok := errors.AsType[*interactiontest.Refusal](err); !ok || refusal.Denied || refusal.Fields[field] == "" {
			t.Errorf("%s gave %#v", call.Action, err)
		}
	}
	wantStamps(t, desk, "a0 b0 c0")
}

func TestFilesGoInAndComeOut(t *testing.T) {
	const content = "\x00\xff bytes"
	run, err := newDesk(t).Submit(interactiontest.Call{
		Action: "books.echo", As: clerk, Files: []interactiontest.File{{Field: "text", Name: "in.bin", Content: []byte(content)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if run.File == nil || run.File.Name != "echo.bin" || string(run.File.Content) != content || strings.Join(run.Log, "|") != "got in.bin" {
		t.Errorf("got %+v", run)
	}
}

func TestAnEditIsPreviewedRunAndUndone(t *testing.T) {
	desk := newDesk(t)
	call := interactiontest.Call{Action: "books.shelve", As: clerk, Parent: "shelves/1", All: true}
	previewed, err := interactiontest.Preview[book](desk, call)
	if err != nil || len(previewed) != 2 || *previewed[1].Before != (book{"b", 1, 0}) || *previewed[1].After != (book{"b", 2, 9}) {
		t.Fatalf("got %+v, %v", previewed, err)
	}
	wantStamps(t, desk, "a0 b0 c0")
	run, err := desk.Submit(call)
	if err != nil {
		t.Fatal(err)
	}
	wantStamps(t, desk, "a9 b9 c0")
	if undo, err := desk.Undo(run, call); err != nil || undo.Changed != 2 {
		t.Fatalf("got %+v, %v", undo, err)
	}
	wantStamps(t, desk, "a0 b0 c0")
}

func TestAnUndoIsPreviewedAndTakesChosenRecords(t *testing.T) {
	desk := newDesk(t)
	all := interactiontest.Call{Action: "books.shelve", As: clerk, IDs: []string{"a", "b"}}
	run, err := desk.Submit(all)
	if err != nil {
		t.Fatal(err)
	}
	one := interactiontest.Call{As: clerk, UndoIDs: []string{"a"}}
	previewed, err := interactiontest.PreviewUndo[book](desk, run, one)
	if err != nil || len(previewed) != 1 || *previewed[0].After != (book{"a", 1, 0}) {
		t.Fatalf("got %+v, %v", previewed, err)
	}
	if _, err := desk.Undo(run, interactiontest.Call{As: clerk, UndoIDs: []string{"a", "c"}}); err == nil || !strings.Contains(err.Error(), `"c"`) {
		t.Errorf("a book that the run did not change gave %v", err)
	}
	first, err := desk.Undo(run, one)
	if err != nil {
		t.Fatal(err)
	}
	wantStamps(t, desk, "a0 b9 c0")
	if again, err := desk.Undo(run, one); err != nil || again.ID != first.ID {
		t.Errorf("a repeat gave %+v, %v", again, err)
	}
	if rest, err := desk.Undo(run, all); err != nil || rest.Total != 1 {
		t.Fatalf("got %+v, %v", rest, err)
	}
	wantStamps(t, desk, "a0 b0 c0")
}

func TestATrialIsReturnedPausedAndCanBeResumed(t *testing.T) {
	desk := newDesk(t)
	run, err := desk.Submit(interactiontest.Call{Action: "books.stamp", As: clerk, All: true, TryFirst: 2})
	if err != nil || run.Outcome != "paused" {
		t.Fatalf("got %+v, %v", run, err)
	}
	wantStamps(t, desk, "a2 b2 c0")
	if run, err = desk.Resume(run); err != nil || run.Outcome != "completed" {
		t.Fatalf("got %+v, %v", run, err)
	}
	wantStamps(t, desk, "a2 b2 c2")
}

func TestAnActorWhomThePortalRefusesIsToldSo(t *testing.T) {
	_, err := newDesk(t).Submit(interactiontest.Call{Action: "books.stamp", All: true})
	refusal, ok := errors.AsType[*interactiontest.Refusal](err)
	if !ok || !refusal.Denied || !strings.Contains(refusal.Message, "each portal that has books.stamp refuses Call.As") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingTableSaysHowToMakeIt(t *testing.T) {
	desk := newDesk(t)
	desk.DB.Exec("DROP TABLE books")
	_, err := desk.Submit(interactiontest.Call{Action: "books.stamp", As: clerk, All: true})
	if err == nil || !strings.Contains(err.Error(), `"books" does not exist`) || !strings.Contains(err.Error(), "Config.Migrate") {
		t.Errorf("got %v", err)
	}
}

func TestASelectionOfNothingIsErrNothingMatched(t *testing.T) {
	_, err := newDesk(t).Submit(interactiontest.Call{Action: "books.stamp", As: clerk, All: true, Search: "z"})
	if _, ok := errors.AsType[*interactiontest.Refusal](err); !ok || !errors.Is(err, rundesk.ErrNothingMatched) {
		t.Errorf("got %v", err)
	}
}
