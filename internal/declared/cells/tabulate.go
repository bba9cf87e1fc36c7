package cells

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// This file reads the rows of a table or a chart, which are structs of the application's and no resource's records.

var rowSchemas sync.Map

// Tabulate fills in a block's columns and rows from a slice of structs, whose fields are named as GORM scans them.
// With no columns it takes every field.
func Tabulate(block *content.Block, rows reflect.Value, columns []*catalog.Column) error {
	rowType := rows.Type().Elem()
	if rowType.Kind() != reflect.Struct {
		return fmt.Errorf("its Rows must be structs, not %s", rowType)
	}
	parsed, err := schema.Parse(reflect.New(rowType).Interface(), &rowSchemas, schema.NamingStrategy{})
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		for _, name := range parsed.DBNames {
			columns = append(columns, &catalog.Column{Name: name})
		}
	}
	if len(columns) == 0 {
		return fmt.Errorf("%s has no exported field", rowType)
	}
	block.Rows = make([][]content.Cell, rows.Len())
	for _, column := range columns {
		field := parsed.FieldsByDBName[column.Name]
		if err := checkRowColumn(column, field); err != nil {
			return fmt.Errorf("the column %q of %s %w", column.Name, rowType, err)
		}
		numbers, whole := false, true
		for i := range block.Rows {
			cell := rowCell(rows.Index(i), column, field)
			numbers = numbers || cell.Type == content.Number
			whole = whole && !strings.Contains(cell.Value, ".")
			block.Rows[i] = append(block.Rows[i], cell)
		}
		format := Format{Quantity: numbers && !namesSomething(column.Name, whole)}
		format.apply(column)
		block.Columns = append(block.Columns, content.Column{
			Label: cmp.Or(column.Label, rowLabel(column)), Quantity: format.Quantity, Currency: column.Currency,
			Link: column.Link, Tones: column.Tones,
		})
	}
	return nil
}

func rowLabel(column *catalog.Column) string {
	if column.Link != "" {
		return forms.Humanize(strings.TrimSuffix(column.Name, "_id"))
	}
	return forms.Humanize(column.Name)
}

// checkRowColumn refuses the options that would be ignored. Allow above all: a result is stored once and read by many.
func checkRowColumn(column *catalog.Column, field *schema.Field) error {
	switch {
	case column.SQL != "", column.Allow != nil, column.Sort, column.DetailOnly, column.Cell != nil:
		return errors.New("has SQL, Allow, Sort, DetailOnly or Cell, which only a resource's columns can have")
	case field == nil && (column.Text == nil || column.Link != ""):
		return errors.New("is not one of its fields, as GORM names them")
	case column.Currency != "" && !catalog.IsCurrencyCode(column.Currency):
		return fmt.Errorf("has the Currency %q, which is not three capitals such as EUR", column.Currency)
	}
	for _, tone := range column.Tones {
		if !slices.Contains(catalog.Tones, tone) {
			return fmt.Errorf("has the unknown tone %q", tone)
		}
	}
	return nil
}

func rowCell(row reflect.Value, column *catalog.Column, field *schema.Field) (cell content.Cell) {
	if field != nil {
		value := records.Unwrap(reflect.Indirect(field.ReflectValueOf(context.Background(), row)))
		cell = valueCell(value, strings.EqualFold(string(field.DataType), "date"))
	}
	if column.Text != nil {
		cell.Text = new(column.Text(row.Addr().Interface()))
	}
	return cell
}

// valueCell writes a value in a form that can be stored. NaN and the infinities are empty, as NULL is.
func valueCell(value reflect.Value, isDate bool) content.Cell {
	if !value.IsValid() {
		return content.Cell{}
	}
	switch v := value.Interface().(type) {
	case time.Time:
		if v.IsZero() {
			return content.Cell{}
		}
		if isDate {
			return content.Cell{Type: content.Date, Value: v.Format(time.DateOnly)}
		}
		return content.Cell{Type: content.Time, Value: v.UTC().Format(time.RFC3339Nano)}
	case decimal.Decimal:
		return content.Cell{Type: content.Number, Value: records.FormatValue(value)}
	case fmt.Stringer:
		return content.Cell{Value: v.String()}
	}
	switch {
	case value.Kind() == reflect.Bool:
		return content.Cell{Type: content.Bool, Value: strconv.FormatBool(value.Bool())}
	case value.CanFloat() && (math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0)):
		return content.Cell{}
	case value.CanInt(), value.CanUint(), value.CanFloat():
		return content.Cell{Type: content.Number, Value: records.FormatValue(value)}
	}
	return content.Cell{Value: records.FormatValue(value)}
}

// Stored returns a cell of a table or a chart as one of a resource, so that pages format the two alike.
func Stored(column content.Column, stored content.Cell) Cell {
	cell := Cell{Text: stored.Text, Format: Format{
		Date: stored.Type == content.Date, Quantity: column.Quantity, Currency: column.Currency, Tones: column.Tones,
	}}
	if stored.Value == "" {
		return cell
	}
	var value any = stored.Value
	layouts := map[content.Type]string{content.Date: time.DateOnly, content.Time: time.RFC3339Nano}
	if layout, isTime := layouts[stored.Type]; isTime {
		// A year of five digits stays text.
		if at, err := time.Parse(layout, stored.Value); err == nil {
			value = at
		}
	}
	if stored.Type == content.Bool {
		value = stored.Value == "true"
	}
	cell.Value = catalog.Value{Value: reflect.ValueOf(value)}
	cell.Link, cell.Key = column.Link, stored.Value
	return cell
}
