package upsert

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// MaxTitles is the most records in the actor's scope among which a title is looked for. Go code makes a title, so all are read.
const MaxTitles = 5000

// RefersToItself reports whether a row of a file may name a record that an earlier one writes.
func RefersToItself(grant *access.Grant, file *importfile.Rows) bool {
	return slices.ContainsFunc(grant.Action.Row.Fields, func(field *forms.Field) bool {
		return refersToOwnTable(grant.Portal, grant.Resource, grant.Action, field) && file.Sheet.Plan.Choices.Columns[field.Name] > 0
	})
}

func refersToOwnTable(portal *catalog.Portal, resource *catalog.Resource, action *catalog.Action, field *forms.Field) bool {
	other := action.Bindings[field.Name].Picked
	if field.Kind == forms.Pick {
		other = portal.Resource(field.Pick)
	}
	return other != nil && other.SameTable(resource)
}

// resolveReferences finds the records that rows name by a title or a code, among those that the actor may see.
func (b *Batch) resolveReferences() error {
	action := b.grant.Action
	for _, field := range action.Row.Whole().Fields {
		other := action.Bindings[field.Name].Picked
		if other == nil {
			continue
		}
		naming := slices.DeleteFunc(slices.Clone(b.rows), func(r *row) bool {
			return r.err != nil || !r.gives(field.Name) && b.defaults[field.Name] == nil
		})
		if len(naming) == 0 {
			continue
		}
		matches, refusal, err := b.findNamed(other, field, naming)
		if err != nil {
			return err
		}
		for i, r := range naming {
			switch {
			case !refusal.IsZero():
				r.err = atField(field.Name, refusal)
			case matches[i].Count == 0:
				r.err = atField(field.Name, message.New("names no %s that is available to you", message.Label(other.Noun)))
			case matches[i].Count > 1:
				r.err = atField(field.Name, message.New("could be any of %s", message.Count(int64(matches[i].Count), other.Noun, other.Nouns)))
			case r.referred == nil:
				r.referred = map[string]string{field.Name: matches[i].Key}
			default:
				r.referred[field.Name] = matches[i].Key
			}
		}
	}
	return nil
}

// findNamed returns what each row's field names, or else why none can be looked for.
func (b *Batch) findNamed(other *catalog.Resource, field *forms.Field, rows []*row) (matches []records.Match, refusal message.Text, err error) {
	code, hasCode := b.grant.Action.Work.ReferBy[field.Name]
	view, denied := b.grant.OpenResource(other.Name)
	if denied != nil || hasCode && !view.CanSee(code) {
		return nil, message.New("names no %s that is available to you", message.Label(other.Noun)), nil //nolint:nilerr // It is each row's failure.
	}
	if hasCode {
		matches, err = b.findByCode(view, code, field, rows)
		return matches, refusal, err
	}
	all, err := view.Records(b.own).First(MaxTitles + 1)
	if err != nil {
		return nil, refusal, err
	}
	if len(all) > MaxTitles {
		return nil, message.New("cannot be found by its title among more than %s. The import must declare a code", message.Count(MaxTitles, other.Noun, other.Nouns)), nil
	}
	return findByTitle(view, all, field, rows), refusal, nil
}

func (b *Batch) findByCode(view *catalog.View, code string, field *forms.Field, rows []*row) ([]records.Match, error) {
	table := view.Resource.Table
	editor, err := edit.NewEditor(b.own, table)
	if err != nil {
		return nil, err
	}
	probe, values := reflect.New(table.Model()).Interface(), make([][]string, len(rows))
	for i, r := range rows {
		assign(fieldOf(table, probe, code), field.Of(r.input))
		values[i] = editor.Texts(probe, []string{code})
	}
	return view.Records(b.own).Match([]string{code}, values)
}

// findByTitle takes a title in any case, unless some record has it just as it is written.
func findByTitle(view *catalog.View, all []any, field *forms.Field, rows []*row) []records.Match {
	exact, anyCase := map[string]records.Match{}, map[string]records.Match{}
	for _, record := range all {
		title, key := strings.TrimSpace(view.Title(record)), view.Resource.Table.Key(record)
		exact[title] = records.Match{Count: exact[title].Count + 1, Key: key}
		anyCase[strings.ToLower(title)] = records.Match{Count: anyCase[strings.ToLower(title)].Count + 1, Key: key}
	}
	matches := make([]records.Match, len(rows))
	for i, r := range rows {
		title := reflect.Indirect(field.Of(r.input)).String()
		if matches[i] = exact[title]; matches[i].Count == 0 {
			matches[i] = anyCase[strings.ToLower(title)]
		}
	}
	return matches
}
