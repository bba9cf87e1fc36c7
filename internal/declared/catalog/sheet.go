package catalog

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// SheetTypes holds the content type of each format.
var SheetTypes = map[string]string{
	sheets.CSV:  "text/csv; charset=utf-8",
	sheets.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// SheetFault makes a fault of a file readable by staff, after a prefix. Any other error stays as it is.
func SheetFault(prefix string, err error) error {
	if bad, ok := errors.AsType[*sheets.Error](err); ok {
		return fault.New(fault.Invalid, "%s%s", prefix, bad.Message)
	}
	return err
}

// SheetField returns the input that takes the file of per-row work, or nil unless there is exactly one.
func (a *Action) SheetField() *forms.Field {
	var found *forms.Field
	for _, field := range a.Form.Fields {
		if field.Kind == forms.File && (found != nil || field.List || !field.Required) {
			return nil
		} else if field.Kind == forms.File {
			found = field
		}
	}
	return found
}

// Header names the columns of an export.
func (r *Resource) Header() []string {
	header := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		header[i] = column.Name
	}
	return header
}

// Cells is a record as a row of an export.
func (r *Resource) Cells(record any, zone *time.Location) []sheets.Cell {
	cells := make([]sheets.Cell, len(r.Columns))
	for i, column := range r.Columns {
		// Text may be there to mask the stored value.
		if column.Text != nil {
			cells[i].Text = column.Text(record)
		} else {
			cells[i] = sheetCell(records.Plain(r.Table.Value(record, column.Name)), r.Table.IsDate(column.Name), zone)
		}
	}
	return cells
}

func sheetCell(value reflect.Value, isDate bool, zone *time.Location) sheets.Cell {
	if !value.IsValid() {
		return sheets.Cell{}
	}
	cell := sheets.Cell{Text: records.Text(value)}
	switch v := value.Interface().(type) {
	case time.Time:
		if cell = (sheets.Cell{Text: v.In(zone).Format(time.RFC3339Nano), Kind: sheets.Time}); isDate {
			cell = sheets.Cell{Text: v.UTC().Format(time.DateOnly), Kind: sheets.Date}
		}
		if v.IsZero() {
			return sheets.Cell{}
		}
	case decimal.Decimal:
		cell.Kind = sheets.Number
	case interface{ String() string }:
	default:
		switch {
		case value.Kind() == reflect.Bool:
			return sheets.Cell{Text: strconv.FormatBool(value.Bool()), Kind: sheets.Bool}
		case value.CanInt(), value.CanUint(), value.CanFloat() && !math.IsNaN(value.Float()) && !math.IsInf(value.Float(), 0):
			cell.Kind = sheets.Number
		}
	}
	return cell
}
