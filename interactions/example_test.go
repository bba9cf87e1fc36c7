package interactions_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"net/url"
	"os"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

type Invoice struct {
	ID    int64
	Payer string
	Cents int
}

// try runs one of a resource's actions over two invoices, on a PostgreSQL of its own, and prints what is left.
func try(invoices ix.Resource[Invoice], call rundesk.Call) {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "rundesk-example-")
	check(err)
	defer os.RemoveAll(dir)
	invoices.Name, invoices.Policy = "invoices", ix.Policy{Name: "all", Scope: ix.Everything}
	app, err := rundesk.New(ctx, rundesk.Config{
		DataDir: dir, Portals: []ix.Portal{{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{invoices}}},
		OnEvent: func(_ context.Context, event models.AuditEntry) error {
			if event.Event == models.RunEnded {
				fmt.Println(event.Title+":", event.Outcome)
				stop()
			}
			return nil
		},
	})
	check(err)
	defer app.Close()
	check(app.DB().AutoMigrate(&Invoice{}, &Payment{}))
	check(app.Migrate(ctx))
	check(app.DB().Create([]Invoice{{Payer: "Ada", Cents: 500}, {Payer: "Bo"}}).Error)
	call.As = "ops@example.com"
	check(app.SaveUser(ctx, rundesk.User{Email: call.As, Name: "Ops", Password: rundesk.NewPassword(), Admin: true}))
	_, err = app.Dispatch(ctx, nil, call)
	check(err)
	check(app.Work(ctx))
	var left []Invoice
	check(app.DB().Order("id").Find(&left).Error)
	fmt.Println(left)
}

func ExamplePerRecord() {
	type fee struct {
		Cents int `form:"cents,required,min=1"`
	}
	charge := ix.PerRecord("invoices.charge", func(_ context.Context, r *ix.Run[fee], invoice *Invoice) error {
		if invoice.Cents == 0 {
			return ix.Failf("Nothing is owed.")
		}
		return r.DB.Model(invoice).Update("cents", invoice.Cents+r.Input.Cents).Error
	}, ix.OnFailure(ix.Continue))

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "charge", Allow: ix.Admins, Do: ix.Async(charge)}}},
		rundesk.Call{Action: "invoices.charge", All: true, Input: url.Values{"cents": {"25"}}})
	// Output:
	// Charge 2 invoices: completed_with_errors
	// [{1 Ada 525} {2 Bo 0}]
}

func ExampleInSQL() {
	raise := ix.InSQL[Invoice]("invoices.raise", func(_ context.Context, _ *ix.Run[ix.NoInput], invoices *gorm.DB) error {
		return invoices.Update("cents", gorm.Expr("cents + 25")).Error
	})
	owing := func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("cents > 0") }

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "raise", Allow: ix.Admins, WhenSQL: owing, Do: ix.Async(raise)}}},
		rundesk.Call{Action: "invoices.raise", All: true})
	// Output:
	// Raise 1 invoice: completed
	// [{1 Ada 525} {2 Bo 0}]
}

func ExampleFailRecord() {
	charge := ix.InSQL[Invoice]("invoices.charge", func(_ context.Context, r *ix.Run[ix.NoInput], invoices *gorm.DB) error {
		var settled []*Invoice
		if err := invoices.Where("cents = 0").Find(&settled).Error; err != nil {
			return err
		}
		for _, invoice := range settled {
			ix.FailRecord(r, invoice, ix.Failf("%s owes nothing.", invoice.Payer))
		}
		return invoices.Update("cents", gorm.Expr("cents + 25")).Error
	}, ix.OnFailure(ix.Continue))

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "charge", Allow: ix.Admins, Do: ix.Async(charge)}}},
		rundesk.Call{Action: "invoices.charge", All: true})
	// Output:
	// Charge 2 invoices: completed_with_errors
	// [{1 Ada 525} {2 Bo 0}]
}

func ExampleEdit() {
	halve := ix.Edit("invoices.halve", func(_ context.Context, _ *ix.EditRun[ix.NoInput], invoice *Invoice) error {
		invoice.Cents /= 2
		return nil
	}, ix.Undoable(24*time.Hour))

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "halve", Allow: ix.Admins, Do: ix.Async(halve)}}},
		rundesk.Call{Action: "invoices.halve", All: true})
	// Output:
	// Halve 2 invoices: completed
	// [{1 Ada 250} {2 Bo 0}]
}

func ExampleAction_allowInputs() {
	type form struct {
		Payer string `form:"payer,required"`
		Cents int    `form:"cents,min=0" default:"100"`
	}
	create := ix.Create[Invoice, form](ix.Admins)
	// Ops is not in accounts, and so has no Cents on the form.
	create.AllowInputs = map[string]func(ix.Actor) bool{"cents": func(a ix.Actor) bool { return a.HasRole("accounts") }}

	try(ix.Resource[Invoice]{Resource: []ix.Action[ix.NoTarget]{create}},
		rundesk.Call{Action: "invoices.create", Input: url.Values{"payer": {"Cy"}}})
	// Output:
	// Add invoice: completed
	// [{1 Ada 500} {2 Bo 0} {3 Cy 100}]
}

// Plan is an input whose choices depend on the period that is entered.
type Plan int

func (Plan) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	if period, _ := ix.InputOf[string](f, "period"); period == "year" {
		return []ix.Choice{{Value: "9000", Label: "Basic, yearly"}}, nil
	}
	return []ix.Choice{{Value: "900", Label: "Basic"}, {Value: "1900", Label: "Plus"}}, nil
}

func ExampleInputOf() {
	type form struct {
		Period string `form:"period,required,choices=month|year"`
		Plan   Plan   `form:"plan,required"`
	}
	bill := ix.Edit("invoices.bill", func(_ context.Context, r *ix.EditRun[form], invoice *Invoice) error {
		invoice.Cents = int(r.Input.Plan)
		return nil
	})

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "bill", Allow: ix.Admins, Do: ix.Async(bill)}}},
		rundesk.Call{Action: "invoices.bill", IDs: []string{"2"}, Input: url.Values{"period": {"year"}, "plan": {"9000"}}})
	// Output:
	// Bill 1 invoice: completed
	// [{1 Ada 500} {2 Bo 9000}]
}

// Payer is an input whose choices are the payers of the selected invoices.
type Payer string

func (Payer) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	payers := map[string]bool{}
	for invoice, err := range ix.TargetsOf[Invoice](f) {
		if err != nil {
			return nil, err
		}
		payers[invoice.Payer] = true
	}
	return ix.Choices(slices.Sorted(maps.Keys(payers))...), nil
}

func ExampleTargetsOf() {
	type form struct {
		Payer Payer `form:"payer,required"`
	}
	combine := ix.Edit("invoices.combine", func(_ context.Context, r *ix.EditRun[form], invoice *Invoice) error {
		invoice.Payer = string(r.Input.Payer)
		return nil
	})

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "combine", Allow: ix.Admins, Do: ix.Async(combine)}}},
		rundesk.Call{Action: "invoices.combine", All: true, Input: url.Values{"payer": {"Bo"}}})
	// Output:
	// Combine 2 invoices: completed
	// [{1 Bo 500} {2 Bo 0}]
}

func ExampleCreate() {
	type form struct {
		Payer string `form:"payer,required"`
		Cents int    `form:"cents,min=0"`
	}
	try(ix.Resource[Invoice]{
		Resource: []ix.Action[ix.NoTarget]{ix.Create[Invoice, form](ix.Admins)},
		Record:   []ix.Action[Invoice]{ix.Update[Invoice, form](ix.Admins), ix.Delete[Invoice](ix.Admins)},
	}, rundesk.Call{Action: "invoices.create", Input: url.Values{"payer": {"Cy"}, "cents": {"75"}}})
	// Output:
	// Add invoice: completed
	// [{1 Ada 500} {2 Bo 0} {3 Cy 75}]
}

// Payment is a row that the work of ExampleUndoable adds.
type Payment struct {
	ID, InvoiceID int64
	Cents         int
}

func ExampleUndoable() {
	settle := ix.PerRecord("invoices.settle", func(_ context.Context, r *ix.Run[ix.NoInput], invoice *Invoice) error {
		if err := r.DB.Create(&Payment{InvoiceID: invoice.ID, Cents: invoice.Cents}).Error; err != nil {
			return err
		}
		return r.DB.Model(invoice).Update("cents", 0).Error
	}, ix.Undoable(7*24*time.Hour), ix.Writes[Payment]())

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "settle", Allow: ix.Admins, Do: ix.Async(settle)}}},
		rundesk.Call{Action: "invoices.settle", All: true})
	// Output:
	// Settle 2 invoices: completed
	// [{1 Ada 0} {2 Bo 0}]
}

func ExampleLanes() {
	charge := ix.PerRecord("invoices.charge", func(_ context.Context, r *ix.Run[ix.NoInput], invoice *Invoice) error {
		return r.DB.Model(invoice).Update("cents", invoice.Cents+25).Error
	}, ix.OnFailure(ix.Continue), ix.Lanes(4))

	try(ix.Resource[Invoice]{Bulk: []ix.Action[Invoice]{{Name: "charge", Allow: ix.Admins, Do: ix.Async(charge)}}},
		rundesk.Call{Action: "invoices.charge", All: true})
	// Output:
	// Charge 2 invoices: completed
	// [{1 Ada 525} {2 Bo 25}]
}
