// Package forms turns an input struct into form fields, reads what people type
// into them, and stores the values as text from which another process rebuilds
// the same struct.
//
// A value has two spellings. Typed text is what a person or a form writes, and
// depends on their time zone. Canonical text is what Parse makes of it and what
// Build reads.
package forms

import (
	"reflect"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Limits that apply where a field's tag sets none.
const (
	DefaultTextLength     = 1_000   // characters of one value, of any kind but long text
	DefaultLongTextLength = 100_000 // characters
	DefaultListItems      = 1_000
	DefaultFileItems      = 20
	DefaultFileSize       = 100 * megabyte
)

// Limits on every number. They keep arithmetic on a typed value cheap.
const (
	MaxNumberDigits   = 100 // leading zeros aside
	MaxNumberExponent = 400 // the power of ten of the last digit, in either direction
)

// Kind says which control shows a field.
type Kind string

// The kinds of field. Durations and types that marshal themselves are Text.
const (
	Text     Kind = "text"
	LongText Kind = "long_text"
	Integer  Kind = "integer"
	Decimal  Kind = "decimal"
	Boolean  Kind = "boolean"
	Date     Kind = "date"
	Time     Kind = "time"
	Select   Kind = "select"
	Pick     Kind = "pick"
	File     Kind = "file"
)

// Choice is one option of a Select field.
type Choice struct{ Value, Label string }

// Field is one input of a form.
type Field struct {
	Name, Label, Help      string
	Kind                   Kind
	List, Required, Secret bool
	Nullable               bool // a pointer; a Boolean then has three answers and is no checkbox

	Group      *Group // nil unless it is a field of a nested struct; its Name then begins with the group's and a dot
	Restricted bool   // some people may not see it, or not give it; set at start-up

	Aliases []string // other headers that the field's column may have in a sheet
	Unique  bool     // in a sheet, it is the row's key, together with the form's other Unique fields

	Choices []Choice     // those in the tag
	Dynamic bool         // the choices come from Env.Choices
	Type    reflect.Type // the element type, without pointer or slice
	Pick    string       // the resource whose key this is
	Scoped  bool         // its type narrows the records that can be picked
	Columns []string     // those in the tag, which hold the parts of the picked key

	MinLength, MaxLength int    // characters of one value
	MaxItems             int    // entries; 1 unless List
	Min, Max             string // bounds on the value, as in the tag; see Bounds

	MaxSize int64    // bytes of one file
	Accept  []string // the extensions and media types that a file may have; empty for any
	Storage string   // the name of the storage that keeps the files; "" for the default

	index []int // for reflect.Value.FieldByIndex
	codec codec // nil for a file
	// fixedBounds has the canonical text of Min and Max.
	fixedBounds map[string]string
	defaults    []string // the entries of the default tag
	translate   bool
}

// Group is a nested struct, whose fields a page shows under a title.
type Group struct{ Name, Label, Help string }

// Form is a compiled input struct. It is safe for concurrent use.
type Form struct {
	Fields []*Field
	// Hidden are the fields that Hide has taken out of Fields.
	Hidden []*Field

	input  reflect.Type
	byName map[string]*Field
	// whole is the form before any field was hidden, or nil.
	whole *Form
}

// Field returns the field of that name, or nil.
func (f *Form) Field(name string) *Field { return f.byName[name] }

// Only returns a form that parses just the fields for which keep holds.
func (f *Form) Only(keep func(*Field) bool) *Form {
	part := &Form{input: f.input, byName: map[string]*Field{}}
	for _, field := range f.Fields {
		if keep(field) {
			part.Fields = append(part.Fields, field)
			part.byName[field.Name] = field
		}
	}
	return part
}

// ShortName is the field's name within its group.
func (f *Field) ShortName() string { return f.Name[strings.IndexByte(f.Name, '.')+1:] }

// FullLabel names the field away from its form, where no title says which group it is in.
func (f *Field) FullLabel() string { return f.LabelText().String() }

// LabelText is FullLabel as a message.
func (f *Field) LabelText() message.Text {
	if f.Group == nil {
		return message.Label(f.Label)
	}
	return message.Join(": ", message.Label(f.Group.Label), message.Label(f.Label))
}

// TranslatesChoices reports whether the labels of the field's choices are words of the application's.
// Those that are listed at run time are data, unless the tag says otherwise.
func (f *Field) TranslatesChoices() bool { return !f.Dynamic || f.translate }

// Scale returns the most decimal places that the field takes, if it has a limit.
func (f *Field) Scale() (places int, limited bool) {
	codec, ok := f.codec.(decimalCodec)
	return codec.scale, ok && codec.scale != anyScale
}

// Values holds typed or canonical text by field name.
type Values map[string][]string

// Errors maps a field name to a message that reads after the field's label.
type Errors map[string]message.Text

// IsCheckbox reports whether the field is one box, for which sending nothing means false.
func (f *Field) IsCheckbox() bool { return f.Kind == Boolean && !f.Nullable && !f.List }

// isReference reports whether a value names something that exists elsewhere.
func (f *Field) isReference() bool { return f.Kind == Select || f.Kind == Pick || f.Kind == File }

// Of returns the struct field that holds this field's value, in an input struct or a pointer to one.
func (f *Field) Of(input reflect.Value) reflect.Value {
	return reflect.Indirect(input).FieldByIndex(f.index)
}
