package web

import (
	"net/url"
	"slices"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file narrows the lists of Rundesk's own tables. A resource's go through the catalog.

// listFilter is a menu above a list.
type listFilter struct {
	name, label string
	choices     []forms.Choice
	where       func(db *gorm.DB, value string) *gorm.DB
}

// search is the text box above a list.
type search struct {
	name, label string
	narrow      func(set records.Query, text string) records.Query
}

// filteredList is a list with what its address narrows it to.
type filteredList struct {
	list
	set records.Query
	bar ui.Toolbar
}

func filtered(set records.Query, path string, query url.Values, filters []listFilter, box search, sortable []string, order string) (f filteredList, err error) {
	names := []string{box.name}
	for _, filter := range filters {
		names = append(names, filter.name)
	}
	if f.list, err = readList(path, query, names, sortable, order); err != nil {
		return f, err
	}
	f.bar = f.toolbar()
	f.bar.SearchName, f.bar.SearchLabel, f.bar.Search = box.name, box.label, f.match.Get(box.name)
	if text := f.bar.Search; !storable.Valid(text) || utf8.RuneCountInString(text) > matching.MaxSearch {
		return f, fault.New(fault.BadRequest, "A search must be text of at most %d characters.", matching.MaxSearch)
	} else if text != "" {
		set = box.narrow(set, text)
	}
	for _, filter := range filters {
		f.bar.Filters = append(f.bar.Filters, f.filter(filter.name, filter.label, filter.choices))
		value := f.match.Get(filter.name)
		if value == "" {
			continue
		}
		if !slices.ContainsFunc(filter.choices, func(choice forms.Choice) bool { return choice.Value == value }) {
			return f, fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", filter.label, storable.Clean(value, 50))
		}
		set = set.Scope(func(db *gorm.DB) *gorm.DB { return filter.where(db, value) })
	}
	f.set = set
	return f, nil
}

func equals(column string) func(*gorm.DB, string) *gorm.DB {
	return func(db *gorm.DB, value string) *gorm.DB { return db.Where(column+" = ?", value) }
}
