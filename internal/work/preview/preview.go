package preview

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// Size is how many records a preview takes.
const Size = 20

// Preview is what an action would do to its first records.
type Preview struct {
	Lines []Line
	// Total is how many targets there are in all, and Tried how many of them the lines cover.
	Total, Tried int64
	// LeftOut is how many records were asked for and are not targets.
	LeftOut int64
	// Notes say what the lines do not show.
	Notes []message.Text
	// OfUndo is set for the preview of an undo.
	OfUndo bool
	// Cascade is what else a built-in delete would reach, from all its targets.
	Cascade Cascade
	// CheckID is set, and there are no Lines, for a built-in import. Warnings are about its file.
	CheckID  string
	Warnings []message.Text
	// Redact takes the input's secrets out of a value's text.
	Redact func(string) string
	// Noun and Nouns are what the targets are called. They are empty for a resource action, which has none.
	Noun, Nouns string
	// Summary says in a sentence what Counts has: all that journaled work writes for the targets that were tried.
	Summary message.Text
	Counts  Counts

	// journaled is nil for any other work.
	journaled *journaled
}

// Request asks for a preview.
type Request struct {
	Grant *access.Grant
	// Keys are the first targets, and Total how many there are in all.
	Keys  []string
	Total int64
	// UndoOf is the run that an undo takes back, and SelectionID the selection of the undo's targets.
	UndoOf, SelectionID string

	Input    runinput.Input
	FindFile invoke.FileFinder
	Storage  *runfiles.Storage
	Log      *slog.Logger
}

// Check refuses an action that has no preview. Work that reaches outside the database never has one.
func Check(action *catalog.Action) error {
	if !action.Previews() {
		return fault.New(fault.BadRequest, "“%s” has no preview. Nothing was run.", action.LabelText())
	}
	return nil
}

// Make returns the preview. Any work that it calls runs on a connection of pool.
func (r Request) Make(ctx context.Context, pool *gorm.DB) (*Preview, error) {
	if err := Check(r.Grant.Action); err != nil {
		return nil, err
	}
	p := &previewer{Request: r, Preview: &Preview{Total: r.Total, Tried: int64(len(r.Keys)), OfUndo: r.UndoOf != "", Redact: r.Input.Redact}}
	db, work := pool.WithContext(ctx), r.Grant.Action.Work
	if r.Grant.Action.Placement != catalog.OnResource {
		p.Noun, p.Nouns = r.Grant.Resource.Noun, r.Grant.Resource.Nouns
	}
	if work.Traits().Journaled {
		numbered := !work.Traits().TargetsAreRecords || r.Grant.Action.Placement == catalog.OnResource
		p.journaled = &journaled{phrase: r.Grant.Action.Phrase, numbered: numbered}
	}
	var err error
	if p.shape, err = edit.NewEditor(db, r.Grant.Resource.Table); err != nil {
		return nil, err
	}
	// The work may store its run's id, so it gets one that is well formed.
	p.env = &catalog.Env{RunID: uuid.NewString(), View: r.Grant.View, Reporter: silentReporter{}}
	if p.env.Input, err = invoke.WorkInput(r.Storage, r.Grant, p.env.RunID, r.Input, r.FindFile); err != nil {
		return nil, err
	}
	if work.Traits().PreviewsBySimulation {
		err = p.simulate(ctx, db)
	} else {
		err = p.performAndRollBack(ctx, pool)
	}
	if err == nil && p.journaled != nil {
		err = p.describeJournal(db, r.Grant.View)
	}
	if !p.OfUndo && slices.ContainsFunc(p.Counts, func(c Count) bool { return c.Added > 0 }) {
		p.Notes = append(p.Notes, message.New("A number that the database gives to a new record will be another one in the run."))
	}
	anyFails := slices.ContainsFunc(p.Lines, func(l Line) bool { return l.Disposition != "" })
	if note, ok := failureNotes[work.OnFailure]; ok && anyFails && r.Total > 1 {
		p.Notes = append(p.Notes, note)
	}
	return p.Preview, r.Input.RedactError(err)
}

// failureNotes say what one failure would mean for the other records.
var failureNotes = map[models.FailurePolicy]message.Text{
	models.Halt:          message.New("This action stops at its first problem, so the records after that one would not be changed."),
	models.Transactional: message.New("This action is all or nothing, so with one problem no record would be changed."),
}

// previewer fills in one Preview.
type previewer struct {
	Request
	*Preview
	shape *edit.Editor
	env   *catalog.Env
	// named has the reasons of the records that batched work has failed by name, by key.
	named map[string]error
}

// beginLine starts a record's line. As in the run, it fails if the record is not in scope, or the action's When refuses it.
func (p *previewer) beginLine(key string, inScope records.ByKey) Line {
	record, err := inScope.One(key)
	line := Line{Key: key, Before: record}
	switch {
	case err != nil:
		p.failLine(&line, models.TargetFailed, err)
	case record == nil:
		line.Fail(models.TargetMissing, message.New("The %s was deleted, or is out of reach.", message.Label(p.Grant.Resource.Noun)))
	default:
		if refusal := p.Grant.Refusal(record); refusal != nil {
			p.failLine(&line, models.TargetUnauthorized, refusal)
		}
	}
	return line
}

// failLine gives a line an error as its reason, without the input's secrets.
func (p *previewer) failLine(line *Line, disposition models.Disposition, err error) {
	line.Fail(disposition, fault.Describe(p.Log, p.Input.RedactError(err)))
}

// finishLine gives a line that succeeds its record as it ends up, and the fields that differ.
func (p *previewer) finishLine(line *Line, after any) {
	if line.Disposition == "" && after != nil {
		line.After = after
		line.changed = p.shape.ChangedColumns(line.Before, after)
		line.compare(p.Grant.View)
	}
}

// loadEvenOutOfScope reads records that a change may have taken out of scope. Those still in it come with what the scope adds to them.
func loadEvenOutOfScope(view *catalog.View, set records.Query, keys []string) (map[string]any, error) {
	found, err := set.Load(keys)
	if err != nil {
		return nil, err
	}
	inScope, err := view.Restrict(set).Load(keys)
	maps.Copy(found, inScope)
	return found, err
}

// LimitToScope makes the preview one for another reader. It blanks the lines of the records that are out of their scope,
// and compares the others in the columns that they may see.
func (p *Preview) LimitToScope(db *gorm.DB, view *catalog.View) error {
	if p.journaled == nil {
		return p.limitLines(db, view)
	}
	// The lines of an undo, and of work with no records, are made of the journal alone.
	if !p.OfUndo && !p.journaled.numbered {
		if err := p.limitLines(db, view); err != nil {
			return err
		}
	}
	p.journaled.forAnother = true
	return p.describeJournal(db, view)
}

func (p *Preview) limitLines(db *gorm.DB, view *catalog.View) error {
	keys := make([]string, len(p.Lines))
	for i, line := range p.Lines {
		keys[i] = line.Key
	}
	visible, err := view.Records(db).Load(keys)
	for i, line := range p.Lines {
		if visible[line.Key] == nil {
			p.Lines[i] = Line{Key: line.Key}
		} else if line.After != nil {
			p.Lines[i].compare(view)
		}
	}
	return err
}

// silentReporter is the Reporter of work that has no run.
type silentReporter struct{}

func (silentReporter) Heartbeat(ctx context.Context) error                   { return context.Cause(ctx) }
func (silentReporter) Log(context.Context, string) error                     { return nil }
func (silentReporter) Progress(int64, int64)                                 {}
func (silentReporter) SaveCheckpoint(context.Context, json.RawMessage) error { return nil }
func (silentReporter) LastCheckpoint() json.RawMessage                       { return nil }
