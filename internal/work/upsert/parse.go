package upsert

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// parse validates each row's cells, and builds its struct.
func (b *Batch) parse(rows []importer.Row, tenantColumn string) error {
	env, err := b.formEnv(rows)
	if err != nil {
		return err
	}
	tenantCells := b.file.Sheet.Plan.TenantCells(tenantColumn)
	b.listFields()
	all := make([]row, len(rows))
	b.rows = make([]*row, len(rows))
	for i := range rows {
		r := &all[i]
		r.Row, b.rows[i] = rows[i], r
		r.err = fault.Catch(func() error {
			if err := b.checkTenant(r, tenantCells); err != nil {
				return importfile.Reject(err)
			}
			if !r.Problem.IsZero() {
				return importfile.Reject(&fault.Error{Code: fault.Invalid, Message: r.Problem})
			}
			return b.parseRow(r, env)
		})
		r.parsed = r.err == nil
	}
	return nil
}

// rowField is a field of the row's struct, with what would otherwise be looked up for every row.
type rowField struct {
	*forms.Field
	// at is its place in a row's Canonical, or -1 if the actor may not give it.
	at       int
	defaults []string
	columns  []string
	// early is set if its value is needed to tell what the row does: it matches, refers, or may have to be ticked.
	early bool
}

// isGivenIn reports whether a row has something for the field. An empty cell of a checkbox is read as false, but gives nothing.
func (f *rowField) isGivenIn(r *row) bool {
	return f.at >= 0 && len(r.Canonical[f.at]) > 0 && len(r.Typed[f.at]) > 0
}

func (b *Batch) listFields() {
	action := b.grant.Action
	for _, field := range action.Row.Whole().Fields {
		listed := rowField{Field: field, at: -1, defaults: b.defaults[field.Name], columns: action.Bindings[field.Name].Columns}
		listed.early = slices.Contains(action.Work.MatchBy, field.Name) || action.Bindings[field.Name].Picked != nil || field.IsCheckbox()
		if action.Row.Field(field.Name) != nil {
			listed.at = b.file.IndexOf(field.Name)
		}
		b.fields = append(b.fields, listed)
	}
	b.hasDependentFields = slices.ContainsFunc(action.Row.Fields, func(field *forms.Field) bool { return !field.StandsAlone() })
}

func (b *Batch) parseRow(r *row, env forms.Env) error {
	if err := b.parseDependent(r, env); err != nil {
		return err
	}
	if len(r.Invalid) > 0 {
		return b.file.RejectFields(r.Invalid)
	}
	r.input, r.given = reflect.New(b.grant.Action.Work.Row.Type).Elem(), make([]*forms.Field, 0, len(b.fields))
	for i := range b.fields {
		if field := &b.fields[i]; field.isGivenIn(r) {
			r.given = append(r.given, field.Field)
		}
	}
	if err := b.fill(r, true); err != nil {
		return err
	}
	return b.checkRounding(r)
}

// fill sets the early fields of a row's struct, or else the others. A check of new records has no use for those.
func (b *Batch) fill(r *row, early bool) error {
	for i := range b.fields {
		field := &b.fields[i]
		values := field.defaults
		if field.isGivenIn(r) {
			values = r.Canonical[field.at]
		}
		if field.early != early || len(values) == 0 {
			continue
		}
		if err := field.Fill(r.input, values); err != nil {
			return err
		}
	}
	return nil
}

// fillRest completes a row's struct, unless that has been done.
func (b *Batch) fillRest(r *row) error {
	if r.filled {
		return nil
	}
	err := b.fill(r, false)
	r.filled = err == nil
	return err
}

// parseDependent adds the fields that do not stand alone to a row's Canonical and Invalid. They may depend on any other, so all are read.
func (b *Batch) parseDependent(r *row, env forms.Env) error {
	form := b.grant.Action.Row
	if r.Broken != nil || !b.hasDependentFields {
		return r.Broken
	}
	parsed, problems, err := form.Parse(b.own.Statement.Context, b.file.Values(r.Row), env)
	if r.Invalid = problems; len(problems) > 0 || err != nil {
		return err
	}
	for _, field := range form.Fields {
		r.Canonical[b.file.IndexOf(field.Name)] = parsed.Values[field.Name]
	}
	return nil
}

// formEnv is the row's own, but that the records which rows pick by key are read together.
func (b *Batch) formEnv(rows []importer.Row) (forms.Env, error) {
	env := b.grant.Action.Work.Row.FormEnv(catalog.FormContext{View: b.grant.View, DB: b.own})
	env.Zone, env.Assumed = b.file.Zone, b.defaults
	found := map[*forms.Field]map[string]any{}
	for _, field := range b.grant.Action.Row.Fields {
		if field.Kind != forms.Pick || field.Scoped {
			continue
		}
		view, refusal := b.grant.OpenResource(field.Pick)
		if refusal != nil {
			continue // Each row that picks is told.
		}
		var typed []string
		for _, r := range rows {
			typed = append(typed, b.file.Values(r)[field.Name]...)
		}
		// The column's type has a say in what can be a key.
		_, err := view.Resource.Table.Info(b.own)
		if err != nil {
			return env, err
		}
		keys, _ := view.Resource.Table.ParseKeys(typed)
		if found[field], err = view.Records(b.own).Load(keys); err != nil {
			return env, err
		}
	}
	pickAlone := env.Pick
	env.Pick = func(ctx context.Context, field *forms.Field, key string, others *forms.Others) (message.Text, bool, error) {
		if found[field][key] != nil {
			return message.Text{}, true, nil // The title is not shown.
		}
		return pickAlone(ctx, field, key, others)
	}
	return env, nil
}

// checkTenant refuses a row that names a tenant other than the actor's, by its id, its slug or its name.
func (b *Batch) checkTenant(r *row, cells []int) error {
	actor := b.grant.Actor
	for _, i := range cells {
		named := strings.TrimSpace(r.Cells[i].Text)
		isOurs := named == actor.TenantID || strings.EqualFold(named, actor.TenantSlug) || strings.EqualFold(named, actor.TenantName)
		if named != "" && !isOurs {
			return fault.New(fault.Invalid, "The row belongs to another tenant: its %s is “%s”.", storable.Clean(b.file.Sheet.Plan.Header[i], 60), storable.Clean(named, 60))
		}
	}
	return nil
}

// atField is the failure of a row for one of its fields.
func atField(name string, problem message.Text) error {
	return fault.AtField(fault.Invalid, name, problem)
}
