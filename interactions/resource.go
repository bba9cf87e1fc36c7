package interactions

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// Portal is a set of resources under one path. The same model may be in
// several portals, with other policies and actions in each.
type Portal struct {
	// Name is stored with runs, so keep it stable.
	Name string
	// Label defaults to the Name in words.
	Label string
	// Path is such as "/admin", or "/t/{tenant}" for a portal that shows one
	// tenant at a time, to its members and to admins.
	Path string
	// Allow is required. It says who may enter.
	Allow func(Actor) bool
	// Resources are in the order of the navigation. Add [Runs] for the runs
	// index and the banners.
	Resources []Registration
}

// Registration is an entry of a [Portal]: a [Resource], or [Runs].
type Registration interface {
	register(*catalog.Portal)
}

// Runs gives a portal the runs index, and banners on its other indexes.
// Without it, people there can open only the runs that they started.
func Runs() Registration { return runs{} }

// Resource is a GORM model T with its pages and actions. T's primary key is
// one column: an integer, a UUID or text.
type Resource[T any] struct {
	// Name is the resource's path, and is stored with runs, so keep it stable.
	Name string
	// Label heads its pages. It defaults to the Name in words.
	Label string
	// Noun and Nouns name one record and several within a sentence. They default from the Label.
	Noun, Nouns string
	// Icon names a built-in icon. New lists them all when given an unknown one.
	Icon string
	// Title names a record. The default is the Noun and the key.
	Title func(*T) string

	Policy Policy

	// Columns are shown on the index and the record's page. The default is the key alone.
	Columns []Column[T]
	// Search lists the columns that the search box looks in: anywhere in text,
	// or at a whole integer or UUID. "customers.name" is a column of a
	// resource that one of Columns links to.
	Search  []string
	Filters []Filter
	// Order is the column that the index is first sorted by, after "-" for
	// descending. The default is the key, descending.
	Order string
	// Parents are the resources that this one is also listed under.
	Parents []Parent

	// Record actions are offered on a record's page, Bulk actions on a
	// selection, and Resource actions on the index, with no target. One Action
	// may be in both Record and Bulk.
	Record   []Action[T]
	Bulk     []Action[T]
	Resource []Action[NoTarget]
}

// Column is a value shown of each record. Numbers, booleans and times are
// formatted by their Go type; a time tagged gorm:"type:date" is a date.
type Column[T any] struct {
	// Name is the database column. With Text alone, it can be any name.
	Name string
	// Label defaults to the Name in words.
	Label string
	// Sort offers sorting by the column. On a large table, index it together with the key.
	Sort bool
	// DetailOnly keeps the column off the index.
	DetailOnly bool
	// Link names the resource whose key the column holds. The cell shows that
	// record's title, if the reader may see it.
	Link string
	// Tones shows the value as a badge, coloured by this map.
	Tones map[string]Tone
	// Text replaces the formatting.
	Text func(*T) string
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

// Filter narrows an index, by a menu of Choices or by a Range.
type Filter struct {
	// Name is the query parameter and, without Where, the column.
	Name string
	// Label defaults to the Name in words.
	Label   string
	Choices []Choice
	// Where adds the condition for a choice's Value. An OR in it cannot reach past the policy.
	Where func(db *gorm.DB, value string) *gorm.DB
	// Range offers a first and a last day, or a least and a greatest number, as the column
	// is a time or a number. Both are included, and days are the reader's. The parameters
	// are the Name followed by ".from" and ".to".
	Range bool
}

// Choice is one entry of a menu. Label defaults to the Value in words.
type Choice struct {
	Value string
	Label string
}

// Choices returns a Choice for each value.
func Choices(values ...string) []Choice {
	choices := make([]Choice, len(values))
	for i, value := range values {
		choices[i].Value = value
	}
	return choices
}

// Parent lists a resource under another, as in /customers/7/orders. A run
// started there touches only records that still belong to that parent.
type Parent struct {
	// Resource is the parent's name.
	Resource string
	// Column holds the parent's key.
	Column string
}
