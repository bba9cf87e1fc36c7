package ui

// ActionForm is an action's form, or its confirmation.
type ActionForm struct {
	Frame       Frame
	URL         string
	Description string
	Notices     []Notice
	Targets     *Targets
	Groups      []FieldGroup
	Hidden      []Hidden
	// Cascade says what else a delete would reach.
	Cascade []string
	// StartAt is set for background work.
	StartAt *Field
	// TryFirst is set for work that can pause.
	TryFirst *Field
	// Repeat is set for work that can recur.
	Repeat *Repeat
	// Templates and Check are for an import.
	Templates []Link
	Check     *SheetCheck
	// Preview is set once it has been asked for.
	Previewable bool
	Preview     *Comparison
	Undo        string
	Multipart   bool
	// Closed is set for a form that has been submitted, and cannot be again. Submit then leads to a new one.
	Closed    bool
	Approval  string
	Confirm   string
	Submit    Link
	CancelURL string
}

// FocusFirst gives the keyboard to the first input that has a problem, or else to the first of all. A form that has come
// back with a preview or a check is for reading first.
func (f *ActionForm) FocusFirst() {
	var fields []*Field
	for _, group := range f.Groups {
		for i := range group.Fields {
			fields = append(fields, &group.Fields[i])
		}
	}
	options := []*Field{f.TryFirst, f.StartAt}
	if f.Repeat != nil {
		for i := range f.Repeat.Fields {
			options = append(options, &f.Repeat.Fields[i].Field)
		}
	}
	for _, field := range append(fields, options...) {
		if field != nil && field.Problem != "" {
			field.Focus = true
			return
		}
	}
	if len(fields) > 0 && f.Preview == nil && f.Check == nil {
		fields[0].Focus = true
	}
}

// FieldGroup is some inputs of a form. With a Title they are set apart under it.
type FieldGroup struct {
	Title  string
	Help   string
	Fields []Field
}

// Targets says what a form will run on, and what it leaves out.
type Targets struct {
	Count       string
	Description string
	Samples     string
	Unchecked   string
	LeftOut     string
	Why         []string
	Refusals    []string
}

// SheetCheck is how an uploaded file will be read.
type SheetCheck struct {
	Ready     bool
	Hidden    []Hidden
	Blockers  []string
	Questions []Field
	Reading   []Field
	Columns   []Field
	Warnings  []string
	Preview   Table
	Failing   string
	Problems  []string
	// Changes is set for a built-in import whose file is ready.
	Changes *ImportChanges
}

// ImportChanges is what a built-in import would do, with the first rows that are not unchanged.
type ImportChanges struct {
	Summary string
	Rows    Table
	// AllURL is empty if Rows has them all.
	AllURL, DownloadURL string
	// Stale warns of changes since the file was exported, which StaleURL lists.
	Stale, StaleURL string
}

// CheckProgress is how far a worker has got with an import's file. Once that has Ended, URL is the check page.
type CheckProgress struct {
	Headline       string
	Done, Total    int64
	Ended          bool
	URL, CancelURL string
}

// Control is how a Field is entered.
type Control int

// The controls.
const (
	Input Control = iota
	TextArea
	Checkbox
	Menu
	Checkboxes
	Radios
	Picker
	Upload
)

// Field is one input of a form.
type Field struct {
	Control  Control
	Name     string
	Label    string
	Help     string
	Problem  string
	Required bool
	// Plain leaves off the mark of an optional field.
	Plain    bool
	Multiple bool
	Value    string
	Options  []Option
	// Focus is set on the field that has the keyboard when the page opens.
	Focus bool
	// DependsOn names the inputs that Options change with.
	DependsOn []string

	// For an Input.
	Type      string
	InputMode string
	// Autocomplete is for a password, and defaults to "new-password".
	Autocomplete string
	Short        bool

	// For a Picker, whose Value is the search.
	PickerURL string
	Note      string

	// For an Upload, whose Options are the files already staged.
	Accept  string
	MaxSize int64
	// TooLarge is what the script says of a file, whose name goes in its Blank.
	TooLarge string
}
