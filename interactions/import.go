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
// It needs [MatchBy] or [OnlyCreate]. It also takes [OnlyUpdate], [ReferBy] and the options of [PerRow], and
// its failure policy is [Continue] unless it is told another. Under the name of PerRow work, it finishes that work's runs.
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
