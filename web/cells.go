package web

import (
	"cmp"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

const (
	dateLayout   = "2 Jan 2006"
	minuteLayout = "2 Jan 2006, 15:04"
	secondLayout = "2 Jan 2006, 15:04:05 MST"
)

// recordCells reads and formats the columns of some records.
func recordCells(lang *locale.Language, caller *service.Caller, view *catalog.View, columns []*catalog.Column, records []any, timeLayout string) ([][]ui.Cell, error) {
	read, err := caller.Records(view).Cells(columns, records)
	return formatCells(lang, read, view.Actor.Zone, timeLayout), err
}

func formatCells(lang *locale.Language, read [][]service.Cell, zone *time.Location, timeLayout string) [][]ui.Cell {
	rows := make([][]ui.Cell, len(read))
	for i, row := range read {
		for _, cell := range row {
			rows[i] = append(rows[i], formatCell(lang, cell, zone, timeLayout))
		}
	}
	return rows
}

// refCell links to a record by its title.
func refCell(lang *locale.Language, ref *service.RecordRef) ui.Cell {
	return ui.Cell{Text: lang.Text(catalog.TitleAsText(ref.View.Resource.Noun, ref.Key, ref.Title)), URL: recordURL(ref.View, ref.Key)}
}

// keyTitle names a record that the reader cannot open.
func keyTitle(lang *locale.Language, noun, key string) string {
	return storable.Clean(lang.Text(catalog.KeyTitleText(noun, key)), 120)
}

const longestCell = 100_000

// formatCell writes one column of a record for a page.
func formatCell(lang *locale.Language, cell service.Cell, zone *time.Location, timeLayout string) ui.Cell {
	if cell.Ref != nil {
		linked := refCell(lang, cell.Ref)
		linked.Own = ownCell(cell.Component)
		return linked
	}
	if cell.Date {
		zone, timeLayout = time.UTC, dateLayout
	}
	shown := ui.Cell{Text: valueText(lang, cell.Value, zone, timeLayout), Number: cell.Quantity, Own: ownCell(cell.Component)}
	// english is the text by which the application's declarations know the value.
	english := valueText(locale.English, cell.Value, zone, timeLayout)
	// An enum's values are the application's words, as are names in code that a badge puts in words. The rest is data.
	isLabel := cell.Enum && cell.Text == nil
	items, isList := cell.Items()
	switch {
	case cell.Text != nil:
		shown.Text, english = *cell.Text, *cell.Text
	case isList:
		for _, item := range items {
			shown.Items = append(shown.Items, cmp.Or(valueText(lang, item, zone, timeLayout), "—"))
		}
		shown.Text = strings.Join(shown.Items, ", ")
		english = shown.Text
	case cell.Tones != nil:
		inWords := cells.BadgeText(english, cell.Tones)
		isLabel = isLabel || inWords != english
		shown.Text, english = cells.BadgeText(shown.Text, cell.Tones), inWords
	case cell.Currency != "":
		shown.Text = lang.Money(english, cell.Currency)
	case cell.Quantity:
		shown.Text = lang.Grouped(english)
	}
	if cell.Tones != nil {
		tone := cmp.Or(cell.Tones[cell.Value.Key()], cell.Tones[english])
		shown.Tone, isLabel = cmp.Or(tone, "neutral"), isLabel || tone != ""
	}
	if isLabel && shown.Text == english {
		shown.Text = lang.Label(english)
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

// valueText writes a stored value for a page.
func valueText(lang *locale.Language, value catalog.Value, zone *time.Location, timeLayout string) string {
	if !value.IsValid() {
		return ""
	}
	switch v := value.Interface().(type) {
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return lang.Time(v.In(zone), timeLayout)
	case bool:
		if v {
			return lang.Say("Yes")
		}
		return lang.Say("No")
	case []byte:
		if !storable.Valid(string(v)) {
			return lang.Say("Binary data, %s", message.Count(len(v), "byte", "bytes"))
		}
	}
	if _, isDecimal := value.Interface().(decimal.Decimal); isDecimal || value.CanFloat() {
		return lang.Text(message.Decimal(value.Text()))
	}
	return value.Text()
}
