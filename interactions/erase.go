package interactions

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
)

// This file turns typed declarations into the catalog's, once, at start-up.

// Erase is for package rundesk. It takes an internal type, so no application can call it.
func (p Portal) Erase(erased *catalog.Portal) {
	*erased = catalog.Portal{
		Name: p.Name, Label: cmp.Or(p.Label, forms.Humanize(p.Name)), Path: p.Path, Allow: eraseRule(p.Allow),
	}
	for _, registration := range p.Resources {
		if registration == nil {
			erased.Faults = append(erased.Faults, "one of its Resources is nil")
			continue
		}
		registration.register(erased)
	}
	for _, widget := range p.Widgets {
		erased.Widgets = append(erased.Widgets, widget.erase())
	}
}

// runs is the Registration of [Runs].
type runs struct{}

func (runs) register(portal *catalog.Portal) { portal.HasRuns = true }

func (r Resource[T]) register(portal *catalog.Portal) {
	erased := &catalog.Resource{
		Name: r.Name, Label: r.Label, Noun: r.Noun, Nouns: r.Nouns, Icon: r.Icon, Model: reflect.TypeFor[T](),
		Keyless: r.Keyless, TitleOf: eraseText(r.Title), SubtitleOf: eraseText(r.Subtitle), Search: r.Search, Order: r.Order,
		Policy: catalog.Policy{Name: r.Policy.Name, Allow: eraseRule(r.Policy.Allow)},
	}
	for _, scope := range append(slices.Clone(r.Policy.wider), r.Policy.Scope) {
		erased.Policy.Scopes = append(erased.Policy.Scopes, scope.erase())
	}
	for _, column := range r.Columns {
		erased.Columns = append(erased.Columns, column.erase())
	}
	for _, f := range r.Filters {
		erased.Filters = append(erased.Filters, f.erase())
	}
	for _, parent := range r.Parents {
		erased.Parents = append(erased.Parents, new(catalog.Parent(parent)))
	}
	erased.Actions = slices.Concat(
		eraseActions(r.Record, catalog.OnRecord),
		eraseActions(r.Bulk, catalog.InBulk),
		eraseActions(r.Resource, catalog.OnResource))
	portal.Resources = append(portal.Resources, erased)
}

// eraseActions returns actions without their types, each marked with where it is offered.
func eraseActions[T any](actions []Action[T], placement catalog.Placement) []*catalog.Action {
	erased := make([]*catalog.Action, len(actions))
	for i, a := range actions {
		erased[i] = &catalog.Action{
			Name: a.Name, Placement: placement, Label: a.Label, Description: a.Description, Icon: a.Icon,
			Danger: a.Danger, Confirm: a.Confirm, Allow: eraseRule(a.Allow), WhenSQL: a.WhenSQL.erase(),
			Approval: a.Approval.erase(), ShareWith: eraseRule(a.ShareWith), ConflictsOn: a.ConflictsOn,
		}
		if a.Summary != nil {
			erased[i].Summary = func(ctx context.Context, targets *gorm.DB, reader catalog.Actor) (string, error) {
				return a.Summary(ctx, targets, Actor(reader))
			}
		}
		erased[i].AllowInputs = map[string]func(catalog.Actor) bool{}
		for name, rule := range a.AllowInputs {
			erased[i].AllowInputs[name] = eraseRule(rule)
		}
		if a.When != nil {
			erased[i].When = func(actor catalog.Actor, record any) error { return a.When(Actor(actor), record.(*T)) }
		}
		if a.Do.work != nil {
			// A copy, because the catalog fills in defaults and declarations are shared.
			erased[i].Work = new(*a.Do.work)
		}
	}
	return erased
}

// eraseRule adapts a rule about an Actor to the catalog's. It keeps nil as nil.
func eraseRule(rule func(Actor) bool) func(catalog.Actor) bool {
	if rule == nil {
		return nil
	}
	return func(actor catalog.Actor) bool { return rule(Actor(actor)) }
}

func (s Scope) erase() catalog.Scope {
	if s == nil {
		return nil
	}
	return func(db *gorm.DB, actor catalog.Actor) *gorm.DB { return s(db, Actor(actor)) }
}

// eraseText adapts a function on a *T to one on any record. It keeps nil as nil.
func eraseText[T any](text func(*T) string) func(any) string {
	if text == nil {
		return nil
	}
	return func(record any) string { return text(record.(*T)) }
}

// withForm copies work for a form of type F, whose value convert turns into the work's input.
func withForm[T, F, In any](shared *catalog.Work, convert func(F) In) Work[T] {
	work := *shared
	work.Input = inputOf[F](&work)
	work.Input.Convert = func(form any) any { return convert(*form.(*F)) }
	return Work[T]{&work}
}

// inputOf erases the struct of a form or of a row. Its faults go to work.
func inputOf[F any](work *catalog.Work) catalog.Input {
	input := catalog.Input{
		Type: reflect.TypeFor[F](),
		Types: forms.Types{
			File:       reflect.TypeFor[File](),
			HasChoices: func(t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[Chooser]()) },
			HasScope:   func(t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[PickScoper]()) },
		},
		Choices: func(ctx context.Context, c catalog.FormContext, field reflect.Type) ([]forms.Choice, error) {
			choices, err := reflect.New(field).Interface().(Chooser).Choices(ctx, newForm(c))
			return eraseListed(choices), err
		},
		PickScope: func(c catalog.FormContext, field reflect.Type) catalog.Scope {
			return func(db *gorm.DB, _ catalog.Actor) *gorm.DB {
				return reflect.New(field).Interface().(PickScoper).PickScope(db, newForm(c))
			}
		},
		File: func(f catalog.File) reflect.Value {
			return reflect.ValueOf(File{Name: f.Name, ContentType: f.ContentType, Size: f.Size, URL: f.URL, open: f.Open})
		},
	}
	if hasMethod[F, Validator](work) {
		input.Validate = func(ctx context.Context, c catalog.FormContext, form any) error {
			return form.(Validator).Validate(ctx, newForm(c))
		}
	}
	if hasMethod[F, Defaulter](work) {
		input.Defaults = func(ctx context.Context, c catalog.FormContext, form any) error {
			return form.(Defaulter).Defaults(ctx, newForm(c))
		}
	}
	return input
}

// eraseListed copies the choices of a Chooser. They are data, so one without a label shows its value as it is.
func eraseListed(choices []Choice) []forms.Choice {
	erased := make([]forms.Choice, len(choices))
	for i, choice := range choices {
		erased[i] = forms.Choice{Value: choice.Value, Label: cmp.Or(choice.Label, choice.Value)}
	}
	return erased
}

// hasMethod reports whether *F implements the one-method interface I. A method
// of that name with another signature is a fault: it would never be called.
func hasMethod[F, I any](work *catalog.Work) bool {
	form, want := reflect.TypeFor[*F](), reflect.TypeFor[I]().Method(0)
	if form.Implements(reflect.TypeFor[I]()) {
		return true
	}
	if _, named := form.MethodByName(want.Name); named {
		work.Faults = append(slices.Clone(work.Faults),
			fmt.Sprintf("input %s: its %s method would never be called; it must be a %s", form.Elem(), want.Name, want.Type))
	}
	return false
}

// newForm returns what the methods of an input struct are handed.
func newForm(c catalog.FormContext) Form {
	return Form{Actor: Actor(c.View.Actor), DB: database.ForApp(c.DB), Targets: c.Targets, context: c}
}

// typedRecords asserts each record to be a *T.
func typedRecords[T any](records []any) []*T {
	typed := make([]*T, len(records))
	for i, record := range records {
		typed[i] = record.(*T)
	}
	return typed
}
