package interactions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"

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

// TargetsOf yields the records that the form is for, in key order: the one of a record action, or the selection of a bulk
// action, which it reads 1,000 at a time. [Defaulter] is not told of a selection.
//
// It reads the selection each time that the form is shown or checked, so leave the loop as soon as you can.
func TargetsOf[T any](f Form) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		if f.context.Others != nil {
			f.context.Others.Targets = true
		}
		if model := f.context.View.Resource.Model; model != reflect.TypeFor[T]() {
			yield(nil, fmt.Errorf("TargetsOf is asked for %s, but the targets are of %s", reflect.TypeFor[T](), model))
			return
		}
		if record, ok := RecordOf[T](f); ok {
			yield(record, nil)
			return
		}
		if f.context.Selected == nil {
			return
		}
		for record, err := range f.context.Selected {
			typed, _ := record.(*T)
			if !yield(typed, err) {
				return
			}
		}
	}
}

// InputOf gives a [Chooser] or a [PickScoper] another input of the form, as it stands. ok is false while that input is
// empty or not valid, and for any other caller. The menu or the picker then follows the input as it changes.
//
// V is the input's type without its pointer, or another of the same kind. Within a
// group, name is looked for there first. A wrong name or type fails the form.
//
// It never gives a secret or a file. A choice that no longer fits is refused at its field, even one that an edit left
// alone.
func InputOf[V any](f Form, name string) (value V, ok bool) {
	if others := f.context.Others; others != nil {
		ok = others.Load(f.DB.Statement.Context, name, reflect.ValueOf(&value).Elem())
	}
	return value, ok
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

// Chooser is the type of an input whose choices depend on the database, the actor, other inputs
// ([InputOf]) or the targets ([TargetsOf]). Choices is called on the zero value, to show the
// form and again to check it. A choice without a Label shows its Value as it is.
type Chooser interface {
	Choices(ctx context.Context, f Form) ([]Choice, error)
}

// PickScoper is the type of a pick= input that offers only some of the records that the actor may see.
// PickScope is called on the zero value, and adds conditions as a [Scope] does. It may read what a [Chooser] may.
type PickScoper interface {
	PickScope(db *gorm.DB, f Form) *gorm.DB
}

// File is an input that takes an upload. A *File is nil when none was given,
// and a []File takes several.
//
// A file that no run takes is removed after 24 hours. A request that declares 40 MB more than the action's files can
// fill is refused before anything is stored.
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
