package script

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/service"
)

// Record has a record's columns by name, with its id, its _title, and the _links of the columns that lead to a record which the caller can open.
type Record map[string]any

// The members of a Record that are not columns.
const (
	idField    = "id"
	titleField = "_title"
	linksField = "_links"
)

// Link is the record that a column refers to.
type Link struct {
	Resource string `json:"resource"`
	ID       string `json:"id"`
	Title    string `json:"title"`
}

func (c Client) describeRecords(view *catalog.View, columns []*catalog.Column, found []any) ([]Record, error) {
	cells, err := c.Caller.Records(view).Cells(columns, found)
	if err != nil {
		return nil, err
	}
	table, records := view.Resource.Table, make([]Record, len(found))
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = fieldName(view, column)
	}
	for i, stored := range found {
		record, links := Record{}, map[string]Link{}
		for j, cell := range cells[i] {
			record[names[j]] = cellValue(cell)
			if ref := cell.Ref; ref != nil {
				links[names[j]] = Link{Resource: ref.View.Resource.Name, ID: ref.Key, Title: ref.Title}
			}
		}
		if table.HasKey() {
			record[idField], record[titleField] = table.Key(stored), view.Title(stored)
		}
		if len(links) > 0 {
			record[linksField] = links
		}
		records[i] = record
	}
	return records, nil
}

// fieldName is a column's name in a Record. There id is always the key that a call's targets take, so a column of that name which is not gives way.
func fieldName(view *catalog.View, column *catalog.Column) string {
	table := view.Resource.Table
	isOtherID := column.Name == idField && table.HasKey() && !slices.Equal(table.KeyNames(), []string{idField})
	if isOtherID || column.Name == titleField || column.Name == linksField {
		return "column." + column.Name
	}
	return column.Name
}

// cellValue is a cell for JSON. A column's own text comes first, since that may be a mask.
func cellValue(cell service.Cell) any {
	if cell.Text != nil {
		return *cell.Text
	}
	items, isList := cell.Items()
	if !isList {
		return plainValue(cell.Value, cell.Date)
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = plainValue(item, cell.Date)
	}
	return values
}

// plainValue gives a decimal as a string, which keeps its digits.
func plainValue(value catalog.Value, isDate bool) any {
	if !value.IsValid() {
		return nil
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return timeValue(v, isDate)
	case fmt.Stringer:
		return value.Text()
	}
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		return value.Bool()
	case (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		return nil
	case value.CanInt() || value.CanUint() || value.CanFloat():
		// NaN and the infinities are no JSON numbers.
		if text := value.Text(); json.Valid([]byte(text)) {
			return json.Number(text)
		}
	}
	return value.Text()
}

func timeValue(at time.Time, isDate bool) any {
	switch {
	case at.IsZero():
		return nil
	case isDate:
		return at.UTC().Format(time.DateOnly)
	}
	return at.UTC().Format(time.RFC3339Nano)
}
