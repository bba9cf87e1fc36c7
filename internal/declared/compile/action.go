package compile

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// Defaults of Options.
const (
	MaxChunk            = 1000
	defaultMaxTargets   = 1000
	defaultCallTimeout  = 30 * time.Second
	defaultApprovalLife = 7 * 24 * time.Hour
	defaultBackoff      = time.Second
)

var (
	runTypePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,127}$`)
	// River's rule, less the bar.
	queuePattern = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`)
)

// QueueRule says in words what ValidQueue accepts.
const QueueRule = "must be at most 64 lower-case letters and digits, joined by - or _, and not begin with rundesk-"

// ValidQueue reports whether name can be a queue's.
func ValidQueue(name string) bool {
	return len(name) <= 64 && queuePattern.MatchString(name) && !strings.HasPrefix(name, "rundesk-")
}

func (b *builder) action(p *catalog.Portal, r *catalog.Resource, a *catalog.Action, earlier []*catalog.Action) {
	place := placeOf(r) + "." + cmp.Or(a.Name, "(unnamed "+string(a.Placement)+" action)")
	b.name(place, a.Name)
	b.icon(place, a.Icon)
	if a.Label == "" && a.Work != nil && a.Work.Creates {
		a.Label = "Add " + r.Noun
	}
	a.Phrase = cmp.Or(a.Label, forms.Humanize(a.Name))
	a.Label = words.Phrase(a.Phrase, "")
	if !strings.Contains(a.Phrase, "{") {
		a.Phrase += " {}"
	}
	if a.Allow == nil {
		b.fault(place, "has no Allow, so nobody could run it")
	}
	if a.Placement == catalog.OnResource && (a.When != nil || a.WhenSQL != nil) {
		b.fault(place, "has When, but a resource action has no record to ask it about")
	}
	if a.When == nil && a.WhenSQL != nil {
		b.fault(place, "has WhenSQL but no When; WhenSQL only narrows \"all matching\", and checks nothing")
	}
	for _, other := range earlier {
		sameWork := other.Work != nil && a.Work != nil && other.Work.Code == a.Work.Code
		if other.Name == a.Name && (other.Placement == a.Placement || !sameWork) {
			b.fault(place, "is a duplicate name")
		}
	}
	if a.Work == nil {
		b.fault(place, "has no work: set Do with Execute or Async")
		return
	}
	if targeted := slices.Contains(onRecords, a.Work.Kind) || a.Work.Collects; targeted && a.Placement == catalog.OnResource {
		b.fault(place, "works on records, but a resource action has none; use Opaque or ExecuteResource")
	}
	b.work(place, a.Work)
	a.Form = b.form(place, p, a.Work.Input)
	if a.Work.Check != nil && a.Form != nil && r.Table != nil {
		for _, problem := range a.Work.Check(r, a) {
			b.fault(place, "%s", problem)
		}
	}
	if a.Work.Kind == models.PerRow {
		b.row(place, p, a)
	}
	if a.Approval != nil {
		b.approval(place, a)
	}
	if a.Work.UndoFor > 0 {
		a.Undo = b.undoOf(place, p, a)
	}
}

var onRecords = []models.Kind{models.PerRecord, models.PerBatch, models.Edit, models.External}

// undoOf makes the action that takes another back. It has the same rules, and no inputs.
func (b *builder) undoOf(place string, p *catalog.Portal, a *catalog.Action) *catalog.Action {
	undo, work := *a, *a.Work
	undo.Phrase, undo.Label = "Undo “"+a.Label+"” {on}", "Undo “"+a.Label+"”"
	undo.Icon, undo.Danger, undo.Confirm = "undo", false, ""
	undo.Description = "Puts back the values that the run replaced. Where one of them has been edited since, the record is left alone and listed."
	work.Kind, work.OnFailure, work.UndoFor, work.Each = models.Undo, models.Continue, 0, nil
	work.Input = catalog.Input{Type: reflect.TypeFor[struct{}](), Convert: func(form any) any { return form }}
	undo.Work, undo.Form = &work, b.form(place, p, work.Input)
	return &undo
}

func (b *builder) approval(place string, a *catalog.Action) {
	rule := a.Approval
	rule.ExpiresAfter = cmp.Or(rule.ExpiresAfter, defaultApprovalLife)
	if rule.Approvers == nil {
		b.fault(place, "its Approval has no Approvers, so nobody could give it")
	}
	if rule.InputType != nil && rule.InputType != a.Work.Input.Type {
		b.fault(place, "its Approval's ByInput asks about %s, but its form is %s", rule.InputType, a.Work.Input.Type)
	}
	if rule.OverTargets < 0 || rule.ExpiresAfter < 0 {
		b.fault(place, "its Approval's OverTargets and ExpiresAfter cannot be negative")
	}
}

func (b *builder) work(place string, w *catalog.Work) {
	for _, problem := range w.Faults {
		b.fault(place, "%s", problem)
	}
	w.MaxChunk = cmp.Or(w.MaxChunk, MaxChunk)
	w.MaxTargets = cmp.Or(w.MaxTargets, defaultMaxTargets)
	w.Concurrency = cmp.Or(w.Concurrency, 1)
	w.CallTimeout = cmp.Or(w.CallTimeout, defaultCallTimeout)
	w.Backoff = cmp.Or(w.Backoff, defaultBackoff)
	if w.Kind == models.Inline {
		w.OnFailure = models.Transactional
		return
	}
	w.OnFailure = cmp.Or(w.OnFailure, models.Halt)
	if !runTypePattern.MatchString(w.RunType) {
		b.fault(place, "the run type's name %q must be 1 to 128 letters, digits, dots, - or _", w.RunType)
	}
	if known, ok := b.runTypes[w.RunType]; ok && known != w.Code {
		b.fault(place, "the run type %q is a duplicate name: other work has it too", w.RunType)
	}
	b.runTypes[w.RunType] = w.Code
	if w.Queue != "" && !ValidQueue(w.Queue) {
		b.fault(place, "the queue %q %s", w.Queue, QueueRule)
	}
	if w.Kind == models.External && w.OnFailure == models.Transactional {
		b.fault(place, "External work cannot be Transactional: an outside call cannot be rolled back")
	}
}

func (b *builder) row(place string, p *catalog.Portal, a *catalog.Action) {
	if a.Form != nil && a.SheetField() == nil {
		b.fault(place, "PerRow work needs an input with exactly one File, which is required; interactions.Upload is one")
	}
	if a.Row = b.form(place, p, a.Work.Row); a.Row != nil {
		for _, problem := range importer.Check(a.Row) {
			b.fault(place, "row %s: %v", a.Work.Row.Type, problem)
		}
	}
}

func (b *builder) form(place string, p *catalog.Portal, input catalog.Input) *forms.Form {
	form, problems := forms.Compile(input.Type, input.Types)
	for _, problem := range problems {
		b.fault(place, "input %s: %v", input.Type, problem)
	}
	if form == nil {
		return nil
	}
	for _, field := range form.Fields {
		if field.Pick != "" && p.Resource(field.Pick) == nil {
			b.fault(place, "the input %q picks from %q, which is not a resource of portal %s", field.Name, field.Pick, p.Name)
		}
		if field.Storage != "" && !slices.Contains(b.Storage, field.Storage) {
			b.fault(place, "the input %q names the storage %q, which is not in Config.Storage", field.Name, field.Storage)
		}
	}
	return form
}
