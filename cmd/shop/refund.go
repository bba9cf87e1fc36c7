package main

import (
	"context"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	ix "github.com/rundesk/rundesk/interactions"
)

// Refund is the money that was paid back for an order.
type Refund struct {
	ID       int64
	TenantID int64
	OrderID  int64
	Amount   decimal.Decimal
}

func refunds(policy ix.Policy) ix.Resource[Refund] {
	return ix.Resource[Refund]{
		Name: "refunds", Icon: "money", Policy: policy,
		Columns: []ix.Column[Refund]{
			{Name: "id", Label: "Refund", Sort: true}, {Name: "order_id", Link: "orders"}, {Name: "amount", Currency: currency},
		},
		Search:  []string{"order_id"},
		Parents: []ix.Parent{{Resource: "orders", Column: "order_id"}},
	}
}

type refunding struct {
	Reason string `form:"reason,required,max=200" help:"Added to each order's note."`
}

var errRefunded = ix.Failf("The order has already been refunded.")

var refundAction = ix.Action[Order]{
	Name: "refund", Icon: "money", Danger: true, Allow: staff,
	Description: "Pays each order's total back, and puts its items back in stock.",
	When: func(_ ix.Actor, o *Order) error {
		switch o.Status {
		case "archived":
			return errArchived
		case "refunded":
			return errRefunded
		}
		return nil
	},
	WhenSQL:  func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status NOT IN ('archived', 'refunded')") },
	Summary:  totalOf,
	Approval: &ix.Approval{Approvers: managers, ByActor: func(a ix.Actor) bool { return !managers(a) }},
	Do: ix.Async(ix.PerRecord("orders.refund", refund, ix.OnFailure(ix.Continue), ix.Previewable(),
		ix.Undoable(week), ix.Writes[Refund](), ix.Counter[Product]("stock"))),
}

// totalOf is the money that a refund of some orders pays back.
func totalOf(ctx context.Context, orders *gorm.DB, _ ix.Actor) (string, error) {
	var total decimal.Decimal
	if err := orders.Select("sum(total)").Scan(&total).Error; err != nil {
		return "", err
	}
	return printer(ctx).Sprintf("%.2f €", total.InexactFloat64()), nil
}

func refund(_ context.Context, r *ix.Run[refunding], o *Order) error {
	// The status is not enough: a refunded order may have been marked paid since.
	added := r.DB.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "order_id"}}, DoNothing: true}).
		Create(&Refund{TenantID: o.TenantID, OrderID: o.ID, Amount: o.Total})
	if added.Error != nil {
		return added.Error
	}
	if added.RowsAffected == 0 {
		return errRefunded
	}
	err := r.DB.Exec(`UPDATE products SET stock = stock + returned.quantity
		FROM (SELECT product_id, sum(quantity) AS quantity FROM order_items WHERE order_id = ? GROUP BY product_id) AS returned
		WHERE products.id = returned.product_id`, o.ID).Error
	if err != nil {
		return err
	}
	return r.DB.Model(o).Updates(Order{Status: "refunded", Note: o.noteWith(r.Input.Reason)}).Error
}
