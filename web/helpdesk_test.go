package web_test

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

type Folder struct {
	ID, TenantID int64
	Name         string
}

// Ticket has the status open, closed (refused), stuck (fails) or broken (fails unexpectedly).
type Ticket struct {
	ID, TenantID, FolderID int64
	Status, Subject, Note  string
	Touches                int
	OpenedAt               time.Time
	DeletedAt              gorm.DeletedAt
}

var (
	staff    = ix.Roles("staff")
	byTenant = ix.Policy{Name: "by-tenant", Scope: ix.InTenant("tenant_id")}
)

const rawError = "raw detail from a driver"

// touch writes before it fails, so that a missing rollback shows.
func touch(db *gorm.DB, ticket *Ticket, note string) error {
	err := db.Model(ticket).Updates(map[string]any{"touches": gorm.Expr("touches + 1"), "note": note}).Error
	switch ticket.Status {
	case "stuck":
		return ix.Failf("The ticket is stuck.")
	case "broken":
		return errors.New(rawError)
	}
	return err
}

type closing struct {
	Reason string `form:"reason,required,max=40"`
}

// helpDesk is the tests' declarations. A test adds to them before they are served.
type helpDesk struct {
	tickets ix.Resource[Ticket]
	others  []ix.Registration
	widgets []ix.Widget
	// gate holds each record of Step and Move, and Report.
	gate gate
}

func newHelpDesk() *helpDesk {
	d := &helpDesk{gate: make(gate, 1000)}
	notClosed := func(_ ix.Actor, ticket *Ticket) error {
		if ticket.Status == "closed" {
			return ix.Failf("The ticket is closed.")
		}
		return nil
	}
	closeAction := ix.Action[Ticket]{Name: "close", Allow: staff, When: notClosed, Do: ix.Async(ix.PerRecord("close",
		func(_ context.Context, r *ix.Run[closing], ticket *Ticket) error {
			return touch(r.DB, ticket, r.Input.Reason)
		},
		ix.OnFailure(ix.Continue)))}
	step := func(ctx context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) error {
		if err := d.gate.pass(ctx); err != nil {
			return err
		}
		return touch(r.DB, ticket, "")
	}
	d.tickets = ix.Resource[Ticket]{
		Name: "tickets", Policy: byTenant, Order: "id",
		Columns: []ix.Column[Ticket]{
			{Name: "id", Sort: true}, {Name: "subject", Sort: true}, {Name: "folder_id", Link: "folders"},
			{Name: "status"}, {Name: "opened_at"}, {Name: "note", DetailOnly: true},
		},
		Search: []string{"id", "subject", "folders.name"},
		Filters: []ix.Filter{
			{Name: "status", Choices: ix.Choices("open", "closed", "stuck")},
			{Name: "either", Choices: ix.Choices("or"), Where: func(db *gorm.DB, _ string) *gorm.DB {
				return db.Where("id = 1").Or("id > 9000\nOR id = 2")
			}},
		},
		Parents: []ix.Parent{{Resource: "folders", Column: "folder_id"}},
		Record: []ix.Action[Ticket]{closeAction, {Name: "annotate", Allow: staff, When: notClosed, Do: ix.Execute(
			func(_ context.Context, r *ix.Run[closing], ticket *Ticket) (ix.Result, error) {
				return ix.Flash("Noted: %s", r.Input.Reason), touch(r.DB, ticket, r.Input.Reason)
			})}},
		Bulk: []ix.Action[Ticket]{
			closeAction,
			{Name: "flag", Allow: staff, When: notClosed, Do: ix.Execute(
				func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
					return ix.Result{}, touch(r.DB, ticket, "flagged")
				}, ix.MaxTargets(5))},
			{Name: "step", Allow: staff, Do: ix.Async(ix.PerRecord("step", step, ix.MaxChunk(1)))},
			{Name: "move", Allow: staff, Do: ix.Async(ix.PerRecord("move", step, ix.MaxChunk(1), ix.OnFailure(ix.Transactional)))},
		},
		Resource: []ix.Action[ix.NoTarget]{{Name: "report", Allow: staff, Do: ix.Async(ix.Opaque("report",
			func(ctx context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
				if err := r.Logf(ctx, "a private log line"); err != nil {
					return ix.Result{}, err
				}
				return ix.Value("a private result"), d.gate.pass(ctx)
			}))}},
	}
	return d
}

func (d *helpDesk) portals() []ix.Portal {
	folders := ix.Resource[Folder]{
		Name: "folders", Policy: byTenant, Order: "id", Search: []string{"name"},
		Title: func(f *Folder) string { return f.Name }, Columns: []ix.Column[Folder]{{Name: "name"}},
	}
	inboxTickets := d.tickets
	inboxTickets.Policy = byTenant.Narrow("inbox", func(db *gorm.DB, _ ix.Actor) *gorm.DB {
		return db.Where("folder_id = 1").Or("tenant_id = 2")
	})
	allTickets, allFolders := d.tickets, folders
	allTickets.Policy = ix.Policy{Name: "all", Scope: ix.Everything}
	allFolders.Policy = allTickets.Policy
	return []ix.Portal{
		{Name: "tenant", Path: "/t/{tenant}", Allow: ix.Members, Widgets: d.widgets, Resources: append([]ix.Registration{d.tickets, folders, ix.Runs()}, d.others...)},
		{Name: "inbox", Path: "/inbox/{tenant}", Allow: staff, Resources: []ix.Registration{inboxTickets, folders}},
		{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{allTickets, allFolders, ix.Runs()}},
	}
}

func withRecord(name string, work ix.Work[Ticket]) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record = append(d.tickets.Record, ix.Action[Ticket]{Name: name, Allow: staff, Do: work})
	}
}

func withBulk(name string, work ix.Work[Ticket]) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Bulk = append(d.tickets.Bulk, ix.Action[Ticket]{Name: name, Allow: staff, Do: work})
	}
}

func withResource(name string, work ix.Work[ix.NoTarget]) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{Name: name, Allow: staff, Do: work})
	}
}

// echo is background work that hands the test its input.
func echo[In any](name string, to chan<- In) ix.Work[ix.NoTarget] {
	return ix.Async(ix.Opaque(name, func(_ context.Context, r *ix.Run[In]) (ix.Result, error) {
		to <- r.Input
		return ix.Result{}, nil
	}))
}
