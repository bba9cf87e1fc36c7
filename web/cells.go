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
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	dateLayout   = "2 Jan 2006"
	minuteLayout = "2 Jan 2006, 15:04"
	secondLayout = "2 Jan 2006, 15:04:05 MST"
)

// cells formats the columns of some records, with one query for each column that links.
func (c *request) cells(view *catalog.View, columns []*catalog.Column, list []any, timeLayout string) ([][]ui.Cell, error) {
	rows := make([][]ui.Cell, len(list))
	for _, column := range columns {
		links, err := c.links(view, column, list)
		if err != nil {
			return nil, err
		}
		for i, record := range list {
			cell := format(view, column, record, timeLayout)
			if column.Link != "" {
				if link, ok := links[referenceIn(view, column, record)]; ok {
					cell = link
				}
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return rows, nil
}

func referenceIn(view *catalog.View, column *catalog.Column, record any) string {
	return records.KeyText(records.Plain(view.Resource.Table.Value(record, column.Name)))
}

// links returns the linked records that the reader may see, by the reference to each.
func (c *request) links(view *catalog.View, column *catalog.Column, list []any) (map[string]ui.Cell, error) {
	other, refusal := view.OpenResource(column.Link)
	if refusal != nil {
		return nil, nil //nolint:nilerr // With no link, or none that the reader may follow, the bare value shows.
	}
	references := make([]string, len(list))
	for i, record := range list {
		references[i] = referenceIn(view, column, record)
	}
	keys, _ := other.Resource.Table.ParseKeys(references)
	found, err := other.Records(c.db).Load(keys)
	links := map[string]ui.Cell{}
	for _, reference := range references {
		// A reference may be spelt another way than its key, as a char(n) is padded.
		if key, _ := other.Resource.Table.ParseKey(reference); found[key] != nil {
			links[reference] = ui.Cell{Text: other.Resource.Title(found[key]), URL: recordURL(other, key)}
		}
	}
	return links, err
}

func format(view *catalog.View, column *catalog.Column, record any, timeLayout string) ui.Cell {
	table := view.Resource.Table
	cell := ui.Cell{Number: isQuantity(table, column)}
	var raw string
	if table.Field(column.Name) != nil {
		value := records.Plain(table.Value(record, column.Name))
		raw = records.KeyText(value)
		zone := view.Actor.Zone
		if table.IsDate(column.Name) {
			zone, timeLayout = time.UTC, dateLayout
		}
		if cell.Text = valueText(value, zone, timeLayout); cell.Number {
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
func isQuantity(table *records.Table, column *catalog.Column) bool {
	field := table.Field(column.Name)
	if field == nil || field.PrimaryKey || column.Link != "" || column.Tones != nil || strings.HasSuffix(column.Name, "_id") {
		return false
	}
	// A number with a String method of its own, such as an enum or a duration, is not shown as one.
	named := field.IndirectFieldType.Kind() != reflect.Struct && field.IndirectFieldType.Implements(reflect.TypeFor[fmt.Stringer]())
	return table.IsNumber(column.Name) && !named
}

func valueText(value reflect.Value, zone *time.Location, timeLayout string) string {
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
	return records.Text(value)
}
