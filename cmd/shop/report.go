package main

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

type period struct {
	From time.Time `form:"from,required,date"`
	To   time.Time `form:"to,required,date" default:"today" help:"Days are counted in your time zone."`
}

func (p *period) Defaults(_ context.Context, f ix.Form) error {
	p.From = time.Date(f.Actor.Today().Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	return nil
}

func (p period) Validate(context.Context, ix.Form) error {
	if p.To.Before(p.From) {
		return ix.Invalid("to", "must not be before From")
	}
	return nil
}

var salesReportAction = ix.Action[ix.NoTarget]{
	Name: "sales-report", Icon: "chart", Allow: staff,
	Description: "Shows each day's orders and takings, as a chart and a CSV file. Refunded orders are left out.",
	Do:          ix.Async(ix.Opaque("orders.sales-report", salesReport, ix.Repeatable())),
}

// reportState is the checkpoint: a new worker goes on after DaysDone.
type reportState struct {
	DaysDone int
	Sales    []daySales
}

const daysPerStretch = 92

func salesReport(ctx context.Context, r *ix.Run[period]) (ix.Result, error) {
	state, err := ix.LastCheckpoint[reportState](r)
	if err != nil {
		return ix.Result{}, err
	}
	from, to := r.Input.From, r.Input.To
	for days := int((to.Unix()-from.Unix())/86400) + 1; state.DaysDone < days; {
		done := min(state.DaysDone+daysPerStretch, days)
		last := from.AddDate(0, 0, done-1)
		found, err := salesByDay(r.Scoped("orders"), r.Actor, from.AddDate(0, 0, state.DaysDone), last)
		if err != nil {
			return ix.Result{}, err
		}
		state = reportState{DaysDone: done, Sales: append(state.Sales, found...)}
		if err := ix.SaveCheckpoint(ctx, r, state); err != nil {
			return ix.Result{}, err
		}
		if err := r.Logf(ctx, "Up to %s: %d days with sales", last.Format(time.DateOnly), len(state.Sales)); err != nil {
			return ix.Result{}, err
		}
		r.Progress(int64(done), int64(days))
	}

	name := "sales-" + from.Format(time.DateOnly) + "-to-" + to.Format(time.DateOnly) + ".csv"
	return ix.Download(name, "text/csv", func(w io.Writer) error {
		rows := [][]string{{"day", "orders", "takings"}}
		for _, d := range state.Sales {
			rows = append(rows, []string{d.Day.Format(time.DateOnly), strconv.FormatInt(d.Orders, 10), d.Takings.StringFixed(2)})
		}
		return csv.NewWriter(w).WriteAll(rows)
	}).Show(summarize(state.Sales)...), nil
}

// summarize returns the totals of some days, and their chart.
func summarize(days []daySales) []ix.Content {
	orders, takings := ix.Figure{Label: "Orders"}, ix.Figure{Label: "Takings", Currency: currency}
	for _, d := range days {
		orders.Value, takings.Value = orders.Value.Add(decimal.NewFromInt(d.Orders)), takings.Value.Add(d.Takings)
	}
	chart := ix.Chart[daySales]{Label: "Takings by day", Kind: ix.Lines, Columns: []ix.Column[daySales]{{Name: "day"}, takingsColumn}}
	if len(days) > 0 {
		chart.Rows = everyDay(days, days[0].Day, days[len(days)-1].Day)
	}
	const mostCharted = 1000
	if over := len(chart.Rows) - mostCharted; over > 0 {
		chart.Rows, chart.Note = chart.Rows[over:], "The chart has the last 1,000 days. The file has them all."
	}
	return []ix.Content{takings, orders, chart}
}
