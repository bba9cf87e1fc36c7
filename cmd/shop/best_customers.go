package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

var bestCustomers = ix.Page{Name: "best-customers", Icon: "chart", Allow: staff, Show: showBestCustomers}

type spender struct {
	CustomerID int64
	Orders     int64
	Spent      decimal.Decimal
	LastOrder  time.Time
}

var (
	periodsOffered = []int{30, 90, 365}
	customerColumn = ix.Column[spender]{Name: "customer_id", Link: "customers"}
	spentColumn    = ix.Column[spender]{Name: "spent", Currency: currency}
)

func showBestCustomers(_ context.Context, r *ix.Reader) (templ.Component, error) {
	days, err := strconv.Atoi(cmp.Or(r.Query.Get("days"), "30"))
	if err != nil || !slices.Contains(periodsOffered, days) {
		return nil, ix.Failf("The period must be 30, 90 or 365 days.")
	}
	today := r.Actor.Today()
	var spenders []spender
	err = sales(r.Scoped("orders"), r.Actor, today.AddDate(0, 0, 1-days), today).
		Select("customer_id, count(*) AS orders, sum(total) AS spent, max(placed_at) AS last_order").
		Group("customer_id").Order("spent DESC, customer_id").Limit(50).Scan(&spenders).Error
	return bestCustomersPage(days, spenders), err
}
