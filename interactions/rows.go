package interactions

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/models"
)

// Upload is the input of [PerRow] work that asks for nothing but the sheet.
//
// # How the file is read
//
// Its format is known by its content. It may have any line ends, quoted line breaks, Excel's "sep=" line, titles above
// the header, and empty rows and columns. Of a workbook, the visible worksheet with the most known headers is read;
// hidden rows are read, and merged cells are not filled down. A header may carry a currency or a plain unit, but "Price
// (cents)" and "Weight (kg)" need an alias.
//
// As a number, "-" is 0, and a calculated 9.989999999999995 is 9.99. The years 00 to 29 are 20xx, and 69 to 99 are
// 19xx. A workbook's code is read as its format shows it, such as SKU-0042, and an apostrophe that guards a formula is
// removed. The text of a key is put into Unicode's composed form.
//
// A person is asked about an encoding other than UTF-8 or marked UTF-16, two delimiters that both fit, a first row of
// numbers or dates, a quoted cell whose lines look like rows, a column all in single quotes, a tie between worksheets,
// and numbers or dates that no row settles. A script's file gets the likeliest encoding, delimiter, header row and
// quotes, with a warning. It is refused if it is partly UTF-8 or plainly garbled, or if a quoted cell's first line goes
// on like a record. Czech or Turkish text may not look garbled, so give its encoding.
//
// These fail their row: a value that a spreadsheet has damaged, such as 1.23E+11, #N/A, ####, a number of more than 15
// digits, or a formula with no saved result; a percentage; a serial number or a time of day in a date column; a totals
// row; a repeated header; a CSV row with more cells than the header; and every row that shares its key, which is the
// fields tagged unique, with another.
//
// A file of more than 1 MB is checked by a worker of the import's queue, two at a time, and begun again if that worker
// is lost. The columns that people chose are remembered for the last 50 headers of each action in a tenant, but not for
// scripts.
//
// The file of failed rows has their original headers and cells, but that text which could run as a formula gets an
// apostrophe, a formula with no result becomes #N/A, and a column with no name gets its field's. No retry is offered
// when the rest can only fail again. That includes a row that Validate refuses with [Invalid] or [Failf] without
// reading the database, so return a plain error for a cause that may pass.
type Upload struct {
	File File `form:"file,required,size=1GB" help:"A CSV, TSV or XLSX file. You can check how it is read before anything is changed."`
}

// PerRow declares work on each row of an uploaded CSV, TSV or XLSX file.
// Whatever it does through r.DB takes effect exactly once for each row.
//
// In is [Upload], or any input struct with exactly one [File], which is
// required. Row takes the same tags and Validate method as an input struct,
// and aliases:"a|b" for other names that its column may have. A row that
// cannot be read, or is not valid, fails without a call.
//
// As with [PerRecord], rows share a transaction and the function is called
// again after a rollback, so it must act only through r.DB.
//
// It takes the options [OnFailure], [PauseOnFailures], [MaxChunk], [Undoable], [Queue], [Timeout] and [StallAfter].
func PerRow[Row, In any](name string, work func(ctx context.Context, r *Run[In], row Row) error, options ...Option) RunType[NoTarget, In] {
	if work == nil {
		return RunType[NoTarget, In]{}
	}
	erased := newWork(models.PerRow, name, work, options)
	erased.Row = inputOf[Row](erased)
	erased.Each = func(ctx context.Context, env *catalog.Env, row any, _ string) error {
		return work(ctx, newRun[In](env), *row.(*Row))
	}
	return RunType[NoTarget, In]{erased}
}
