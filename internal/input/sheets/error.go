package sheets

import (
	"errors"
	"io"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Error is something wrong with a file or its options. Its message tells staff what to do.
type Error struct{ Message message.Text }

func (e *Error) Error() string { return e.Message.String() }

// errorf returns an *Error whose message is made by [message.New].
func errorf(format string, args ...any) error { return &Error{message.New(format, args...)} }

var (
	errEmpty   = errorf("The file is empty. Choose a file with a row of column names and the records below it.")
	errDamaged = errorf("The workbook is damaged or incomplete. Open it in a spreadsheet, save it again as .xlsx or CSV, and upload that.")
)

// storageError is a failure of the disk or the network, which is not the file's fault.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// storageReader wraps a file's read errors in storageError, so that they are not
// taken for a damaged workbook when archive/zip passes them on.
type storageReader struct{ file io.ReaderAt }

func (s storageReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = storageError{err}
	}
	return n, err
}

func isStorageError(err error) bool {
	_, ok := errors.AsType[storageError](err)
	return ok
}

// asWorkbookError turns an error of archive/zip or the XML scanner into errDamaged.
// It leaves nil, an *Error and a storageError as they are.
func asWorkbookError(err error) error {
	_, hasMessage := errors.AsType[*Error](err)
	if err == nil || hasMessage || isStorageError(err) {
		return err
	}
	return errDamaged
}

// Fault turns an *Error into a *fault.Error, so that staff are shown its message. prefix is put
// before the message untranslated: it names a file or a record. Any other error stays as it is.
func Fault(prefix string, err error) error {
	if bad, ok := errors.AsType[*Error](err); ok {
		return &fault.Error{Code: fault.Invalid, Message: message.Join("", message.Literal(prefix), bad.Message)}
	}
	return err
}
