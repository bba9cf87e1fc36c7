package interactions

import (
	"maps"
	"reflect"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/work/upsert"
	"github.com/rundesk/rundesk/models"
)

// Import declares the built-in import: each row of an uploaded CSV, TSV or XLSX file updates the record of T
// that it matches within the actor's scope, or else creates one. Give it to a resource action with [Async].
//
// Row is as for [PerRow]. Each field is named for a column of T, or for one of the resource's links, and then
// takes the title of a record there. An update writes only the cells that hold something, and only if they differ.
// Defaults and required fields are for new records, which also get their tenant and parent as in [Create].
// As with [Edit], GORM's hooks do not run.
//
// It needs [MatchBy] or [OnlyCreate]. It also takes [OnlyUpdate], [ReferBy], [Lanes] and the options of [PerRow], and
// its failure policy is [Continue] unless it is told another. Under the name of PerRow work, it finishes that work's runs.
//
// # What a row writes
//
// An empty cell of a new record takes its field's default tag, then the column's default, then the zero of a field that
// cannot be nil, and else NULL. Validate sees those defaults, or the values of the record that matches. The matching
// fields of a record are never written. A number that its column would round fails its row. A cell that holds just what
// its column's Text makes of the record counts as empty, so a mask is not written over what it hides. A column that the
// actor may not see is not read from their file.
//
// Rows are matched by the columns' own equality, so citext ignores case, and a key also finds a record that has its
// accents decomposed. A title matches in any case, unless one record has it exactly. A row fails if it would leave its
// record outside the scope, or names a title or a code that several have. Under [InTenant] it fails if the file has a
// column for the tenant, and that holds anything but the tenant's id, slug or name. A file that refers to the import's
// own table is written one row at a time.
//
// # The check
//
// A run and its retries are held to the check that was confirmed. A row fails if its record has come or gone, or has
// changed in a column that the row gives. A row that had a problem in the check is decided afresh, so one that refers
// to a row above it succeeds; but if it refers by key and would update a record, the file must be checked again. A
// script's call that needs approval is checked first, and held to that. A file that is sent beside a check must be the
// checked one.
//
// The check keeps 1,000 characters of each value, and shows old values only of the resource's Columns. Its maker can
// read it until the file expires. So can the approvers of an open request, less the records, columns and references
// that they cannot see.
//
// Each of the last 20 exports of a table in a tenant keeps a hash of the values that an import can write. A file is
// known for one of them by its name, or else by its headers and half of the cells of its first 1,000 rows. Rows that
// would overwrite a change made since are then warned of, and are still written if the import goes ahead.
func Import[T, Row any](name string, options ...Option) RunType[NoTarget, Upload] {
	work := newWork(models.Import, name, upsert.Bind, append([]Option{OnFailure(Continue)}, options...))
	work.Row = inputOf[Row](work)
	work.Bind = func(portal *catalog.Portal, resource *catalog.Resource, action *catalog.Action) []string {
		return upsert.Bind(reflect.TypeFor[T](), portal, resource, action)
	}
	return RunType[NoTarget, Upload]{work}
}

func upserts(t kinds.Traits) bool { return t.Upserts }

// MatchBy names the fields of an [Import]'s row that say which record it is for. They must be
// required, unless they are the record's key: a row that leaves that empty creates a record.
func MatchBy(fields ...string) Option {
	return Option{"MatchBy", upserts, unless(len(fields) > 0, "given a field"), func(o *catalog.Options) { o.MatchBy = fields }}
}

// OnlyCreate makes an [Import] fail a row that matches a record. Without [MatchBy], every row creates one.
func OnlyCreate() Option {
	return Option{"OnlyCreate", upserts, "", func(o *catalog.Options) { o.OnlyCreate = true }}
}

// OnlyUpdate makes an [Import] fail a row that matches no record.
func OnlyUpdate() Option {
	return Option{"OnlyUpdate", upserts, "", func(o *catalog.Options) { o.OnlyUpdate = true }}
}

// ReferBy makes a field of an [Import]'s row that is named for a link take the value of a column there, and not a title.
func ReferBy(field, column string) Option {
	return Option{"ReferBy", upserts, "", func(o *catalog.Options) {
		codes := map[string]string{field: column}
		maps.Copy(codes, o.ReferBy)
		o.ReferBy = codes
	}}
}
