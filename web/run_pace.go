package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// addPace gives the rate, the time left or taken, and the chart of the rate.
func (p runPage) addPace(page *ui.Run) error {
	run := p.run
	pace, err := run.Pace()
	if !run.Active() && run.StartedAt != nil {
		page.Pace = append(page.Pace, "Took "+message.Span(run.FinishedAt.Sub(*run.StartedAt)).String())
	}
	tooFew := !run.Active() && (run.Progress().Done < 2 || run.Succeeded == 0)
	if pace.PerSecond > 0 && run.Total > 0 && !tooFew {
		page.Pace = append(page.Pace, rateText(run, pace.PerSecond))
	}
	if pace.Left > 0 {
		page.Pace = append(page.Pace, "About "+message.Span(pace.Left).String()+" left")
	}
	if pace.Standstill > 0 {
		page.Pace = append(page.Pace, message.New("Nothing has moved for %s", message.Span(pace.Standstill)).String())
	}
	page.Chart = chartOf(run, pace.History)
	return err
}

// rateText words a rate by the second, the minute or the hour.
func rateText(run *service.Run, perSecond float64) string {
	count := func(n float64) string { return targetCount(run, int64(n+0.5)) }
	if run.Total == 0 {
		// What such work counts is its own affair.
		count = func(n float64) string { return words.Number(int64(n + 0.5)) }
	}
	switch {
	case perSecond >= 2 || perSecond == 0:
		return count(perSecond) + " a second"
	case perSecond*60 >= 2:
		return count(perSecond*60) + " a minute"
	}
	return count(perSecond*3600) + " an hour"
}

// chartOf draws a run's history as steps. It is nil if there is too little to draw.
func chartOf(run *service.Run, history []service.Period) *ui.Chart {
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
		Top: message.New("Peak: %s", rateText(run, highest.PerSecond)).String(), End: message.New("%s of running", message.Span(last.To)).String(),
		Summary: message.New("The rate over %s of running. It began at %s, was between %s and %s, and was last %s.", message.Span(last.To),
			rateText(run, history[0].PerSecond), rateText(run, lowest.PerSecond), rateText(run, highest.PerSecond), rateText(run, last.PerSecond)).String(),
	}
}
