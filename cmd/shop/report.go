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
	now := time.Now().In(f.Actor.Zone)
	p.From = time.Date(now.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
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
	Description: "Makes a CSV file of each day's orders and takings. Refunded orders are left out.",
	Do:          ix.Async(ix.Opaque("orders.sales-report", salesReport, ix.Repeatable())),
}

type daySales struct {
	Day     string
	Orders  int64
	Takings decimal.Decimal
}

// reportState is the checkpoint: a new worker goes on from the next stretch.
type reportState struct {
	Stretches int
	Days      []daySales
}

const daysPerStretch = 92

func salesReport(ctx context.Context, r *ix.Run[period]) (ix.Result, error) {
	state, err := ix.LastCheckpoint[reportState](r)
	if err != nil {
		return ix.Result{}, err
	}
	// Midnight in the reader's zone, some days into the period.
	midnight := func(days int) time.Time {
		year, month, day := r.Input.From.Date()
		return time.Date(year, month, day+days, 0, 0, 0, 0, r.Actor.Zone)
	}
	days := int((r.Input.To.Unix()-r.Input.From.Unix())/86400) + 1
	for done := state.Stretches * daysPerStretch; done < days; {
		next := min(done+daysPerStretch, days)
		var found []daySales
		err := r.Scoped("orders").
			Select("to_char(placed_at AT TIME ZONE ?, 'YYYY-MM-DD') AS day, count(*) AS orders, sum(total) AS takings", r.Actor.Zone.String()).
			Where("placed_at >= ? AND placed_at < ? AND status <> 'refunded'", midnight(done), midnight(next)).
			Group("day").Order("day").Scan(&found).Error
		if err != nil {
			return ix.Result{}, err
		}
		state = reportState{Stretches: state.Stretches + 1, Days: append(state.Days, found...)}
		if err := ix.SaveCheckpoint(ctx, r, state); err != nil {
			return ix.Result{}, err
		}
		if err := r.Logf(ctx, "Up to %s: %d days with sales", midnight(next-1).Format(time.DateOnly), len(state.Days)); err != nil {
			return ix.Result{}, err
		}
		done = next
		r.Progress(int64(done), int64(days))
	}

	name := "sales-" + r.Input.From.Format(time.DateOnly) + "-to-" + r.Input.To.Format(time.DateOnly) + ".csv"
	return ix.Download(name, "text/csv", func(w io.Writer) error {
		rows := [][]string{{"day", "orders", "takings"}}
		for _, d := range state.Days {
			rows = append(rows, []string{d.Day, strconv.FormatInt(d.Orders, 10), d.Takings.StringFixed(2)})
		}
		return csv.NewWriter(w).WriteAll(rows)
	}), nil
}
