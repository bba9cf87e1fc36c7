package interactions

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Result is what inline or [Opaque] work gives back. It is stored with the
// run. The zero Result is fine: staff are told that the action is done.
type Result struct {
	// Message is the flash after inline work, and is shown on the run's page.
	Message string
	// Redirect is where staff go after inline work, in place of the page they
	// came from: a path within the portal such as "orders/7", a path from the
	// site's root such as "/help", or an http or https URL.
	Redirect string

	// flash is what Message was made from, so that it can be translated.
	flash    *message.Text
	value    func() (json.RawMessage, error)
	download *catalog.Download
	shown    []Content
}

// Flash returns a Result with a formatted Message.
func Flash(format string, args ...any) Result {
	flash := message.New(format, args...)
	return Result{Message: flash.String(), flash: &flash}
}

// Value returns a Result that holds value as JSON, of at most 1 MB.
func Value[V any](value V) Result {
	return Result{value: func() (json.RawMessage, error) { return json.Marshal(value) }}
}

// Download returns a Result that holds a file of any bytes, up to 10 GB.
// write is called once, as the last part of the work: it streams to storage,
// may use the Run, and fails the run by returning an error.
func Download(name, contentType string, write func(io.Writer) error) Result {
	return Result{download: &catalog.Download{Name: name, ContentType: contentType, Write: write}}
}

// Show returns the result with figures, tables and charts for the run's page, where they take the place of any [Value].
// Scripts are still given the Value, or the file. What is shown takes up to 1 MB.
func (r Result) Show(shown ...Content) Result {
	r.shown = slices.Concat(r.shown, shown)
	return r
}

func (r Result) blocks() (blocks []content.Block, err error) {
	blocks = make([]content.Block, len(r.shown))
	for i, shown := range r.shown {
		if shown == nil {
			return nil, errors.New("Result.Show was given nil")
		}
		if blocks[i], err = shown.block(); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

func (r Result) erase() catalog.Result {
	erased := catalog.Result{Message: r.Message, Redirect: r.Redirect, Value: r.value, Download: r.download}
	if len(r.shown) > 0 {
		erased.Content = r.blocks
	}
	if r.flash != nil {
		erased.Flash = *r.flash
	}
	return erased
}

// Failf returns an error whose text staff see. Any other error shows as a
// short notice with a reference, and goes to the log in full. A run's page
// groups failures by their text, so leave the record's key out of it.
//
// A violated constraint needs none: it is told in words that name the rule and, where the statement shows it, the
// field. No value is quoted, since it may be another tenant's.
func Failf(format string, args ...any) error { return fault.New(fault.Invalid, format, args...) }

// Invalid returns an error that a form shows at the named input, after its
// label: "must be a working day". Join several with errors.Join.
func Invalid(field, format string, args ...any) error {
	return fault.AtField(fault.Invalid, field, message.New(format, args...))
}

// Temporary marks the error of an [External] call that had no effect and may
// pass later, so that [Retries] applies. It returns nil for nil.
func Temporary(err error) error {
	if err == nil {
		return nil
	}
	return &catalog.CallError{Err: err, Temporary: true}
}

// Uncertain marks the error of an [External] call that may have had its
// effect. Timeouts, and connections that broke before the answer, count as
// uncertain without it. It returns nil for nil.
//
// An error that is both uncertain and [Temporary] is uncertain. A failure to connect is not uncertain.
func Uncertain(err error) error {
	if err == nil {
		return nil
	}
	return &catalog.CallError{Err: err, Uncertain: true}
}
