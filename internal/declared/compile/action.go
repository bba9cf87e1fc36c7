package compile

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Defaults of Options.
const (
	MaxChunk           = 1000
	MaxChunkInSQL      = 5000
	defaultMaxTargets  = 1000
	defaultCallTimeout = 30 * time.Second
	defaultBackoff     = time.Second
)

var (
	runTypePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,127}$`)
	// River's rule, less the bar.
	queuePattern = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`)
)

// MaxChunkRule says in words what the option MaxChunk accepts.
const MaxChunkRule = "from 1 to 1000, or to 5000 for InSQL work"

// QueueRule says in words what ValidQueue accepts.
const QueueRule = "must be at most 64 lower-case letters and digits, joined by - or _, and not begin with rundesk-"

// ValidQueue reports whether name can be a queue's.
func ValidQueue(name string) bool {
	return len(name) <= 64 && queuePattern.MatchString(name) && !strings.HasPrefix(name, "rundesk-")
}

// compileAction checks an action, also against those declared earlier on its resource, fills in its defaults, and builds
// its forms and its undo action.
func (b *builder) compileAction(p *catalog.Portal, r *catalog.Resource, a *catalog.Action, earlier []*catalog.Action) {
	place := placeOf(r) + "." + cmp.Or(a.Name, "(unnamed "+string(a.Placement)+" action)")
	b.checkName(place, a.Name)
	b.checkIcon(place, a.Icon)
	setLabels(r, a)
	if a.Allow == nil {
		b.addFault(place, "has no Allow, so nobody could run it")
	}
	if a.Placement == catalog.OnResource && (a.When != nil || a.WhenSQL != nil) {
		b.addFault(place, "has When, but a resource action has no record to ask it about")
	}
	if a.Placement == catalog.OnResource && a.Summary != nil {
		b.addFault(place, "has a Summary, but a resource action has no targets to sum up")
	}
	b.compileWhen(place, a)
	for _, other := range earlier {
		sameWork := other.Work != nil && a.Work != nil && (other.Work.Code == a.Work.Code || other.Work.Deletes && a.Work.Deletes)
		if other.Name == a.Name && (other.Placement == a.Placement || !sameWork) {
			b.addFault(place, "is a duplicate name")
		}
	}
	if a.Work == nil {
		b.addFault(place, "has no work: set Do with Execute or Async")
		return
	}
	traits := kinds.Of(a.Work.Kind)
	needsRecords := traits.NeedsRecords || a.Work.Collects
	if needsRecords && a.Placement == catalog.OnResource {
		b.addFault(place, "works on records, but a resource action has none; use Opaque or ExecuteResource")
	}
	if a.Work.Deletes && !traits.RunsInRequest {
		a.Work.RunType = "delete." + r.Name
	}
	b.compileWork(place, a.Work)
	a.Form = b.compileForm(place, p, a.Work.Input)
	b.compileJoining(place, p, r, a)
	b.compileConflicts(place, r, a)
	guardWork(r, a)
	if traits.TargetsAreRows {
		b.compileRowForm(place, p, a)
	}
	if a.Work.Bind != nil && a.Form != nil && r.Table != nil {
		for _, problem := range a.Work.Bind(p, r, a) {
			b.addFault(place, "%s", problem)
		}
	}
	b.compileInputRules(place, a)
	if a.Approval != nil {
		b.compileApproval(place, a)
	}
	b.compileJournal(place, p, r, a)
	if a.Work.UndoFor > 0 {
		a.Undo = b.undoAction(place, p, a)
	}
}

// compileWhen checks that an action has the one of When and WhenSQL that its work can ask.
func (b *builder) compileWhen(place string, a *catalog.Action) {
	inSQL := a.Work != nil && a.Work.Traits().LoadsNoRecords
	a.WhenSQLDecides = inSQL && a.WhenSQL != nil
	switch {
	case inSQL && a.When != nil && a.WhenSQL == nil:
		b.addFault(place, "has When but no WhenSQL; InSQL work loads no record to ask When about")
	case !inSQL && a.When == nil && a.WhenSQL != nil:
		b.addFault(place, "has WhenSQL but no When; WhenSQL only narrows \"all matching\", and checks nothing")
	}
}

// compileConflicts checks ConflictsOn. One action may be offered in bulk too, where it has no effect.
func (b *builder) compileConflicts(place string, r *catalog.Resource, a *catalog.Action) {
	if len(a.ConflictsOn) == 0 || r.Table == nil {
		return
	}
	traits := a.Work.Traits()
	switch {
	case a.Placement == catalog.OnResource:
		b.addFault(place, "has ConflictsOn, but a resource action has no record to compare")
	case a.Work.Updates:
		b.addFault(place, "has ConflictsOn, but Update finds the conflicts of its inputs by itself")
	case traits.LoadsNoRecords || !traits.LocksRecords:
		b.addFault(place, "has ConflictsOn, but %s work does not read its record under a lock", traits.Name)
	}
	for _, column := range a.ConflictsOn {
		if r.Table.Field(column) == nil {
			b.addFault(place, "has %q in ConflictsOn, which is not a column of %s", column, r.Model)
		}
	}
	if a.Placement != catalog.OnRecord {
		a.ConflictsOn = nil
	}
}

// setLabels makes two of the declared label: Phrase has braces where the targets go, and Label is without them.
func setLabels(r *catalog.Resource, a *catalog.Action) {
	if a.Label == "" && a.Work != nil && a.Work.Creates {
		a.Label = "Add " + r.Noun
	}
	if a.Label == "" && a.Work != nil && a.Work.Joins && a.Placement == catalog.OnResource {
		a.Label = "Attach " + r.Nouns
	}
	a.Phrase = cmp.Or(a.Label, forms.Humanize(a.Name))
	a.Label = message.Title(a.Phrase, 0, "", "").String()
	if !strings.Contains(a.Phrase, "{") {
		a.Phrase += " {}"
	}
}

// compileInputRules marks the inputs that AllowInputs names, and reports the names that are of none.
func (b *builder) compileInputRules(place string, a *catalog.Action) {
	if a.Form == nil || a.Row == nil && a.Work.Traits().TargetsAreRows {
		return
	}
	fields := a.Form.Fields
	if a.Row != nil {
		fields = slices.Concat(fields, a.Row.Fields)
	}
	for _, name := range slices.Sorted(maps.Keys(a.AllowInputs)) {
		known := false
		for _, field := range fields {
			if field.Name == name || field.Group != nil && field.Group.Name == name {
				field.Restricted, known = true, true
			}
		}
		switch {
		case !known:
			b.addFault(place, "AllowInputs names %q, which is not one of its inputs", name)
		case a.AllowInputs[name] == nil:
			b.addFault(place, "AllowInputs has no rule for %q, so nobody could give it", name)
		}
	}
}

// compileApproval checks an action's approval rule, and sets when a request expires by default.
func (b *builder) compileApproval(place string, a *catalog.Action) {
	rule := a.Approval
	rule.ExpiresAfter = cmp.Or(rule.ExpiresAfter, catalog.DefaultApprovalLifetime)
	if rule.Approvers == nil {
		b.addFault(place, "its Approval has no Approvers, so nobody could give it")
	}
	if rule.InputType != nil && rule.InputType != a.Work.Input.Type {
		b.addFault(place, "its Approval's ByInput asks about %s, but its form is %s", rule.InputType, a.Work.Input.Type)
	}
	if rule.OverTargets < 0 || rule.ExpiresAfter < 0 {
		b.addFault(place, "its Approval's OverTargets and ExpiresAfter cannot be negative")
	}
}

// compileWork fills in the defaults of work's options, and checks its run type, queue and failure policy.
func (b *builder) compileWork(place string, w *catalog.Work) {
	for _, problem := range w.Faults {
		b.addFault(place, "%s", problem)
	}
	largest := MaxChunk
	if w.Traits().LoadsNoRecords {
		largest = MaxChunkInSQL
	}
	if w.MaxChunk > largest {
		b.addFault(place, "the option MaxChunk must be %s", MaxChunkRule)
	}
	w.MaxChunk = cmp.Or(w.MaxChunk, largest)
	w.MaxTargets = cmp.Or(w.MaxTargets, defaultMaxTargets)
	w.Concurrency = cmp.Or(w.Concurrency, 1)
	w.CallTimeout = cmp.Or(w.CallTimeout, defaultCallTimeout)
	w.Backoff = cmp.Or(w.Backoff, defaultBackoff)
	traits := kinds.Of(w.Kind)
	if traits.RunsInRequest {
		w.OnFailure = models.Transactional
		return
	}
	w.OnFailure = cmp.Or(w.OnFailure, models.Halt)
	if !runTypePattern.MatchString(w.RunType) {
		b.addFault(place, "the run type's name %q must be 1 to 128 letters, digits, dots, - or _", w.RunType)
	}
	if known, ok := b.runTypes[w.RunType]; ok && known != w.Code {
		b.addFault(place, "the run type %q is a duplicate name: other work has it too", w.RunType)
	}
	b.runTypes[w.RunType] = w.Code
	if w.Queue != "" && !ValidQueue(w.Queue) {
		b.addFault(place, "the queue %q %s", w.Queue, QueueRule)
	}
	if w.Lanes > 1 && w.OnFailure != models.Continue {
		b.addFault(place, "has Lanes, which keep no order among the records, so it needs OnFailure(Continue)")
	}
	if w.PauseFailures > 0 && w.OnFailure != models.Continue {
		b.addFault(place, "PauseOnFailures needs OnFailure(Continue): under any other policy the first failure ends the run")
	}
	if traits.CallsOutside && w.OnFailure == models.Transactional {
		b.addFault(place, "External work cannot be Transactional: an outside call cannot be rolled back")
	}
}

// compileRowForm builds the form that each row of an imported sheet is read into, and checks that the action takes one
// file.
func (b *builder) compileRowForm(place string, p *catalog.Portal, a *catalog.Action) {
	if a.Form != nil && a.SheetField() == nil {
		b.addFault(place, "PerRow work needs an input with exactly one File, which is required; interactions.Upload is one")
	}
	a.Row = b.compileForm(place, p, a.Work.Row)
	if a.Row != nil {
		for _, problem := range importer.Check(a.Row) {
			b.addFault(place, "row %s: %v", a.Work.Row.Type, problem)
		}
	}
}

// compileForm builds the form of an input struct, and checks the resources and storages that its fields name. It returns
// nil if the struct cannot be a form.
func (b *builder) compileForm(place string, p *catalog.Portal, input catalog.Input) *forms.Form {
	form, problems := forms.Compile(input.Type, input.Types)
	for _, problem := range problems {
		b.addFault(place, "input %s: %v", input.Type, problem)
	}
	if form == nil {
		return nil
	}
	for _, field := range form.Fields {
		if field.Pick != "" && field.Pick != ownResource && p.Resource(field.Pick) == nil {
			b.addFault(place, "the input %q picks from %q, which is not a resource of portal %s", field.Name, field.Pick, p.Name)
		}
		if picked := p.Resource(field.Pick); picked != nil && picked.Table != nil && len(picked.Table.KeyNames()) > 1 && field.Type.Kind() != reflect.String {
			b.addFault(place, "the input %q must be a string, since the key of %s has several columns", field.Name, field.Pick)
		}
		if field.Storage != "" && !slices.Contains(b.Storage, field.Storage) {
			b.addFault(place, "the input %q names the storage %q, which is not in Config.Storage", field.Name, field.Storage)
		}
	}
	return form
}
