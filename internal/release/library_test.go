package release_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// The application that wrote the fixtures. Stored runs name its declarations, so they only ever grow.

type Book struct {
	ID, TenantID int64
	Title        string
	Stamps       int
}

type stamping struct {
	By   int    `form:"by,required" default:"1"`
	Word string `form:"word,secret"`
}

type bookRow struct {
	Book int64 `form:"book,required"`
}

type library struct {
	t   *testing.T
	db  *gorm.DB
	app *rundesk.App
	url string
	// before is called ahead of the work on each book.
	before func(ctx context.Context, id int64) error
}

func (l *library) stamp(ctx context.Context, db *gorm.DB, id int64, by int) error {
	if err := l.before(ctx, id); err != nil {
		return err
	}
	if id%10 == 9 {
		return ix.Failf("The book is lost.")
	}
	return db.Model(&Book{ID: id}).Update("stamps", gorm.Expr("stamps + ?", by)).Error
}

func (l *library) books() ix.Resource[Book] {
	clerks := ix.Roles("clerk")
	stamp := func(ctx context.Context, r *ix.Run[stamping], b *Book) error {
		return l.stamp(ctx, r.DB, b.ID, r.Input.By)
	}
	each := ix.PerRecord("stamp", stamp, ix.MaxChunk(1), ix.OnFailure(ix.Continue))
	return ix.Resource[Book]{
		Name: "books", Policy: ix.Policy{Name: "by-tenant", Scope: ix.InTenant("tenant_id")}, Columns: []ix.Column[Book]{{Name: "id"}, {Name: "title"}},
		Bulk: []ix.Action[Book]{
			{Name: "stamp", Allow: clerks, Do: ix.Async(each)},
			{Name: "stamp-or-halt", Allow: clerks, Do: ix.Async(ix.PerRecord("halt", stamp))},
			{Name: "stamp-if-approved", Allow: clerks, Approval: &ix.Approval{Approvers: ix.Admins}, Do: ix.Async(each)},
			{Name: "send", Allow: clerks, Do: ix.Async(ix.External("send", func(ctx context.Context, r *ix.Run[stamping], b *Book, _ string) error {
				return stamp(ctx, r, b)
			}, ix.OnFailure(ix.Continue)))},
			{Name: "retitle", Allow: clerks, Do: ix.Async(ix.Edit("retitle", func(_ context.Context, _ *ix.EditRun[ix.NoInput], b *Book) error {
				b.Title = "Retitled"
				return nil
			}, ix.Undoable(30*24*time.Hour)))},
			ix.Export[Book](clerks),
		},
		Resource: []ix.Action[ix.NoTarget]{{Name: "import", Allow: clerks, Do: ix.Async(ix.PerRow("import",
			func(ctx context.Context, r *ix.Run[ix.Upload], row bookRow) error {
				return l.stamp(ctx, r.DB, row.Book, 1)
			}))}},
	}
}

func openLibrary(t *testing.T, database string) *library {
	t.Helper()
	l := &library{t: t, db: pgtest.Open(t, database), before: func(context.Context, int64) error { return nil }}
	var err error
	l.app, err = rundesk.New(t.Context(), rundesk.Config{
		DatabaseURL: database, Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Portals: []ix.Portal{{Name: "library", Path: "/t/{tenant}", Allow: ix.Members, Resources: []ix.Registration{l.books(), ix.Runs()}}},
	})
	l.must(err)
	server := httptest.NewServer(l.app.Handler())
	l.url = server.URL
	t.Cleanup(func() {
		server.Close()
		_ = l.app.Close()
	})
	l.must(l.app.Migrate(t.Context()))
	return l
}

// work starts a worker for the rest of the test.
func (l *library) work() {
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := l.app.Work(l.t.Context()); err != nil {
			l.t.Error(err)
		}
	})
	l.t.Cleanup(worker.Wait)
}

func (l *library) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *library) text(query string, args ...any) (text string) {
	l.t.Helper()
	l.must(l.db.Raw(query, args...).Scan(&text).Error)
	return text
}

// page is the address of the run that the fixture notes under a name.
func (l *library) page(name string) string {
	return l.text("SELECT value FROM notes WHERE name = ?", name)
}
