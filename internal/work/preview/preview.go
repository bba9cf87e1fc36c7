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
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/internal/work/payload"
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
	Notes []string
	// Hide takes the input's secrets out of a value's text.
	Hide func(string) string
}

// Request asks for a preview.
type Request struct {
	Grant *access.Grant
	Keys  []string
	Total int64
	// UndoOf is the run that an undo takes back.
	UndoOf string

	Input    payload.Input
	FindFile func(id string) (blobs.File, error)
	Storage  *payload.Storage
	Log      *slog.Logger
}

// Check refuses an action that has no preview. Work that reaches outside the database never has one.
func Check(action *catalog.Action) error {
	if !action.Previews() {
		return fault.New(fault.BadRequest, "“%s” has no preview. Nothing was run.", action.Label)
	}
	return nil
}

// Make works a preview out. Any work that has to be tried runs on a connection of pool.
func (r Request) Make(ctx context.Context, pool *gorm.DB) (*Preview, error) {
	if err := Check(r.Grant.Action); err != nil {
		return nil, err
	}
	p := &previewer{Request: r, Preview: &Preview{Total: r.Total, Tried: int64(len(r.Keys)), Hide: r.Input.Hide}}
	db, work := pool.WithContext(ctx), r.Grant.Action.Work
	var err error
	if p.shape, err = edit.Inspect(db, r.Grant.Resource.Table); err != nil {
		return nil, err
	}
	// The work may store its run's id, so it gets one that is well formed.
	p.env = &catalog.Env{RunID: uuid.NewString(), View: r.Grant.View, Reporter: silent{}}
	if p.env.Input, err = r.Storage.ForWork(r.Grant, p.env.RunID, r.Input, r.FindFile); err != nil {
		return nil, err
	}
	if work.Traits().PreviewsBySimulation {
		err = p.imagine(ctx, db)
	} else {
		err = p.try(ctx, pool)
	}
	if slices.ContainsFunc(p.Lines, func(l Line) bool { return l.Disposition != "" }) && r.Total > 1 && consequences[work.OnFailure] != "" {
		p.Notes = append(p.Notes, consequences[work.OnFailure])
	}
	return p.Preview, r.Input.HideIn(err)
}

var consequences = map[models.FailurePolicy]string{
	models.Halt:          "This action stops at its first problem, so the records after that one would not be changed.",
	models.Transactional: "This action is all or nothing, so with one problem no record would be changed.",
}

type previewer struct {
	Request
	*Preview
	shape *edit.Shape
	env   *catalog.Env
}

// admit begins a line, as the run would: with the record through the scope, and the predicate's answer.
func (p *previewer) admit(key string, found records.Targets) Line {
	record, err := found.One(key)
	line := Line{Key: key, Before: record}
	if err != nil {
		p.refuse(&line, models.TargetFailed, err)
	} else if record == nil {
		line.Disposition, line.Reason = models.TargetMissing, "The "+p.Grant.Resource.Noun+" was deleted, or is out of reach."
	} else if refusal := p.Grant.Refusal(record); refusal != nil {
		p.refuse(&line, models.TargetUnauthorized, refusal)
	}
	return line
}

func (p *previewer) refuse(line *Line, disposition models.Disposition, err error) {
	line.Disposition, line.Reason = disposition, fault.Describe(p.Log, p.Input.HideIn(err)).String()
}

// conclude gives a line that succeeds its record as it ends up.
func (p *previewer) conclude(line *Line, after any) {
	if line.Disposition == "" && after != nil {
		line.After = after
		line.compare(p.Grant.Resource, p.shape.Differing(line.Before, after))
	}
}

// loadAnywhere reads records that a change may have taken out of scope. Those still in it come with what the scope adds to them.
func loadAnywhere(view *catalog.View, set records.Query, keys []string) (map[string]any, error) {
	found, err := set.Load(keys)
	if err != nil {
		return nil, err
	}
	inScope, err := view.Restrict(set).Load(keys)
	maps.Copy(found, inScope)
	return found, err
}

// SeenBy leaves out the records that another reader cannot reach.
func (p *Preview) SeenBy(db *gorm.DB, view *catalog.View) error {
	keys := make([]string, len(p.Lines))
	for i, line := range p.Lines {
		keys[i] = line.Key
	}
	visible, err := view.Records(db).Load(keys)
	for i, line := range p.Lines {
		if visible[line.Key] == nil {
			p.Lines[i] = Line{Key: line.Key}
		}
	}
	return err
}

// silent is the Reporter of work that has no run.
type silent struct{}

func (silent) Heartbeat(ctx context.Context) error                   { return context.Cause(ctx) }
func (silent) Log(context.Context, string) error                     { return nil }
func (silent) Progress(int64, int64)                                 {}
func (silent) SaveCheckpoint(context.Context, json.RawMessage) error { return nil }
func (silent) LastCheckpoint() json.RawMessage                       { return nil }
