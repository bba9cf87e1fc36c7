package matching

import (
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// Filters lists the filters that the actor has, with what the types of their columns decide. It leaves out any that does
// not fit its column, which package check reports.
func Filters(v *catalog.View, db *gorm.DB) (filters []*catalog.Filter, err error) {
	for _, declared := range v.Filters() {
		if !declared.IsBare() && !declared.WantsRange {
			filters = append(filters, declared)
			continue
		}
		f, err := openFilter(v, db, declared)
		if err != nil {
			return nil, err
		}
		if f.Fits() {
			filters = append(filters, f.Filter)
		}
	}
	return filters, nil
}

// filter is one of an actor's filters, ready to be given values.
type filter struct {
	*catalog.Filter
	view *catalog.View
	db   *gorm.DB
	// column is not set for a many-to-many parent, or where Where does all the work.
	column  column
	typedIn forms.Notation
}

func openFilter(v *catalog.View, db *gorm.DB, declared *catalog.Filter) (filter, error) {
	f := filter{Filter: declared, view: v, db: db}
	if f.Through != nil || f.Where != nil && !f.Empty {
		return f, nil
	}
	var err error
	if f.column, err = findColumn(v, db, f.Column); err != nil {
		return f, err
	}
	f.Filter = declared.OnColumn(f.column.owner.Resource.Table, f.column.names[0], f.column.parts[0].Type)
	return f, nil
}

func (f filter) label() message.Text { return message.Label(f.Label) }

// filter narrows the set by each filter that is given a value.
func (m *matched) filter(v *catalog.View, db *gorm.DB, given map[string][]string) error {
	var done []*catalog.Filter
	for _, parameter := range slices.Sorted(maps.Keys(given)) {
		declared := v.Filter(parameter)
		if declared == nil {
			return fault.New(fault.BadRequest, "%s have no filter named %q.", message.Label(v.Resource.Label), storable.Clean(parameter, 50))
		}
		if slices.Contains(done, declared) {
			continue
		}
		done = append(done, declared)
		f, err := openFilter(v, db, declared)
		if err != nil {
			return err
		}
		f.typedIn = m.typedIn
		wanted, err := f.read(given)
		if err != nil {
			return err
		}
		m.set, m.criteria = wanted.narrow(m.set), append(m.criteria, f.describe(wanted))
	}
	return nil
}

// describe says what a filter has been given. It is stored with the run, whose readers may not all see the column.
func (f filter) describe(wanted criterion) message.Text {
	if trace, _ := f.view.Portal.Trace(f.view.Resource, f.Column); trace.Restricted || f.Allow != nil {
		return message.New("the filter “%s”", f.label())
	}
	return wanted.description
}
