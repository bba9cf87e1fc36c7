package web

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	dateLayout   = "2 Jan 2006"
	minuteLayout = "2 Jan 2006, 15:04"
	secondLayout = "2 Jan 2006, 15:04:05 MST"
)

// recordCells formats the columns of some records, with one query for each column that links.
func recordCells(caller *service.Caller, view *catalog.View, columns []*catalog.Column, records []any, timeLayout string) ([][]ui.Cell, error) {
	rows := make([][]ui.Cell, len(records))
	for _, column := range columns {
		linked, err := caller.Records(view).Linked(column, records)
		if err != nil {
			return nil, err
		}
		for i, record := range records {
			cell := valueCell(view, column, record, timeLayout)
			if linked[i] != nil {
				cell = refCell(linked[i])
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return rows, nil
}

// refCell links to a record by its title.
func refCell(ref *service.RecordRef) ui.Cell {
	return ui.Cell{Text: ref.Title, URL: recordURL(ref.View, ref.Key)}
}

// keyTitle names a record that the reader cannot open.
func keyTitle(noun, key string) string { return storable.Clean(catalog.KeyTitle(noun, key), 120) }

// valueCell formats one column of a record.
func valueCell(view *catalog.View, column *catalog.Column, record any, timeLayout string) ui.Cell {
	table := view.Resource.Table
	cell := ui.Cell{Number: isQuantity(view.Resource, column)}
	var raw string
	if table.Field(column.Name) != nil {
		value := view.Resource.Value(record, column.Name)
		raw = value.Key()
		zone := view.Actor.Zone
		if table.IsDate(column.Name) {
			zone, timeLayout = time.UTC, dateLayout
		}
		cell.Text = valueText(value, zone, timeLayout)
		if cell.Number {
			cell.Text = words.Grouped(cell.Text)
		}
	}
	if column.Tones != nil {
		cell.Text = forms.Humanize(cell.Text)
	}
	if column.Text != nil {
		cell.Text = column.Text(record)
	}
	if column.Tones != nil {
		cell.Tone = cmp.Or(column.Tones[raw], column.Tones[cell.Text], "neutral")
	}
	const longestCell = 100_000
	cell.Text = storable.Clean(cell.Text, longestCell)
	return cell
}

// isQuantity tells an amount, which is aligned right with separators, from a number that names something.
func isQuantity(resource *catalog.Resource, column *catalog.Column) bool {
	field := resource.Table.Field(column.Name)
	if field == nil || field.PrimaryKey || column.Link != "" || column.Tones != nil || strings.HasSuffix(column.Name, "_id") {
		return false
	}
	// A number with a String method of its own, such as an enum or a duration, is not shown as one.
	named := field.IndirectFieldType.Kind() != reflect.Struct && field.IndirectFieldType.Implements(reflect.TypeFor[fmt.Stringer]())
	return resource.Table.IsNumber(column.Name) && !named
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
	}
	return value.Text()
}
