package interactions

import (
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
	// Widgets are shown in this order on the portal's home, above its runs.
	Widgets []Widget
}

// Registration is an entry of a [Portal]: a [Resource], a [Page], or [Runs].
type Registration interface {
	register(*catalog.Portal)
}

// Runs gives a portal the runs index, and banners on its other indexes.
// Without it, people there can open only the runs that they started.
//
// In a portal without tenants, people see that portal's own runs, and admins every tenant's. A run from such a portal
// is listed in a tenant only if the tenant's portal offers the table under [InTenant], and never if it has no selected
// records, as an import has not. A run whose resource or action has been removed still opens, under the names that it
// stored.
//
// A search finds a run by one of its records only for its initiator, admins, and those who can open both. Sorted by
// size, the index has the newest 50,000 runs of the chosen dates.
//
// Notices need no Runs. They are worked out from runs and requests, so a crash loses none, and an approver who loses
// the role loses the notice. Opening the run or the request reads one, as does reading the outcome from a script. They
// are of the tenant that the reader is in; an admin in a portal without tenants gets their own from all. The list shows
// 100, and decisions from a person's newest 500 requests of the last 90 days.
func Runs() Registration { return runs{} }

// Resource is a GORM model T with its pages and actions. T's key is the fields
// that GORM takes as primary: integers, UUIDs, text, dates or times.
//
// In addresses, JSON and files, a key is one string, with its parts joined by "~". A timestamptz is written as in RFC
// 3339, a timestamp likewise without a zone, and a date as 2022-01-23, with years from 1 to 9999. In a key of several
// columns, text has %, ~, the comma, the double quote, CR and LF percent-encoded.
//
// If the scope reaches several rows with one record's key, that record is refused. If it reaches one, [Edit] and the
// built-in actions write to that row by the table's own primary key or unique index, and refuse if it has neither.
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
	// Subtitle is a second line in pickers, which tells namesakes apart.
	Subtitle func(*T) string
	// Keyless says that nothing identifies a record, as in many views, even if T has a field ID.
	// Such records are listed and exported, and have no page and no other work.
	//
	// They have no SQL columns, and do not sort by a joined one. Each page reads the rows before it, up to 1,000,000.
	Keyless bool

	Policy Policy

	// Columns are shown on the index and the record's page. The default is the key alone.
	Columns []Column[T]
	// Search lists the columns that the search box looks in. Each word must be in one of them: anywhere in text, as a
	// whole integer or UUID, or as a word of a tsvector, for which the model needs no field. A column may be
	// computed, or joined, as "customers.name" is.
	//
	// A tsvector is searched with the configuration that its expression, trigger or view names, or else with both the
	// database's default and "simple". In a database whose encoding is not UTF8, accents must be typed. No index serves a
	// link of several columns, a security_barrier view, or under the locale C a word with no ASCII letters.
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

// Parent lists a resource under another, as in /customers/7/orders. A run
// started there touches only records that still belong to that parent.
//
// The parent's page shows the first 10 records. A list that takes over a second, or comes after 3 seconds of others, is
// only linked to.
type Parent struct {
	// Resource is the parent's name.
	Resource string
	// Column holds the parent's key. A key of several columns takes as many, in its order: "order_id,line_no".
	Column string
	// Through, in place of Column, names the resource of the join table in a
	// many-to-many relation. That resource has both of these among its Parents.
	Through string
}
