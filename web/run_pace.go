package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// addPace gives the rate, the time left or taken, and the chart of the rate.
func (p runPage) addPace(page *ui.Run) error {
	run := p.run
	pace, err := run.Pace()
	if !run.Active() && run.StartedAt != nil {
		page.Pace = append(page.Pace, p.lang.Say("Took %s", message.Span(run.FinishedAt.Sub(*run.StartedAt))))
	}
	tooFew := !run.Active() && (run.Progress().Done < 2 || run.Succeeded == 0)
	if pace.PerSecond > 0 && run.Total > 0 && !tooFew {
		page.Pace = append(page.Pace, p.rateText(run, pace.PerSecond))
	}
	if pace.Left > 0 {
		page.Pace = append(page.Pace, p.lang.Say("About %s left", message.Span(pace.Left)))
	}
	if pace.Standstill > 0 {
		page.Pace = append(page.Pace, p.lang.Say("Nothing has moved for %s", message.Span(pace.Standstill)))
	}
	page.Chart = chartOf(p.place, run, pace.History)
	return err
}

// rateText words a rate by the second, the minute or the hour.
func (p place) rateText(run *service.Run, perSecond float64) string {
	count := func(n float64) string { return p.targetCount(run, int64(n+0.5)) }
	if run.Total == 0 {
		// What such work counts is its own affair.
		count = func(n float64) string { return p.lang.Number(int64(n + 0.5)) }
	}
	switch {
	case perSecond >= 2 || perSecond == 0:
		return p.lang.Say("%s a second", count(perSecond))
	case perSecond*60 >= 2:
		return p.lang.Say("%s a minute", count(perSecond*60))
	}
	return p.lang.Say("%s an hour", count(perSecond*3600))
}

// chartOf draws a run's history as steps. It is nil if there is too little to draw.
func chartOf(p place, run *service.Run, history []service.Period) *ui.Chart {
	if len(history) < 2 {
		return nil
	}
	byRate := func(a, b service.Period) int { return cmp.Compare(a.PerSecond, b.PerSecond) }
	lowest, highest, last := slices.MinFunc(history, byRate), slices.MaxFunc(history, byRate), history[len(history)-1]
	if highest.PerSecond == 0 {
		return nil
	}
	var steps strings.Builder
	for i, period := range history {
		y := ui.ChartHeight * (1 - period.PerSecond/highest.PerSecond)
		if i == 0 {
			fmt.Fprintf(&steps, "M0 %.1f", y)
		}
		fmt.Fprintf(&steps, "V%.1fH%.1f", y, ui.ChartWidth*float64(period.To)/float64(last.To))
	}
	return &ui.Chart{
		Line: steps.String(), Area: fmt.Sprintf("%sV%dH0Z", steps.String(), ui.ChartHeight),
		Top: p.lang.Say("Peak: %s", p.rateText(run, highest.PerSecond)), End: p.lang.Say("%s of running", message.Span(last.To)),
		Summary: p.lang.Say("The rate over %s of running. It began at %s, was between %s and %s, and was last %s.", message.Span(last.To),
			p.rateText(run, history[0].PerSecond), p.rateText(run, lowest.PerSecond), p.rateText(run, highest.PerSecond), p.rateText(run, last.PerSecond)),
	}
}
