// Package chart works out where the parts of a chart go. Its shapes are in a box of 1,000 by 1,000 that the page stretches
// to any size, and its text is kept outside that box, so that it stays legible on a phone.
package chart

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/storable"
)

const box = 1000.0

// Data is what is drawn. It has at least one row.
type Data struct {
	// Labels name the rows.
	Labels []string
	// Series each have a value for every row, or nil for a gap.
	Series   [][]*decimal.Decimal
	Currency string
	// Language is that of the numbers on the axis.
	Language *locale.Language
}

func (d Data) axis() axis {
	var values []decimal.Decimal
	for _, value := range slices.Concat(d.Series...) {
		if value != nil {
			values = append(values, *value)
		}
	}
	return axisOf(values)
}

// band is the width that each row has.
func (d Data) band() float64 { return box / float64(len(d.Labels)) }

// Bars draws the rows from left to right, with each row's series side by side.
func Bars(d Data) ui.Plot {
	const widestBar = 90
	scale := d.axis()
	plot, zero := d.frame(scale), box*(1-scale.place(decimal.Zero))
	width := min(d.band()*0.72/float64(len(d.Series)), widestBar)
	for nth, values := range d.Series {
		var path strings.Builder
		for row, value := range values {
			if value == nil || value.IsZero() {
				continue
			}
			left := d.band()*(float64(row)+0.5) + width*(float64(nth)-float64(len(d.Series))/2)
			fmt.Fprintf(&path, "M%.2f %.1fv%.1fh%.2fV%.1fz", left, zero, -length(scale, *value), width, zero)
		}
		plot.Shapes = append(plot.Shapes, ui.Shape{Bars: path.String()})
	}
	return plot
}

// length is how long a bar is, negative below zero. One that is tiny beside the others can still be seen.
func length(scale axis, value decimal.Decimal) float64 {
	const shortest = 5
	return float64(value.Sign()) * max(shortest, box*float64(value.Sign())*(scale.place(value)-scale.place(decimal.Zero)))
}

// Lines joins each series' values from left to right, and breaks the line at a gap.
func Lines(d Data) ui.Plot {
	const mostDotted = 16
	scale := d.axis()
	plot := d.frame(scale)
	for _, values := range d.Series {
		var line, dots strings.Builder
		for row, value := range values {
			if value == nil {
				continue
			}
			point := fmt.Sprintf("%.2f %.1f", d.band()*(float64(row)+0.5), box*(1-scale.place(*value)))
			begins, ends := row == 0 || values[row-1] == nil, row == len(values)-1 || values[row+1] == nil
			if begins {
				line.WriteString("M" + point)
			} else {
				line.WriteString("L" + point)
			}
			// A value between two gaps has no line.
			if begins && ends || len(values) <= mostDotted {
				dots.WriteString("M" + point + "h0.01")
			}
		}
		plot.Shapes = append(plot.Shapes, ui.Shape{Line: line.String(), Dots: dots.String()})
	}
	return plot
}

// HorizontalBars returns a path for each series of each row, to be drawn in a box of its own, and the path of zero.
func HorizontalBars(d Data) (bars [][]string, zeroLine string) {
	scale := d.axis()
	zero := box * scale.place(decimal.Zero)
	bars = make([][]string, len(d.Labels))
	for row := range bars {
		for _, values := range d.Series {
			path := ""
			if value := values[row]; value != nil && !value.IsZero() {
				path = fmt.Sprintf("M%.1f 0h%.1fV1000H%.1fz", zero, length(scale, *value), zero)
			}
			bars[row] = append(bars[row], path)
		}
	}
	if scale.low.IsNegative() {
		zeroLine = fmt.Sprintf("M%.1f -500V1500", zero)
	}
	return bars, zeroLine
}

// frame is a plot's grid and labels.
func (d Data) frame(scale axis) (plot ui.Plot) {
	for _, tick := range scale.ticks() {
		plot.Ticks = append(plot.Ticks, d.short(tick))
		line := fmt.Sprintf("M0 %.1fH1000", box*(1-scale.place(tick)))
		if tick.IsZero() {
			plot.Zero = line
		} else {
			plot.Grid += line
		}
	}
	// The least width in pixels at which the style sheet shows each set.
	for i, width := range []int{170, 400, 800} {
		plot.Labels[i] = d.labelsWithin(width)
	}
	return plot
}

// labelsWithin picks as many evenly spaced labels as fit side by side in a number of pixels.
func (d Data) labelsWithin(width int) (labels []ui.PlotLabel) {
	const longestLabel, characterWidth, gap = 14, 7, 14
	longest := 0
	for _, label := range d.Labels {
		longest = max(longest, min(utf8.RuneCountInString(label), longestLabel))
	}
	rows, room := len(d.Labels), max(1, width/(longest*characterWidth+gap))
	stride := (rows + room - 1) / room
	count := rows / stride
	// Centred, so that the outer ones stay within the plot.
	first := (rows - 1 - (count-1)*stride) / 2
	for n := range count {
		row := first + n*stride
		labels = append(labels, ui.PlotLabel{
			At: fmt.Sprintf("%.2f%%", 100*(float64(row)+0.5)/float64(rows)), Text: storable.Clean(d.Labels[row], longestLabel),
		})
	}
	return labels
}
