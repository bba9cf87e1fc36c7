package interactions

import (
	"github.com/a-h/templ"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// Column is a value shown of each record. Numbers, booleans and times are
// formatted by their Go type; a time tagged gorm:"type:date" is a date.
//
// A number has separators, unless it is a key, its name ends in "id", or it is a whole number named like a year, a
// postcode or a code. Money is never rounded; for an amount in cents, use SQL such as "cents / 100.0". An array or a
// slice is a list of its items. A badge is put in words, "on_hold" as "On hold", only if it and all the column's Tones
// are written that way. Bytes that are not text show their size, and export in hexadecimal. An export has the stored
// values, with no separators or symbols.
//
// A joined column is empty for a record out of scope, and absent if a resource or a column on its way is closed to the
// reader. A page takes one query for each link and each SQL, however many rows it has.
type Column[T any] struct {
	// Name is the database column. With SQL, or with Text alone, it can be any name.
	//
	// "address.city.name" is a column of another resource, read through that
	// resource's policy. Each step is a Link or a [Parent], named by its column,
	// with or without "_id", or by the resource that it leads to.
	Name string
	// Label defaults to the Name in words.
	Label string
	// SQL works the value out in the database, from the table under its own name.
	// No policy applies to the other tables that it reads.
	SQL string
	// Allow, if set, says who may see the column. For anyone else it is also absent
	// from sorting, search, filters, built-in forms, previews, changes and exports,
	// and its field is zero in the record that Title, Text and Cell are given.
	//
	// For them it cannot be followed by a joined column, lists no record under its parent, and as the Order gives way to
	// the key. A record's change in no other column reads as "concealed". For everyone, it is zero in a title that is
	// stored, as with a run, and "[hidden]" where a failure quotes it from a record that When or the work was handed. A
	// value that is reworded, copied by a hook, or put in a result, a log or an import's failure cannot be hidden.
	Allow func(Actor) bool
	// Sort offers sorting by the column. On a large table, index it together with the key.
	Sort bool
	// DetailOnly keeps the column off the index, unless a reader chooses to show it. To restrict it, use Allow.
	DetailOnly bool
	// Link names the resource whose key the column holds. The cell shows that
	// record's title, if the reader may see it. For a key of several columns, Name
	// lists those that hold it, in the key's order: "order_id,line_no".
	Link string
	// Tones shows the value as a badge, coloured by this map.
	Tones map[string]Tone
	// Currency shows a number as money. It is a code in capitals, such as "EUR", or the column that holds one.
	Currency string
	// Plain shows a number without separators. Keys, years and postcodes are so already.
	Plain bool
	// Text replaces the formatting.
	Text func(*T) string
	// Cell draws the column in lists and on the record's page. Exports, previews and JSON keep the value, or Text.
	// So does a page if Cell returns nil, fails or panics. In a list's first column, or with Link, it is drawn inside
	// the link.
	Cell func(*T) templ.Component
}

// Tone is the colour of a badge.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Info    Tone = "info"
	Good    Tone = "good"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
)

func (c Column[T]) erase() *catalog.Column {
	erased := &catalog.Column{
		Name: c.Name, Label: c.Label, Sort: c.Sort, DetailOnly: c.DetailOnly, Link: c.Link, Text: eraseText(c.Text),
		SQL: c.SQL, Allow: eraseRule(c.Allow), Currency: c.Currency, Plain: c.Plain,
	}
	if c.Cell != nil {
		erased.Cell = func(record any) templ.Component { return c.Cell(record.(*T)) }
	}
	if c.Tones != nil {
		erased.Tones = map[string]string{}
		for value, tone := range c.Tones {
			erased.Tones[value] = string(tone)
		}
	}
	return erased
}
