package main

import (
	"context"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

// widgets serve both portals, since each reads through the scope of the portal that it is in.
var widgets = []ix.Widget{
	{Name: "takings", Allow: staff, Show: compared("sum(total)", currency)},
	{Name: "orders", Allow: ix.Members, Show: compared("count(*)", "")},
	{Name: "average-order", Allow: staff, Show: compared("round(avg(total), 2)", currency)},
	{Name: "out-of-stock", Allow: ix.Members, Show: outOfStock},
	{Name: "takings-by-day", Width: 2, Allow: staff, Show: takingsByDay},
	{Name: "orders-by-status", Width: 2, Allow: ix.Members, Show: ordersByStatus},
	{Name: "disputes", Label: "Latest disputes", Width: 2, Allow: ix.Members, Show: func(context.Context, *ix.Reader) (templ.Component, error) {
		return ix.List{Resource: "orders", Filters: map[string][]string{"status": {"disputed"}}, Columns: []string{"id", "customer_id", "total"}}, nil
	}},
	{Name: "low-stock", Width: 2, Allow: ix.Members, Show: func(context.Context, *ix.Reader) (templ.Component, error) {
		return ix.List{Resource: "products", Filters: map[string][]string{"stock": {"low"}}, Order: "stock", Columns: []string{"name", "stock"}}, nil
	}},
}

const homeDays = 30

// recentDays returns the first and the last of the days that the home page covers, or of a period before them.
func recentDays(actor ix.Actor, periodsAgo int) (first, last time.Time) {
	last = actor.Today().AddDate(0, 0, -periodsAgo*homeDays)
	return last.AddDate(0, 0, 1-homeDays), last
}

// compared shows an aggregate of the recent sales, with its change since the period before.
func compared(aggregate, currency string) func(context.Context, *ix.Reader) (templ.Component, error) {
	return func(_ context.Context, r *ix.Reader) (templ.Component, error) {
		var periods [2]decimal.Decimal
		for ago := range periods {
			first, last := recentDays(r.Actor, ago)
			if err := sales(r.Scoped("orders"), r.Actor, first, last).Select("coalesce(" + aggregate + ", 0)").Scan(&periods[ago]).Error; err != nil {
				return nil, err
			}
		}
		return ix.Figure{Value: periods[0], Previous: &periods[1], Currency: currency, Note: "Last 30 days"}, nil
	}
}

func outOfStock(_ context.Context, r *ix.Reader) (templ.Component, error) {
	var count int64
	err := r.Scoped("products").Where("stock <= 0").Count(&count).Error
	return ix.Figure{Value: decimal.NewFromInt(count), Note: "Products", URL: "products?stock=none"}, err
}

func takingsByDay(_ context.Context, r *ix.Reader) (templ.Component, error) {
	first, last := recentDays(r.Actor, 0)
	days, err := salesByDay(r.Scoped("orders"), r.Actor, first, last)
	return ix.Chart[daySales]{
		Rows: everyDay(days, first, last), Columns: []ix.Column[daySales]{{Name: "day"}, takingsColumn},
		Note: "Last 30 days, without refunded orders",
	}, err
}

func ordersByStatus(_ context.Context, r *ix.Reader) (templ.Component, error) {
	type tally struct {
		Status string
		Orders int64
	}
	chart := ix.Chart[tally]{
		Kind: ix.HorizontalBars, Note: "Placed in the last 30 days",
		Columns: []ix.Column[tally]{{Name: "status", Tones: statusTones}, {Name: "orders"}},
	}
	start, end := r.Actor.Days(recentDays(r.Actor, 0))
	err := r.Scoped("orders").Where("placed_at >= ? AND placed_at < ?", start, end).
		Select("status, count(*) AS orders").Group("status").Order("count(*) DESC, status").Scan(&chart.Rows).Error
	return chart, err
}
