package main

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

// Order is a customer's purchase.
type Order struct {
	ID         int64
	TenantID   int64
	CustomerID int64
	Status     string
	Note       string
	Total      decimal.Decimal
	Flagged    bool
	PlacedAt   time.Time
	ShipOn     *time.Time `gorm:"type:date"`
}

func orders(policy ix.Policy) ix.Resource[Order] {
	archiveAction := ix.Action[Order]{
		Name: "archive", Icon: "archive", Danger: true, Allow: staff, Do: ix.Async(archive),
		Description: "An archived order takes no further action. Disputed orders are left as they are, and listed on the run's page.",
	}
	annotateAction := ix.Action[Order]{Name: "annotate", Icon: "pencil", Allow: staff, ConflictsOn: []string{"note"}, Do: ix.Execute(annotate)}
	flagAction := ix.Action[Order]{Name: "flag", Icon: "flag", Allow: staff, Do: ix.ExecuteBulk(flagOrders), Confirm: "Flag these orders for review?"}
	return ix.Resource[Order]{
		Name: "orders", Icon: "cart", Policy: policy, Order: "-placed_at",
		Columns: []ix.Column[Order]{
			{Name: "id", Label: "Order", Sort: true},
			{Name: "customer_id", Link: "customers"},
			{Name: "status", Tones: statusTones},
			{Name: "total", Currency: currency, Sort: true},
			{Name: "placed_at", Label: "Placed", Sort: true},
			{Name: "ship_on", Label: "Ships on", DetailOnly: true},
			{Name: "flagged", Label: "Flag", Text: flagText, Tones: map[string]ix.Tone{"true": ix.Warn}},
			{Name: "note"},
		},
		Search: []string{"id", "note", "customers.name", "customers.email"},
		Filters: []ix.Filter{
			{Name: "status", Choices: ix.Choices("open", "paid", "shipped", "disputed", "refunded", "archived"), Multiple: true},
			{Name: "customer_id", Pick: "customers"},
			{Name: "flagged", Label: "Flag", Choices: []ix.Choice{{Value: "true", Label: "Flagged"}, {Value: "false", Label: "Not flagged"}}},
			{Name: "note", Empty: true},
			{Name: "placed_at", Label: "Placed", Range: true},
			{Name: "total", Range: true},
		},
		Parents: []ix.Parent{{Resource: "customers", Column: "customer_id"}},
		Record:  unlessArchived(annotateAction, archiveAction),
		// Where a dispute is not refused here, the work fails on it, so that the run lists the order.
		Bulk: []ix.Action[Order]{
			unless(flagAction, "archived"),
			unless(markPaidAction, "paid", "shipped", "disputed", "refunded", "archived"),
			unless(shipAction, "shipped", "refunded", "archived"),
			unless(reassignAction, "refunded", "archived"),
			unless(notifyAction, "shipped", "disputed", "refunded", "archived"),
			refundAction,
			unless(archiveAction, "archived"),
			unless(archiveFraudAction, "archived"),
			closeAction, ix.Export[Order](staff), ix.BulkDelete[Order](managers, ix.Undoable(week)),
		},
		Resource: []ix.Action[ix.NoTarget]{salesReportAction},
	}
}

func flagText(o *Order) string {
	if o.Flagged {
		return "Flagged"
	}
	return ""
}

type annotation struct {
	Note string `form:"note,required,long,max=2000"`
}

// Defaults opens the form on the note that the order has.
func (a *annotation) Defaults(_ context.Context, f ix.Form) error {
	if order, ok := ix.RecordOf[Order](f); ok {
		a.Note = order.Note
	}
	return nil
}

func annotate(_ context.Context, r *ix.Run[annotation], o *Order) (ix.Result, error) {
	return ix.Flash("The note on order %d is saved.", o.ID), r.DB.Model(o).Update("note", r.Input.Note).Error
}

func flagOrders(_ context.Context, r *ix.Run[ix.NoInput], orders []*Order) (ix.Result, error) {
	return ix.Result{}, r.DB.Model(&orders).Update("flagged", true).Error
}
