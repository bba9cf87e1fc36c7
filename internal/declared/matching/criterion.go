package matching

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// criterion is what one filter has been asked for. A record must meet one of its conditions or scopes, if it has any,
// and all that is required.
type criterion struct {
	conditions  []clause.Expr
	scopes      []func(*gorm.DB) *gorm.DB
	required    []clause.Expr
	description message.Text
}

func (c criterion) narrow(set records.Query) records.Query {
	for _, condition := range c.required {
		set = set.Where(condition)
	}
	switch {
	case len(c.scopes) > 0:
		for _, condition := range c.conditions {
			c.scopes = append(c.scopes, func(db *gorm.DB) *gorm.DB { return db.Where(condition) })
		}
		return set.AnyScope(c.scopes)
	case len(c.conditions) > 0:
		return set.Where(records.AnyOf(c.conditions))
	}
	return set
}

// read reads the values of a filter's parameters.
func (f filter) read(given map[string][]string) (wanted criterion, err error) {
	for _, parameter := range f.Parameters() {
		if values, ok := given[parameter]; ok {
			if err := f.checkCount(parameter, len(values)); err != nil {
				return wanted, err
			}
		}
	}
	if f.WantsRange {
		wanted, err = f.readRange(given[f.Name+catalog.FromSuffix], given[f.Name+catalog.ToSuffix])
	} else if values := given[f.Name]; len(values) > 0 {
		wanted, err = f.readValues(values)
	}
	if empty := given[f.Name+catalog.EmptySuffix]; err == nil && f.Empty && len(empty) > 0 {
		return f.withEmpty(wanted, empty[0])
	}
	return wanted, err
}

func (f filter) checkCount(parameter string, count int) error {
	switch {
	case count == 0:
		return fault.New(fault.BadRequest, "The filter “%s” is given no value.", f.label())
	case count > 1 && (!f.Multiple || parameter != f.Name):
		return fault.New(fault.BadRequest, "The filter “%s” takes one value, and is given %d.", f.label(), count)
	case count > MaxValues:
		return fault.New(fault.BadRequest, "The filter “%s” takes at most %d values.", f.label(), MaxValues)
	}
	return nil
}

// readValues reads the choices, or the keys of the picked records, that a record must have one of.
func (f filter) readValues(texts []string) (wanted criterion, err error) {
	var values []string
	var labels []message.Text
	if f.Pick == "" {
		values, labels, err = f.readChoices(texts)
	} else {
		values, labels, err = f.readPicked(texts)
	}
	if err != nil {
		return wanted, err
	}
	wanted.description = message.New("%s: %s", f.label(), message.Or(labels...))
	if f.Where != nil {
		for _, value := range values {
			wanted.scopes = append(wanted.scopes, func(db *gorm.DB) *gorm.DB { return f.Where(db, value) })
		}
		return wanted, nil
	}
	condition, err := f.isAnyOf(values)
	wanted.conditions = []clause.Expr{condition}
	return wanted, err
}

func (f filter) isAnyOf(values []string) (clause.Expr, error) {
	switch {
	case f.Through != nil:
		return f.view.RelatedTo(f.db, f.Through, values)
	case f.Pick != "":
		return f.column.holds(f.view.Portal.Resource(f.Pick).Table, values)
	}
	return f.column.where(f.column.parts[0].IsAnyOf(values))
}

func (f filter) errNoChoice(text string) error {
	return fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", f.label(), storable.Clean(text, 50))
}

// readChoices returns the different values among texts, and their labels.
func (f filter) readChoices(texts []string) (values []string, labels []message.Text, err error) {
	for _, text := range texts {
		i := slices.IndexFunc(f.Choices, func(c forms.Choice) bool { return c.Value == text })
		if i < 0 {
			return nil, nil, f.errNoChoice(text)
		}
		if !slices.Contains(values, text) {
			values, labels = append(values, text), append(labels, message.Label(f.Choices[i].Label))
		}
	}
	return values, labels, nil
}

// readPicked returns the different keys among texts, and their records' titles. One out of scope reads the same as one that does not exist.
func (f filter) readPicked(texts []string) (keys []string, titles []message.Text, err error) {
	picked, err := f.view.OpenResource(f.Pick)
	if err != nil {
		return nil, nil, err
	}
	table := picked.Resource.Table
	for _, text := range texts {
		record, err := findPicked(picked, f.db, text)
		if err != nil {
			return nil, nil, err
		}
		if record == nil {
			return nil, nil, f.errNoChoice(text)
		}
		if key := table.Key(record); !slices.Contains(keys, key) {
			keys, titles = append(keys, key), append(titles, picked.Resource.TitleText(record))
		}
	}
	return keys, titles, nil
}

// findPicked returns the record with a key that a request gave, or nil.
func findPicked(picked *catalog.View, db *gorm.DB, text string) (any, error) {
	record, err := picked.Records(db).Find(text)
	// Only PostgreSQL knows what can be a key of some types, such as inet.
	if records.IsBadValue(err) {
		return nil, nil
	}
	return record, err
}

// withEmpty adds the parameter NAME.empty. "true" takes the empty records as well as any with the other values given, which
// could not be both. "false" leaves the empty ones out.
func (f filter) withEmpty(wanted criterion, value string) (criterion, error) {
	if value != "true" && value != "false" {
		return wanted, fault.New(fault.BadRequest, "The filter %q must be true or false.", f.Name+catalog.EmptySuffix)
	}
	isSet, err := f.isSet()
	if err != nil {
		return wanted, err
	}
	alone := wanted.description.IsZero()
	if value == "true" {
		wanted.conditions = append(wanted.conditions, records.Not(isSet))
	} else {
		wanted.required = append(wanted.required, isSet)
	}
	switch {
	case value == "true" && alone:
		wanted.description = message.New("%s is empty", f.label())
	case value == "true":
		wanted.description = message.New("%s, or empty", wanted.description)
	case alone:
		wanted.description = message.New("%s is not empty", f.label())
	default:
		wanted.description = message.New("%s, and not empty", wanted.description)
	}
	return wanted, nil
}

// isSet is the condition that the column has a value, or that a row of the join table refers to the record.
func (f filter) isSet() (clause.Expr, error) {
	if f.Through == nil {
		return f.column.isSet()
	}
	join, err := f.view.OpenResource(f.Through.Through)
	if err != nil {
		return clause.Expr{}, err
	}
	picked, err := f.view.OpenResource(f.Pick)
	if err != nil {
		return clause.Expr{}, err
	}
	toParent, toRecord := join.Resource.JoinSides(f.Through.Resource, f.view.Resource.Name)
	links := join.Records(f.db)
	reachable, err := links.RefersTo(toParent.Columns(), picked.Records(f.db))
	if err != nil {
		return clause.Expr{}, err
	}
	return f.view.Resource.Table.All(f.db).HeldIn(links.Where(reachable), toRecord.Columns)
}
