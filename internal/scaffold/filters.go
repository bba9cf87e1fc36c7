package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

// The most that a resource gets of each.
const (
	maxFilters  = 6
	maxPickers  = 3
	maxSearched = 5
)

// reservedFilters are the index page's own query parameters.
var reservedFilters = []string{"after", "all", "before", "except", "form", "ids", "q", "retry", "return_to", "select", "shown", "sort"}

// filter is an entry of a resource's Filters. With only a name, Rundesk makes the menu from the column's type.
type filter struct {
	name                     string
	pick                     *resource
	choices                  []string
	multiple, isRange, empty bool
}

// filters returns a resource's Filters, the most useful first.
func (r *resource) filters() []filter {
	var menus, pickers, ranges, flags []filter
	for _, f := range r.fields {
		l := r.linkOf(f)
		switch {
		case slices.Contains(reservedFilters, f.Name), len(r.key) == 1 && r.inKey(f) && l != nil:
		case l != nil:
			pickers = append(pickers, filter{name: f.Name, pick: l.far})
		case f.kind == enumKind, len(f.choices()) > 0:
			menus = append(menus, filter{name: f.Name, choices: f.choices(), multiple: true})
		case f.plainName() == "deletedat" && !f.NotNull:
			menus = append(menus, filter{name: f.Name, empty: true})
		case f == r.mainTime(), f == r.mainAmount():
			ranges = append(ranges, filter{name: f.Name, isRange: true})
		case f.kind == boolKind:
			flags = append(flags, filter{name: f.Name})
		}
	}
	all := slices.Concat(menus, pickers[:min(len(pickers), maxPickers)], ranges, flags)
	return all[:min(len(all), maxFilters)]
}

// mainAmount returns the first exact number with a fraction, which is most often money, or nil.
func (r *resource) mainAmount() *field {
	return find(r.fields, func(f *field) bool { return f.kind == numberKind && f.Base == "numeric" })
}

var (
	// oneOfCheck is how PostgreSQL writes CHECK (column IN (…)) for text and for varchar.
	oneOfCheck = regexp.MustCompile(`^CHECK \(\(\(?(?:\w+|"[^"]+")\)?(?:::text)? = ANY \(\(?ARRAY\[(.+?)\](?:\)::text\[\])?\)\)\)$`)
	// listedText is one value of that list, with its casts.
	listedText = regexp.MustCompile(`\(?'((?:[^']|'')+)'::(?:text|character varying)(?:\)::text)?(?:, |$)`)
)

// choices returns the values that a CHECK constraint limits a text column to, if one does.
func (f *field) choices() []string {
	for _, check := range f.Checks {
		list := oneOfCheck.FindStringSubmatch(check)
		if f.kind != textKind || list == nil || listedText.ReplaceAllString(list[1], "") != "" {
			continue
		}
		var values []string
		for _, item := range listedText.FindAllStringSubmatch(list[1], -1) {
			values = append(values, strings.ReplaceAll(item[1], "''", "'"))
		}
		return values
	}
	return nil
}

// search returns a resource's Search: its key, its title and other short text. A table with no text of its own is
// searched by the titles of the records that it links to.
func (r *resource) search() []string {
	var entries []string
	add := func(entry string) {
		if !slices.Contains(entries, entry) && len(entries) < maxSearched {
			entries = append(entries, entry)
		}
	}
	for _, f := range r.key {
		if f.kind == integerKind || f.kind == uuidKind || f.kind == textKind {
			add(f.Name)
		}
	}
	text := r.searchedText()
	for _, name := range text {
		add(name)
	}
	if len(text) > 0 {
		return entries
	}
	for _, p := range r.parents {
		if p.link == nil || len(p.link.fields) > 1 || p.far == r {
			continue
		}
		for _, f := range p.far.title() {
			add(p.far.name + "." + f.Name)
		}
	}
	return entries
}

// searchedText names a resource's own columns of text that are worth searching, the best first.
func (r *resource) searchedText() []string {
	var names []string
	for _, f := range r.title() {
		names = append(names, f.Name)
	}
	if f := r.subtitle(); f != nil {
		names = append(names, f.Name)
	}
	names = append(names, r.documents...)
	if len(names) > 0 && r.table.Rows >= largeTable {
		return names
	}
	for _, f := range r.fields {
		if r.isOwnText(f) && r.rankOf(f) == tellsMore {
			names = append(names, f.Name)
		}
	}
	return names
}
