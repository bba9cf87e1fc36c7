package web

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	dateLayout   = "2 Jan 2006"
	minuteLayout = "2 Jan 2006, 15:04"
	secondLayout = "2 Jan 2006, 15:04:05 MST"
)

// recordCells reads and formats the columns of some records.
func recordCells(caller *service.Caller, view *catalog.View, columns []*catalog.Column, records []any, timeLayout string) ([][]ui.Cell, error) {
	read, err := caller.Records(view).Cells(columns, records)
	return formatCells(read, view.Actor.Zone, timeLayout), err
}

func formatCells(read [][]service.Cell, zone *time.Location, timeLayout string) [][]ui.Cell {
	rows := make([][]ui.Cell, len(read))
	for i, row := range read {
		for _, cell := range row {
			rows[i] = append(rows[i], formatCell(cell, zone, timeLayout))
		}
	}
	return rows
}

// refCell links to a record by its title.
func refCell(ref *service.RecordRef) ui.Cell {
	return ui.Cell{Text: ref.Title, URL: recordURL(ref.View, ref.Key)}
}

// keyTitle names a record that the reader cannot open.
func keyTitle(noun, key string) string { return storable.Clean(catalog.KeyTitle(noun, key), 120) }

const longestCell = 100_000

// formatCell writes one column of a record for a page.
func formatCell(cell service.Cell, zone *time.Location, timeLayout string) ui.Cell {
	if cell.Ref != nil {
		linked := refCell(cell.Ref)
		linked.Own = ownCell(cell.Component)
		return linked
	}
	if cell.Date {
		zone, timeLayout = time.UTC, dateLayout
	}
	shown := ui.Cell{Text: valueText(cell.Value, zone, timeLayout), Number: cell.Quantity, Own: ownCell(cell.Component)}
	items, isList := cell.Items()
	switch {
	case cell.Text != nil:
		shown.Text = *cell.Text
	case isList:
		for _, item := range items {
			shown.Items = append(shown.Items, cmp.Or(valueText(item, zone, timeLayout), "—"))
		}
		shown.Text = strings.Join(shown.Items, ", ")
	case cell.Tones != nil:
		shown.Text = badgeText(shown.Text, cell.Tones)
	case cell.Currency != "":
		shown.Text = locale.English.Money(shown.Text, cell.Currency)
	case cell.Quantity:
		shown.Text = words.Grouped(shown.Text)
	}
	if cell.Tones != nil {
		shown.Tone = cmp.Or(cell.Tones[cell.Value.Key()], cell.Tones[shown.Text], "neutral")
	}
	return clipCell(shown, longestCell)
}

// clipCell cuts a cell's text to a number of characters. A list that is longer than that is shown as text.
func clipCell(cell ui.Cell, longest int) ui.Cell {
	if clipped := storable.Clean(cell.Text, longest); clipped != cell.Text {
		cell.Text, cell.Items = clipped, nil
	}
	return cell
}

var isCodeName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`).MatchString

// badgeText puts a value such as "on_hold" in words, if the developer has written the column's values as names in code.
// Any other, such as "PG-13", is data.
func badgeText(value string, tones map[string]string) string {
	for declared := range tones {
		if !isCodeName(declared) {
			return value
		}
	}
	if len(tones) == 0 || !isCodeName(value) {
		return value
	}
	return forms.Humanize(value)
}

// valueText writes a stored value for a page.
func valueText(value catalog.Value, zone *time.Location, timeLayout string) string {
	if !value.IsValid() {
		return ""
	}
	switch v := value.Interface().(type) {
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.In(zone).Format(timeLayout)
	case bool:
		return map[bool]string{true: "Yes", false: "No"}[v]
	case []byte:
		if !storable.Valid(string(v)) {
			return "Binary data, " + words.Count(len(v), "byte", "bytes")
		}
	}
	return value.Text()
}
