package interactions

import (
	"context"
	"errors"
	"io"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// Form is what the methods of an input struct are handed.
type Form struct {
	Actor Actor
	// DB is for reading, and is not scoped to the tenant.
	DB *gorm.DB
	// Targets is how many records were selected. Only Validate is told.
	Targets int64

	context catalog.FormContext
}

// Scoped is like [Run.Scoped].
func (f Form) Scoped(resource string) *gorm.DB { return f.context.View.Scoped(f.DB, resource) }

// RecordOf returns the record that the form of a record action is for.
func RecordOf[T any](f Form) (record *T, ok bool) {
	record, ok = f.context.Record.(*T)
	return record, ok
}

// Validator is an input struct with rules that its tags cannot state.
// Validate is called once every field has passed its tags, and returns
// [Invalid] or [Failf] errors.
type Validator interface {
	Validate(ctx context.Context, f Form) error
}

// Defaulter is a pointer to an input struct that fills in its own form. A
// field that Defaults leaves zero shows the default from its tag.
type Defaulter interface {
	Defaults(ctx context.Context, f Form) error
}

// Chooser is the type of an input whose choices depend on the database or the
// actor. Choices is called on the zero value, to show the form and again to check it.
type Chooser interface {
	Choices(ctx context.Context, f Form) ([]Choice, error)
}

// File is an input that takes an upload. A *File is nil when none was given,
// and a []File takes several.
type File struct {
	Name string
	// ContentType is decided from the bytes, and not only from what the browser claimed.
	ContentType string
	Size        int64
	// URL is the path from which those who may read the run's inputs download
	// the file. It is empty until there is a run, as in Validate.
	URL string

	open func(context.Context) (io.ReadCloser, error)
}

// Open streams the file from storage. Close the reader when done.
func (f File) Open(ctx context.Context) (io.ReadCloser, error) {
	if f.open == nil {
		return nil, errors.New("no file was uploaded")
	}
	return f.open(ctx)
}
