package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
)

const (
	// indexWidth is the most columns on an index, and indexLinks the most of them that are links.
	indexWidth = 7
	indexLinks = 3
	// largeTable is the number of rows from which a list is sorted and searched only where that is likely to be quick.
	largeTable = 100_000
)

// These match a field's plainName.
var (
	longText    = regexp.MustCompile(`(description|notes?|comments?|body|content|text|summary|bio|html|message|url|path|info)$`)
	bookkeeping = regexp.MustCompile(`^(last)?(update|modified|deleted)|^(row)?guid$|^lockversion$`)
	identifier  = regexp.MustCompile(`(year|number|code|zip|port)$`)
)

// pageColumn is an entry of a resource's Columns.
type pageColumn struct {
	name, label string
	link        *link
	// rank is its claim to a place on the index.
	rank                    rank
	sort, plain, detailOnly bool
}

// rank orders columns by how much they say of a record, the most first.
type rank int

const (
	namesRecord rank = iota
	linksRecord
	tellsState
	tellsAmount
	tellsMore
	// detail is on an index only if nothing else is.
	detail
)

// columns returns a resource's Columns: its key, its title, and then the rest in the table's order.
func (r *resource) columns() []*pageColumn {
	title := r.title()
	var leading, rest []*pageColumn
	for _, f := range r.fields {
		c := &pageColumn{name: f.Name, link: r.linkOf(f), rank: r.rankOf(f)}
		c.sort = c.link == nil && r.canSortBy(f)
		c.plain = c.link == nil && r.isIdentifier(f)
		if slices.Contains(title, f) {
			c.rank = namesRecord
		}
		if c.rank == namesRecord {
			leading = append(leading, c)
		} else {
			rest = append(rest, c)
		}
	}
	for _, l := range r.links {
		if len(l.fields) > 1 {
			leading = append(leading, &pageColumn{name: l.name(), label: r.labelOfLink(l), link: l, rank: linksRecord})
		}
	}
	columns := slices.Concat(leading, rest)
	fillIndex(columns)
	return columns
}

// noun is what one record is called, with a capital.
func (r *resource) noun() string {
	return forms.Humanize(strings.Join(singular(strings.Split(r.name, "-")), " "))
}

// labelOfLink names a link of several columns after its far resource, and its last column if that is not enough.
func (r *resource) labelOfLink(l *link) string {
	label := l.far.noun()
	if find(r.links, func(other *link) bool { return other != l && other.far == l.far }) != nil {
		return label + " (" + strings.ReplaceAll(l.name(), ",", ", ") + ")"
	}
	return label
}

func (r *resource) rankOf(f *field) rank {
	name := f.plainName()
	inLink := find(r.links, func(l *link) bool { return slices.Contains(l.fields, f) }) != nil
	switch {
	case r.inKey(f) && f.kind == uuidKind && !inLink && len(r.title()) > 0:
		return detail
	case r.inKey(f):
		return namesRecord
	case r.linkOf(f) != nil && f.NotNull:
		return linksRecord
	case r.linkOf(f) != nil:
		return tellsAmount
	case inLink, f.kind == opaqueKind, f.kind == uuidKind, bookkeeping.MatchString(name):
		return detail
	case f.kind == textKind && longText.MatchString(name):
		return detail
	case f.kind == enumKind, len(f.choices()) > 0, f == r.subtitle(), f == r.mainTime(), name == "status", name == "state":
		return tellsState
	case f.kind == numberKind, f.kind == boolKind, f.Base == "money":
		return tellsAmount
	}
	return tellsMore
}

// fillIndex keeps the columns of the best ranks on the index, and makes the others DetailOnly.
func fillIndex(columns []*pageColumn) {
	ranked := slices.Clone(columns)
	slices.SortStableFunc(ranked, func(a, b *pageColumn) int { return cmp.Compare(a.rank, b.rank) })
	shown, links := 0, 0
	for _, c := range ranked {
		tooManyLinks := c.link != nil && links == indexLinks
		if shown == indexWidth || tooManyLinks || c.rank == detail && shown >= 2 {
			c.detailOnly, c.sort = true, false
			continue
		}
		shown++
		if c.link != nil {
			links++
		}
	}
}

// mainTime returns the first date or time that is not bookkeeping, or nil.
func (r *resource) mainTime() *field {
	return find(r.fields, func(f *field) bool { return f.kind.isTime() && !bookkeeping.MatchString(f.plainName()) })
}

// canSortBy reports whether sorting by a field is possible, and either cheap or served by an index.
func (r *resource) canSortBy(f *field) bool {
	if f.kind == opaqueKind || f.kind == boolKind || f.kind == uuidKind {
		return false
	}
	return r.table.Rows < largeTable || slices.ContainsFunc(r.table.Indexes, func(i index) bool { return i.Columns[0] == f.Name })
}

// isIdentifier reports whether a field is an integer that counts nothing, and so takes no separators.
func (r *resource) isIdentifier(f *field) bool {
	if f.kind != integerKind {
		return false
	}
	words := lowerWords(f.Name)
	lastWord := len(words) > 0 && slices.Contains([]string{"id", "no", "key"}, words[len(words)-1])
	return r.inKey(f) || lastWord || f.Declared == "year" || identifier.MatchString(f.plainName())
}

// order returns the column that the index is first sorted by, or "" to leave that to Rundesk.
func (r *resource) order() string {
	title := r.title()
	if len(title) == 0 || !r.canSortBy(title[len(title)-1]) {
		return ""
	}
	return title[len(title)-1].Name
}
