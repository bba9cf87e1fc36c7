package main

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

// Payment is a row of the table payment, which is partitioned by date.
type Payment struct {
	PaymentDate time.Time `gorm:"primaryKey"`
	PaymentID   int32     `gorm:"primaryKey"`
	CustomerID  int32
	Amount      decimal.Decimal
}

// TableName implements GORM's Tabler.
func (Payment) TableName() string { return "payment" }

var payments = ix.Resource[Payment]{
	Name: "payments", Icon: "money", Policy: everything,
	Title: func(p *Payment) string { return fmt.Sprint("Payment ", p.PaymentID) },
	Columns: []ix.Column[Payment]{
		{Name: "payment_id", Label: "Payment"},
		{Name: "payment_date", Label: "Paid", Sort: true},
		{Name: "customer_id", Link: "customers"},
		{Name: "amount", Currency: "USD", Sort: true},
	},
	Filters: []ix.Filter{{Name: "customer_id", Pick: "customers"}, {Name: "payment_date", Label: "Paid", Range: true}},
	Parents: []ix.Parent{{Resource: "customers", Column: "customer_id"}},
	Bulk:    []ix.Action[Payment]{{Name: "halve", Allow: managers, Do: ix.Async(halve)}, ix.Export[Payment](staff)},
}

var halve = ix.Edit("payments.halve", func(_ context.Context, _ *ix.EditRun[ix.NoInput], p *Payment) error {
	p.Amount = p.Amount.DivRound(decimal.NewFromInt(2), 2)
	return nil
}, ix.Undoable(24*time.Hour))

// StoreSales is a row of the view sales_by_store.
type StoreSales struct {
	Store      string
	Manager    string
	TotalSales decimal.Decimal
}

// TableName implements GORM's Tabler.
func (StoreSales) TableName() string { return "sales_by_store" }

var salesByStore = ix.Resource[StoreSales]{
	Name: "sales-by-store", Noun: "store", Nouns: "stores", Keyless: true, Policy: everything,
	Columns: []ix.Column[StoreSales]{{Name: "store"}, {Name: "manager"}, {Name: "total_sales", Currency: "USD", Sort: true}},
	Bulk:    []ix.Action[StoreSales]{ix.Export[StoreSales](managers)},
}
