package catalog

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"reflect"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Placement says where an action is offered, and so what its targets are.
type Placement string

// The placements.
const (
	OnRecord   Placement = "record"
	InBulk     Placement = "bulk"
	OnResource Placement = "resource"
)

// Action is one interaction of a resource, in one placement.
type Action struct {
	Name      string
	Placement Placement
	Label     string
	// Phrase is the label with {} where the targets go.
	Phrase      string
	Description string
	Icon        string
	Danger      bool
	Confirm     string
	Allow       func(Actor) bool
	When        func(actor Actor, record any) error
	WhenSQL     Scope
	Summary     func(ctx context.Context, targets *gorm.DB, reader Actor) (string, error)
	ConflictsOn []string
	Approval    *Approval
	ShareWith   func(Actor) bool
	AllowInputs map[string]func(Actor) bool
	Work        *Work

	// WhenSQLDecides is set if WhenSQL is itself a rule, and no mere narrowing: for work that loads no records, and its undo.
	WhenSQLDecides bool

	// In the action of a Grant, Form and Row hide the inputs that its actor may not give.
	Form *forms.Form
	// Row is the form that each row of an import fills in. It is nil for other work.
	Row *forms.Form
	// NewRow is what the built-in import asks of a row that creates a record. Its Row then has no defaults, and requires only what it matches by.
	NewRow *forms.Form
	// Bindings say, by an input's name, where the built-in create, edit or import writes it. Related are the other records that it writes.
	Bindings map[string]Binding
	Related  []*Related
	// Undo is the action that takes this one back, if it is undoable.
	Undo *Action
}

// LabelText is Label as a message.
func (a *Action) LabelText() message.Text { return message.Phrase(a.Phrase, message.Text{}) }

// Previews reports whether the action can be previewed.
func (a *Action) Previews() bool {
	traits := a.Work.Traits()
	return traits.PreviewsBySimulation || traits.IsUndo || a.Work.Previewable
}

// Work is what an action does.
type Work struct {
	Kind models.Kind
	// RunType is empty for inline work.
	RunType string
	// Code is the address of the application's function. Two actions may share a run type only if they share this.
	Code uintptr
	// Faults are the mistakes in its declaration, which are reported at start-up.
	Faults []string
	Options
	Input Input
	// Row is the struct that each row of an import is read into.
	Row Input
	// Collects is set for Opaque work that reads a selection, from Env.Targets.
	Collects bool
	// Exports is set for the built-in export, whose targets may be in the order of a list.
	Exports bool
	// Creates is set for the built-in work that inserts a record, and Updates for that whose form opens on a record's values.
	Creates, Updates bool
	// Bind is set for those two, and for the built-in import. It fills in the action's Bindings and Related, and returns the mistakes in its form.
	Bind func(*Portal, *Resource, *Action) []string
	// Deletes is set for the built-in deletes.
	Deletes bool
	// Joins is set for the built-in work that attaches and detaches, in a many-to-many relation.
	Joins bool

	// Journal is set at start-up for work of a journaled kind.
	Journal *journal.Declared

	// Each is the application's function for one record or row, in PerRecord, Edit, PerRow and External work.
	Each func(ctx context.Context, env *Env, record any, idempotencyKey string) error
	// Whole is its function for many records or none, in PerBatch, InSQL, inline and Opaque work.
	Whole func(ctx context.Context, env *Env, records []any) (Result, error)
}

// Traits returns what work of this kind can do.
func (w *Work) Traits() kinds.Traits { return kinds.Of(w.Kind) }

// StoredKind returns the kind that a new run of the work is stored as.
func (w *Work) StoredKind() models.Kind {
	if w.Lanes > 1 && w.Traits().CanHaveLanes {
		return kinds.InLanes(w.Kind)
	}
	return w.Kind
}

// Options tune work, each as the option of that name in package interactions says. A zero field takes its default.
type Options struct {
	OnFailure   models.FailurePolicy
	MaxChunk    int
	Lanes       int
	MaxTargets  int
	Queue       string
	Timeout     time.Duration
	StallAfter  time.Duration
	Repeatable  bool
	Concurrency int
	CallEvery   time.Duration
	CallTimeout time.Duration
	Retries     int
	Backoff     time.Duration
	Previewable bool
	UndoFor     time.Duration
	Writes      []Written
	Leaves      []string

	MatchBy                []string
	OnlyCreate, OnlyUpdate bool
	// ReferBy has the column of codes, by the name of the row's field.
	ReferBy map[string]string
	// PauseFailures and PauseAmong are the arguments of PauseOnFailures.
	PauseFailures, PauseAmong int
}

// Written is a table that journaled work says it writes, and what it says of some columns.
type Written struct {
	Model            reflect.Type
	Counters, Stamps []string
}

// Input is the struct behind an action's form. A form value is a pointer to it.
type Input struct {
	Type  reflect.Type
	Types forms.Types
	// Convert turns a form value into what the work takes.
	Convert func(form any) any
	// Validate and Defaults are nil when the struct has no such method.
	Validate func(ctx context.Context, c FormContext, form any) error
	Defaults func(ctx context.Context, c FormContext, form any) error
	// Choices lists the values that a field of an application's own type offers.
	Choices func(ctx context.Context, c FormContext, field reflect.Type) ([]forms.Choice, error)
	// PickScope returns the scope by which a field of such a type narrows its picker.
	PickScope func(c FormContext, field reflect.Type) Scope
	// File turns an upload into the value of a file field.
	File func(File) reflect.Value
}

// FormContext is what an input's methods may read.
type FormContext struct {
	View *View
	DB   *gorm.DB
	// Record is set for an action on one record.
	Record any
	// Targets is how many records the action is for. It is known only to Validate.
	Targets int64
	// Selected yields the records of a bulk action, once they are known.
	Selected iter.Seq2[any, error]
	// Others is set while the choices of one input are listed.
	Others *forms.Others
}

// File is an upload as work sees it.
type File struct {
	forms.FileInfo
	URL  string
	Open func(context.Context) (io.ReadCloser, error)
}

// Env is what work is handed.
type Env struct {
	RunID string
	// FromPage is set for a background run that a person asked for on a page, and not a program.
	FromPage bool
	View     *View
	DB       *gorm.DB
	Input    any
	// Action is set for inline work, with the names of the inputs that were left
	// as the form opened, and the related records that the form may write.
	Action    *Action
	Untouched map[string]bool
	Related   []RelatedRecord
	Reporter  Reporter
	// Targets yields the selection's records, for Opaque work that reads them.
	Targets iter.Seq2[any, error]
	// Batch is set for a call of PerBatch or InSQL work.
	Batch *Batch
	// ZeroKeyed are those of the records handed to the work that have a zero in their key of several columns.
	ZeroKeyed []any
	// OnRecord, if set, is told when inline work turns to the record at an index.
	OnRecord func(index int) error
}

// BeginRecord says that what inline work writes next is for the record at an index.
func (e *Env) BeginRecord(index int) error {
	if e.OnRecord == nil {
		return nil
	}
	return e.OnRecord(index)
}

// Reporter takes a run's heartbeats, progress, log lines and checkpoint from its work, outside the work's transaction.
type Reporter interface {
	Heartbeat(ctx context.Context) error
	Progress(done, total int64)
	Log(ctx context.Context, line string) error
	SaveCheckpoint(ctx context.Context, value json.RawMessage) error
	LastCheckpoint() json.RawMessage
}

// Result is what work returned, before any file in it is stored.
type Result struct {
	Message string
	// Flash is the format and arguments that Message was made from, if it was.
	Flash    message.Text
	Redirect string
	Value    func() (json.RawMessage, error)
	Download *Download
	// Content is nil unless the result has figures, tables or charts.
	Content func() ([]content.Block, error)
}

// Text returns the result's message: Flash, unless the application has changed Message since.
func (r Result) Text() message.Text {
	if r.Flash.String() == r.Message {
		return r.Flash
	}
	return message.Literal(r.Message)
}

// Download is the file of a result. Write is called once, and streams it to storage.
type Download struct {
	Name        string
	ContentType string
	Write       func(io.Writer) error
}

// CallError says how to treat the error of an outside call.
type CallError struct {
	Err error
	// Temporary says that the call had no effect, and may succeed if tried again.
	Temporary bool
	// Uncertain says that it may have had its effect.
	Uncertain bool
}

func (e *CallError) Error() string { return e.Err.Error() }
func (e *CallError) Unwrap() error { return e.Err }

// Approval says when an action needs a second person, and who that may be.
type Approval struct {
	Approvers func(Actor) bool
	// A request needs approval if any of ByActor, OverTargets and ByInput says so, or if none is set.
	ByActor     func(Actor) bool
	OverTargets int
	ByInput     func(actor Actor, form any) bool
	// InputType is the struct that ByInput takes, which must be the action's form.
	InputType    reflect.Type
	ExpiresAfter time.Duration
}

// SheetField returns the input that takes the file of per-row work, or nil unless there is exactly one.
func (a *Action) SheetField() *forms.Field {
	var found *forms.Field
	for _, field := range a.Form.Fields {
		if field.Kind != forms.File {
			continue
		}
		if found != nil || field.List || !field.Required {
			return nil
		}
		found = field
	}
	return found
}

// DefaultApprovalLifetime is the ApprovalLifetime of an action that declares none.
const DefaultApprovalLifetime = 7 * 24 * time.Hour

// ApprovalLifetime is how long a request waits to be decided, and then to be called. A token can make one for any action.
func (a *Action) ApprovalLifetime() time.Duration {
	if a.Approval == nil {
		return DefaultApprovalLifetime
	}
	return a.Approval.ExpiresAfter
}
