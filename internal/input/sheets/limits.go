package sheets

import (
	"errors"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Limits on what is read.
const (
	MaxFileSize     = 1 << 30 // bytes
	MaxUnpackedSize = 4 << 30 // bytes of all the parts of a workbook
	MaxColumns      = 2_000   // empty columns past it do no harm
	MaxCellSize     = 1 << 20 // bytes
	MaxRowSize      = 4 << 20 // bytes
	HeaderSearch    = 100     // rows, blank ones aside, in which a header is looked for

	maxSharedStrings = 50_000_000 // different texts in a workbook
	maxDirectorySize = 4 << 20    // bytes of a workbook's list of parts
	maxListSize      = 32 << 20   // bytes of each of its other lists: styles, worksheets, links
)

// Limits of the workbook format, on what is written.
const (
	MaxWorksheetRows       = 1_048_575 // below the header
	MaxWorksheetCellLength = 32_767    // UTF-16 code units
)

const tooManyColumnsFormat = "Row %d has more than %s columns. Remove the columns that are not needed."

func tooManyColumns(row int) error {
	return errorf(tooManyColumnsFormat, row, message.Number(MaxColumns))
}

func isTooManyColumns(err error) bool {
	bad, ok := errors.AsType[*Error](err)
	return ok && bad.Message.ID == tooManyColumnsFormat
}

func cellTooLarge(row int) error {
	return errorf("Row %d has a cell of more than %d MB. Shorten it, or look for a quotation mark that is never closed.",
		row, MaxCellSize>>20)
}

func rowTooLarge(row int) error {
	return errorf("Row %d holds more than %d MB. Shorten its cells.", row, MaxRowSize>>20)
}
