package web

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/frontend/chart"
	"github.com/rundesk/rundesk/internal/frontend/ui"
)

// drawing draws a block that has rows. table is those rows, formatted.
func (r renderer) drawing(block content.Block, table ui.Table) *ui.Drawing {
	data := chart.Data{Language: r.lang, Labels: r.axisLabels(block, table), Currency: block.Columns[1].Currency}
	for column := 1; column < len(block.Columns); column++ {
		values := make([]*decimal.Decimal, len(block.Rows))
		for i, row := range block.Rows {
			if value, err := decimal.NewFromString(row[column].Value); err == nil {
				values[i] = &value
			}
		}
		data.Series = append(data.Series, values)
	}
	drawn := &ui.Drawing{Data: table, Summary: r.chartSummary(data, table)}
	switch block.Kind {
	case content.HorizontalBars:
		drawn.Bars, drawn.Zero = chart.HorizontalBars(data)
	case content.Lines:
		drawn.Plot = new(chart.Lines(data))
	default:
		drawn.Plot = new(chart.Bars(data))
	}
	return drawn
}

// axisLabels names a chart's rows in few characters: dates that lie within a year of the last go without their year.
func (r renderer) axisLabels(block content.Block, table ui.Table) []string {
	labels, dates := make([]string, len(block.Rows)), make([]time.Time, 0, len(block.Rows))
	for i, row := range block.Rows {
		labels[i] = table.Rows[i][0].Text
		if date, err := time.Parse(time.DateOnly, row[0].Value); err == nil && row[0].Type == content.Date && row[0].Text == nil {
			dates = append(dates, date)
		}
	}
	if len(dates) < len(labels) {
		return labels
	}
	first, last := slices.MinFunc(dates, time.Time.Compare), slices.MaxFunc(dates, time.Time.Compare)
	if first.AddDate(1, 0, 0).After(last) {
		for i, date := range dates {
			labels[i] = r.lang.Time(date, "2 Jan")
		}
	}
	return labels
}

// chartSummary says in words what a chart covers, and where each series is highest and lowest.
func (r renderer) chartSummary(data chart.Data, table ui.Table) string {
	rows := table.Rows
	sentences := []string{r.lang.Say("A chart from %s to %s.", rows[0][0].Text, rows[len(rows)-1][0].Text)}
	for nth, values := range data.Series {
		highest, lowest := -1, -1
		for i, value := range values {
			if value != nil && (highest < 0 || value.GreaterThan(*values[highest])) {
				highest = i
			}
			if value != nil && (lowest < 0 || value.LessThan(*values[lowest])) {
				lowest = i
			}
		}
		if highest >= 0 {
			sentences = append(sentences, r.lang.Say("%s: highest %s (%s), lowest %s (%s).", table.Headers[nth+1].Label,
				rows[highest][nth+1].Text, rows[highest][0].Text, rows[lowest][nth+1].Text, rows[lowest][0].Text))
		}
	}
	return strings.Join(sentences, " ")
}
