package catalog

import (
	"slices"
	"strings"
)

// Hop is one link on the way to a joined column.
type Hop struct {
	From *Resource
	Link
}

// Trace is where a column's name leads, whoever reads it.
type Trace struct {
	Hops []Hop
	// Column is a stored or computed column of Owner.
	Owner  *Resource
	Column string
	// Restricted is set if a Column's Allow keeps it from some readers.
	Restricted bool
}

// Trace follows a name to its column. If a link is not declared, or leads to a faulty resource, it stops there and returns false.
func (p *Portal) Trace(r *Resource, name string) (Trace, bool) {
	t := Trace{Owner: r, Column: name}
	for {
		t.Restricted = t.Restricted || t.Owner.restrictsAny(t.Owner.PartsOf(t.Column))
		if !t.Owner.IsJoined(t.Column) {
			return t, true
		}
		first, rest, _ := strings.Cut(t.Column, ".")
		link, found := t.Owner.Link(first)
		next := p.Resource(link.Resource)
		if !found || next == nil || next.Table == nil {
			return t, false
		}
		t.Restricted = t.Restricted || t.Owner.restrictsAny(link.Columns)
		t.Hops, t.Owner, t.Column = append(t.Hops, Hop{t.Owner, link}), next, rest
	}
}

func (r *Resource) restrictsAny(columns []string) bool {
	return slices.ContainsFunc(r.RestrictedColumns(), func(restricted string) bool { return slices.Contains(columns, restricted) })
}

// SQLOf returns the expression of a computed column, and "" for any other name.
func (r *Resource) SQLOf(name string) string {
	if declared := r.Column(name); declared != nil {
		return declared.SQL
	}
	return ""
}
