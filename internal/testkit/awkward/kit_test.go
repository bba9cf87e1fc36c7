package awkward_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// table is an awkward table with a model T, which has the fields Label and Stock. Labels are
// unique. Those in scope are a, b and c, and have a stock of 100.
type table[T any] struct {
	setup
	// stored is where the rows are kept. The default is "things".
	stored string
	// scope defaults to all records.
	scope func(*gorm.DB) *gorm.DB
	// columns are shown beside the label and the stock, and shows is what a's row must then say.
	columns []ix.Column[T]
	shows   []string
	// change is what an edit does beside adding to the stock, and changeSQL the same as assignments.
	change    func(*T)
	changeSQL string
	// warning is part of what the start logs. Without one, it must log none.
	warning string
}

const inScope = "label IN ('a', 'b', 'c')"

type plainRun = ix.Run[ix.NoInput]

type stocking struct {
	Stock int `form:"stock,required"`
}

type stockRow struct {
	Label string `form:"label,required"`
	Stock int    `form:"stock,required"`
}

func labelOf[T any](record *T) string {
	return reflect.ValueOf(record).Elem().FieldByName("Label").String()
}

func stockOf[T any](record *T) *int {
	return reflect.ValueOf(record).Elem().FieldByName("Stock").Addr().Interface().(*int)
}

// tableTest takes one table through every page and every kind of work.
type tableTest[T any] struct {
	table[T]
	*site
	// received has the latest copy of each record that work was given.
	received sync.Map
	// failOnB makes the work fail for b.
	failOnB atomic.Bool
}

func testTable[T any](t *testing.T, awkward table[T]) {
	t.Helper()
	t.Parallel()
	awkward.stored = cmp.Or(awkward.stored, "things")
	if awkward.scope == nil {
		awkward.scope = func(db *gorm.DB) *gorm.DB { return db.Where("TRUE") }
	}
	k := &tableTest[T]{table: awkward}
	k.site = newSite(t, awkward.setup, k.resource())
	if log := k.log.String(); awkward.warning == "" && strings.Contains(log, "WARN") || !strings.Contains(log, awkward.warning) {
		t.Errorf("the start logged %q, want %q", log, awkward.warning)
	}
	k.readPages()
	k.Get("/desk/-/search?q=1").Want(200).Omits("could not be searched")
	k.runEachKind()
	k.editAndUndo()
	k.retry()
	k.importRows()
	k.updateAndDelete()
}

func (k *tableTest[T]) resource() ix.Resource[T] {
	// From the copy that it is handed, so that a wrong or stale one shows.
	add := func(db *gorm.DB, record *T) error {
		if k.received.Store(labelOf(record), *record); k.failOnB.Load() && labelOf(record) == "b" {
			return ix.Failf("Not b.")
		}
		return db.Exec("UPDATE "+k.stored+" SET stock = ? WHERE label = ?", *stockOf(record)+5, labelOf(record)).Error
	}
	each := func(_ context.Context, r *plainRun, record *T) error { return add(r.DB, record) }
	all := func(_ context.Context, r *plainRun, records []*T) error {
		for _, record := range records {
			if err := add(r.DB, record); err != nil {
				return err
			}
		}
		return nil
	}
	resource := ix.Resource[T]{
		Name: "things", Title: labelOf[T], Order: "label",
		Policy:  ix.Policy{Name: "kit", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return k.scope(db) }},
		Columns: append([]ix.Column[T]{{Name: "label", Sort: true}, {Name: "stock", Sort: true}}, k.columns...),
		Record:  []ix.Action[T]{ix.Update[T, stocking](ix.Admins), ix.Delete[T](ix.Admins)},
		Bulk:    []ix.Action[T]{ix.Export[T](ix.Admins), ix.Delete[T](ix.Admins), purge[T]()},
		Resource: []ix.Action[ix.NoTarget]{{Name: "import", Allow: ix.Admins, Do: ix.Async(ix.PerRow("import",
			func(_ context.Context, r *ix.Run[ix.Upload], row stockRow) error {
				var record T
				if err := r.Scoped("things").Where("label = ?", row.Label).Take(&record).Error; err != nil {
					return err
				}
				return r.DB.Exec("UPDATE "+k.stored+" SET stock = ? WHERE label = ?", *stockOf(&record)+row.Stock, row.Label).Error
			}))}},
	}
	for name, work := range map[string]ix.Work[T]{
		"each":  ix.Async(ix.PerRecord("each", each, ix.OnFailure(ix.Continue), ix.Previewable())),
		"whole": ix.Async(ix.PerRecord("whole", each, ix.OnFailure(ix.Transactional))),
		"batch": ix.Async(ix.PerBatch("batch", all)),
		"sql":   ix.Async(ix.InSQL[T]("sql", k.addInSQL, ix.OnFailure(ix.Continue), ix.Previewable())),
		"call":  ix.Async(ix.External("call", func(_ context.Context, r *plainRun, record *T, _ string) error { return add(r.DB, record) })),
		"collect": ix.Async(ix.Collect("collect", func(_ context.Context, r *plainRun, records iter.Seq2[*T, error]) (ix.Result, error) {
			for record, err := range records {
				if err != nil {
					return ix.Result{}, err
				}
				if err := add(r.DB, record); err != nil {
					return ix.Result{}, err
				}
			}
			return ix.Result{}, nil
		})),
		"inline": ix.Execute(func(_ context.Context, r *plainRun, record *T) (ix.Result, error) {
			return ix.Result{}, add(r.DB, record)
		}),
		"change": ix.Async(ix.Edit("change", func(_ context.Context, _ *ix.EditRun[ix.NoInput], record *T) error {
			if *stockOf(record) += 5; k.change != nil {
				k.change(record)
			}
			return nil
		}, ix.Undoable(time.Hour))),
	} {
		action := ix.Action[T]{Name: name, Allow: ix.Admins, Do: work}
		if name == "each" {
			action.Summary = labelsOf
		}
		resource.Bulk = append(resource.Bulk, action)
	}
	return resource
}

func labelsOf(_ context.Context, things *gorm.DB, _ ix.Actor) (labels string, err error) {
	err = things.Select("string_agg(label, '+' ORDER BY label)").Scan(&labels).Error
	return labels, err
}

// addInSQL adds to the stock with a condition that is true of every row.
func (k *tableTest[T]) addInSQL(_ context.Context, r *plainRun, things *gorm.DB) error {
	var failing []*T
	if err := things.Where("label = 'b' AND ?", k.failOnB.Load()).Find(&failing).Error; err != nil {
		return err
	}
	for _, record := range failing {
		ix.FailRecord(r, record, ix.Failf("Not b."))
	}
	return things.Or("TRUE").UpdateColumn("stock", gorm.Expr("stock + 5")).Error
}

func (k *tableTest[T]) addStockSQL() string { return "UPDATE " + k.stored + " SET stock = stock + 5" }

// readPages goes through the list in each order, a record's page, and the export.
func (k *tableTest[T]) readPages() {
	shown := append([]string{"100"}, k.shows...)
	page := k.Get(list).Want(200).Has(3, "tbody tr").Says("tbody tr:first-child", shown...)
	page.Click("a").Want(200).Says("h1", "a").Says("main", shown...)
	for _, address := range page.Attrs("thead a", "href") {
		k.Get(address).Want(200).Has(3, "tbody tr")
	}
	run := k.run("export", "Completed")
	lines := k.download(run)[1:]
	slices.Sort(lines)
	for i, label := range []string{"a", "b", "c"} {
		if len(lines) != 3 || !strings.HasPrefix(lines[i], label+",100") {
			k.t.Fatalf("the export is %q", lines)
		}
	}
}

// runEachKind wants each kind to be handed what plain GORM reads, and to write what plain SQL does.
func (k *tableTest[T]) runEachKind() {
	k.wantSameAsSQL(k.stored, "SELECT", func() {
		k.open("each").Says("h1", "3 things, a+b+c").Press("Preview", nil).Want(200).Has(3, "#preview .after").Says("#preview .after", "105")
	})
	for _, action := range []string{"each", "whole", "batch", "call", "collect", "inline"} {
		var plain []T
		must(k.t, k.scope(k.db.Model(new(T))).Find(&plain).Error)
		k.received.Clear()
		k.wantSameAsSQL(k.stored, k.addStockSQL()+" WHERE "+inScope, func() {
			if action == "inline" {
				k.open(action).Submit(nil).Want(303)
			} else {
				k.run(action, "Completed")
			}
		})
		for _, want := range plain {
			got, _ := k.received.Load(labelOf(&want))
			equal[any](k.t, "the record handed to "+action, got, want)
		}
	}
}

func (k *tableTest[T]) editAndUndo() {
	before, assignments := k.rowsAfter(k.stored, "SELECT"), k.addStockSQL()
	if k.changeSQL != "" {
		assignments += ", " + k.changeSQL
	}
	var run *webtest.Page
	k.wantSameAsSQL(k.stored, assignments+" WHERE "+inScope, func() {
		run = k.open("change").Press("Preview", nil).Says("#preview .before", "130").Says("#preview .after", "135").
			Submit(nil).Follow().Ends("Completed").Says("#changes", "3 things changed").Says("#changes .before", "130").Says("#changes .after", "135")
	})
	run.Press("Undo…", nil).Follow().Says("#preview .after", "130").Submit(nil).Follow().Ends("Completed")
	equal(k.t, "the rows after the undo", k.rowsAfter(k.stored, "SELECT"), before)
}

func (k *tableTest[T]) retry() {
	for _, action := range []string{"each", "sql"} {
		k.wantSameAsSQL(k.stored, k.addStockSQL()+" WHERE "+inScope, func() {
			k.failOnB.Store(true)
			k.open(action).Press("Preview", nil).Has(2, "#preview .after").Says("#preview", "Not b.")
			run := k.run(action, "Completed with errors").Says("#failures", "Not b.")
			failed := run.Click("Select them in Things").Has(1, "tbody tr").Says("tbody th", "b")
			k.Get("/desk/runs?"+url.Values{"resource": {"things"}, "q": failed.Attrs("[name=ids]", "value")}.Encode()).Has(1, "a[href='"+run.Path+"']")
			k.failOnB.Store(false)
			run.Press("Retry what did not succeed", nil).Follow().Ends("Completed")
		})
	}
}

func (k *tableTest[T]) importRows() {
	k.wantSameAsSQL(k.stored, k.addStockSQL()+" WHERE label IN ('a', 'c')", func() {
		k.Get(list).Click("Import").Upload(nil, webtest.TextFile("file", "stock.csv", "label,stock\na,5\nc,5\n")).Submit(nil).Follow().Ends("Completed")
	})
}

func (k *tableTest[T]) updateAndDelete() {
	// A preview of a delete in the background does its work, as one batch.
	k.wantSameAsSQL(k.stored, "SELECT", func() {
		page := k.open("purge").Press("Preview", nil).Has(3, "#preview tbody tr")
		equal(k.t, "the records that would be deleted", strings.Count(strings.ToLower(page.Words("#preview tbody")), "deleted"), 3)
	})
	k.wantSameAsSQL(k.stored, fmt.Sprintf("UPDATE %s SET stock = 7 WHERE label = 'a'", k.stored), func() {
		k.Get(list).Click("a").Click("Edit").Submit(url.Values{"stock": {"7"}}).Follow().Says("#flash", "has been saved")
	})
	k.wantSameAsSQL(k.stored, "DELETE FROM "+k.stored+" WHERE label = 'a'", func() { k.Get(list).Click("a").Click("Delete").Submit(nil).Want(303) })
	k.wantSameAsSQL(k.stored, "DELETE FROM "+k.stored+" WHERE "+inScope, func() { k.open("delete").Submit(nil).Want(303) })
}
