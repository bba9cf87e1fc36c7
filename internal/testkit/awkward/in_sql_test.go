package awkward_test

import (
	"context"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

type stocked struct {
	ID        int64
	Label     string
	Stock     int
	DeletedAt gorm.DeletedAt
}

func (stocked) TableName() string { return "things" }

// Of these, x is out of scope, and so is the y that has a's key. z is soft-deleted.
const stores = `CREATE TABLE things (id bigint, label text, stock integer DEFAULT 100, deleted_at timestamptz, store integer DEFAULT 1, PRIMARY KEY (id, store));
	INSERT INTO things (id, label) VALUES (1, 'a'), (2, 'b'), (3, 'c');
	INSERT INTO things (id, label, store) VALUES (4, 'x', 2), (1, 'y', 2);
	INSERT INTO things (id, label, deleted_at) VALUES (5, 'z', '2020-01-01')`

func firstStore(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("store = 1") }

type heldWork = func(r *plainRun, things *gorm.DB) *gorm.DB

func zeroStock(db *gorm.DB) *gorm.DB { return db.Update("stock", 0) }

// newStoreSite has the action "work", which does whatever is in work at the time.
func newStoreSite(t *testing.T, from setup, scope ix.Scope, action ix.Action[stocked], options ...ix.Option) (s *site, work *atomic.Pointer[heldWork]) {
	t.Helper()
	work = new(atomic.Pointer[heldWork])
	work.Store(new(func(_ *plainRun, things *gorm.DB) *gorm.DB { return zeroStock(things) }))
	action.Name, action.Allow = "work", ix.Admins
	action.Do = ix.Async(ix.InSQL[stocked]("work", func(_ context.Context, r *plainRun, things *gorm.DB) error {
		return (*work.Load())(r, things).Error
	}, options...))
	actions := []ix.Action[stocked]{action}
	return newSite(t, from, ix.Resource[stocked]{
		Name: "things", Title: labelOf[stocked], Policy: ix.Policy{Name: "store", Scope: scope},
		Columns: []ix.Column[stocked]{{Name: "label"}, {Name: "stock"}}, Bulk: actions, Record: actions,
	}), work
}

func TestNothingChainedToAHeldQueryReachesAnotherRow(t *testing.T) {
	t.Parallel()
	const zeroed = "UPDATE things SET stock = 0 WHERE " + inScope
	anyRow := func(db *gorm.DB) *gorm.DB { return db.Or("TRUE") }
	type way struct {
		work heldWork
		sql  string
	}
	zeroing := func(chain func(*gorm.DB) *gorm.DB) way {
		return way{func(_ *plainRun, q *gorm.DB) *gorm.DB { return zeroStock(chain(q)) }, zeroed}
	}
	ways := map[string]way{
		"Or": zeroing(anyRow),
		"Not": zeroing(func(q *gorm.DB) *gorm.DB {
			return q.Not("FALSE").Or(q.Session(&gorm.Session{NewDB: true}).Not("FALSE"))
		}),
		"Scopes":   zeroing(func(q *gorm.DB) *gorm.DB { return q.Scopes(func(db *gorm.DB) *gorm.DB { return db.Scopes(anyRow) }) }),
		"Unscoped": zeroing(func(q *gorm.DB) *gorm.DB { return q.Unscoped().Or("TRUE") }),
		"raw OR":   zeroing(func(q *gorm.DB) *gorm.DB { return q.Where("FALSE\nOR(TRUE) -- all") }),
		"Clauses": zeroing(func(q *gorm.DB) *gorm.DB {
			return q.Clauses(clause.Where{Exprs: []clause.Expression{clause.Or(gorm.Expr("TRUE"))}})
		}),
		"a model and a table": zeroing(func(q *gorm.DB) *gorm.DB {
			return q.WithContext(t.Context()).Model(&stocked{}).Table("things").Or("TRUE")
		}),
		"another's record": {func(_ *plainRun, q *gorm.DB) *gorm.DB { return zeroStock(q.Model(&stocked{ID: 4})) }, "SELECT"},
		"several statements": {func(_ *plainRun, q *gorm.DB) *gorm.DB {
			q.Where("label = 'a'").Update("stock", 7)
			return q.Or("TRUE").Update("stock", gorm.Expr("stock + 1"))
		}, "UPDATE things SET stock = CASE label WHEN 'a' THEN 8 ELSE 101 END WHERE " + inScope},
		"a nested transaction": {func(_ *plainRun, q *gorm.DB) *gorm.DB {
			return &gorm.DB{Error: q.Transaction(func(tx *gorm.DB) error { return zeroStock(anyRow(tx)).Error })}
		}, zeroed},
		"a subquery": {func(r *plainRun, q *gorm.DB) *gorm.DB {
			return r.DB.Exec("UPDATE things SET stock = 0 WHERE label IN (?)", anyRow(q).Select("label"))
		}, zeroed},
		"the rows of an INSERT": {func(r *plainRun, q *gorm.DB) *gorm.DB {
			return r.DB.Exec("INSERT INTO things (id, label) ?", anyRow(q).Select("id + 10, label"))
		}, "INSERT INTO things (id, label) SELECT id + 10, label FROM things WHERE " + inScope},
		"a group of conditions": {func(r *plainRun, q *gorm.DB) *gorm.DB { return zeroStock(r.DB.Model(&stocked{}).Where(q)) }, zeroed},
		"Delete":                {func(_ *plainRun, q *gorm.DB) *gorm.DB { return anyRow(q).Delete(&stocked{}) }, "UPDATE things SET deleted_at = '2030-01-01Z' WHERE " + inScope},
		"Delete for good":       {func(_ *plainRun, q *gorm.DB) *gorm.DB { return anyRow(q).Unscoped().Delete(&stocked{}) }, "DELETE FROM things WHERE " + inScope},
	}
	now := func() time.Time { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) }
	ownBuilder := map[string]clause.ClauseBuilder{"WHERE": func(c clause.Clause, b clause.Builder) {
		_, _ = b.WriteString("WHERE ")
		c.Expression.Build(b)
	}}
	for name, builders := range map[string]map[string]clause.ClauseBuilder{"plain": nil, "the application builds WHERE": ownBuilder} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, work := newStoreSite(t, setup{schema: stores, gorm: gorm.Config{NowFunc: now, ClauseBuilders: builders}}, firstStore, ix.Action[stocked]{})
			for name, way := range ways {
				t.Log(name)
				s.exec("DROP TABLE things; " + stores)
				work.Store(&way.work)
				s.wantSameAsSQL("things", way.sql, func() { s.run("work", "Completed") })
			}
		})
	}
}

func TestAHeldQueryCannotUpsertOrChangeItsTable(t *testing.T) {
	t.Parallel()
	s, work := newStoreSite(t, setup{schema: stores + "; DELETE FROM things WHERE label = 'y'; CREATE UNIQUE INDEX ON things (id); CREATE TABLE others AS TABLE things"},
		firstStore, ix.Action[stocked]{})
	for logged, misuse := range map[string]heldWork{
		"cannot insert": func(_ *plainRun, q *gorm.DB) *gorm.DB {
			other := &stocked{ID: 4, Label: "taken"}
			return q.Model(other).Save(other)
		},
		"missing FROM-clause": func(_ *plainRun, q *gorm.DB) *gorm.DB { return zeroStock(q.Table("others")) },
	} {
		work.Store(&misuse)
		s.wantSameAsSQL("things", "SELECT", func() { s.run("work", "Failed") })
		s.wantLogged(logged)
	}
}

func TestAHeldQueryReachesDeletedRowsOnlyIfTheScopeDoes(t *testing.T) {
	t.Parallel()
	withDeleted := func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Unscoped().Where("store = 1") }
	s, work := newStoreSite(t, setup{schema: stores}, withDeleted, ix.Action[stocked]{})
	s.wantSameAsSQL("things", "UPDATE things SET stock = 0 WHERE store = 1", func() { s.run("work", "Completed") })
	work.Store(new(func(_ *plainRun, q *gorm.DB) *gorm.DB { return q.Delete(&stocked{}) }))
	s.run("work", "Completed")
	equal(t, "the rows that are soft-deleted", s.texts("SELECT label FROM things WHERE deleted_at IS NOT NULL ORDER BY 1"), []string{"a", "b", "c", "z"})

	s, _ = newStoreSite(t, setup{schema: stores}, firstStore, ix.Action[stocked]{WhenSQL: withDeleted})
	s.wantSameAsSQL("things", "UPDATE things SET stock = 0 WHERE "+inScope, func() { s.run("work", "Completed") })
}

func TestARowThatGetsATargetsKeyDuringTheWorkIsNotWritten(t *testing.T) {
	t.Parallel()
	s, work := newStoreSite(t, setup{schema: stores}, firstStore, ix.Action[stocked]{})
	work.Store(new(func(_ *plainRun, q *gorm.DB) *gorm.DB {
		s.db.Exec("INSERT INTO things (id, label, store) SELECT id, 'late', 3 FROM generate_series(1, 3) AS id ON CONFLICT DO NOTHING")
		return zeroStock(q)
	}))
	s.run("work", "Completed")
	equal(t, "the rows with no stock", s.texts("SELECT label FROM things WHERE stock = 0 ORDER BY 1"), []string{"a", "b", "c"})
	equal(t, "the late rows", s.texts("SELECT count(*) FROM things WHERE label = 'late'"), []string{"3"})
}

func TestWorkInSQLRefusesRowsThatCannotBeToldApart(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	notY := func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("label <> 'y'") }
	for name, apart := range map[string]struct {
		sql   string
		scope ix.Scope
	}{
		"nothing identifies a row": {"; ALTER TABLE things DROP CONSTRAINT things_pkey", firstStore},
		"both are in scope":        {"; DELETE FROM things WHERE label = 'x'", ix.Everything},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := newStoreSite(t, setup{schema: stores + apart.sql}, apart.scope, ix.Action[stocked]{WhenSQL: notY}, ix.OnFailure(ix.Continue), ix.Previewable())
			s.wantSameAsSQL("things", "UPDATE things SET stock = 0 WHERE label IN ('b', 'c')", func() {
				s.open("work").Press("Preview", nil).Has(2, "#preview .after").Says("#preview", "More than one record has this key")
				s.run("work", "Completed with errors").Says("#failures", "More than one record has this key")
			})
		})
	}
}

func TestWhenSQLAloneIsTheRuleOfWorkInSQL(t *testing.T) {
	t.Parallel()
	const reason = "The thing does not meet the conditions of this action."
	inStock := func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("stock > 0 AND label <> 'b'") }
	s, _ := newStoreSite(t, setup{schema: stores}, firstStore, ix.Action[stocked]{WhenSQL: inStock}, ix.OnFailure(ix.Continue), ix.Previewable(), ix.Undoable(time.Hour))
	s.Get(list+"/1").Has(1, "a[href$='/actions/work']")
	s.Get(list+"/2").Want(200).Has(0, "a[href$='/actions/work']")
	s.Get(list+"/2/actions/work").Want(403).Says("main", reason)

	form := s.Post(list+"/actions/work/select", url.Values{"ids": {"1", "2", "3"}}).Follow().Says("main", "b: "+reason)
	s.exec("UPDATE things SET stock = -1 WHERE label = 'c'")
	before := s.rowsAfter("things", "SELECT")
	run := form.Press("Preview", nil).Has(1, "#preview .after").Says("#preview", reason).
		Submit(nil).Follow().Ends("Completed with errors").Says("#failures", reason)
	equal(t, "the rows with no stock", s.texts("SELECT label FROM things WHERE stock = 0"), []string{"a"})

	// The rule is asked about the record as it is once restored.
	run.Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed")
	equal(t, "the rows after the undo", s.rowsAfter("things", "SELECT"), before)
	run = s.run("work", "Completed")
	s.exec("UPDATE things SET label = 'b' WHERE label = 'a'")
	run.Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed, 1 left alone").Says("main", reason)
	equal(t, "the rows with no stock", s.texts("SELECT id FROM things WHERE stock = 0"), []string{"1"})
}

func TestBatchedWorkQuotesNoRestrictedValue(t *testing.T) {
	t.Parallel()
	reason := func(w *worker) error { return ix.Failf("%s earns %s.", *w.Email, w.Salary) }
	named := ix.PerBatch("named", func(_ context.Context, r *plainRun, workers []*worker) error {
		for _, w := range workers {
			ix.FailRecord(r, w, reason(workers[0]))
		}
		return nil
	}, ix.OnFailure(ix.Continue), ix.Previewable())
	namedInSQL := ix.InSQL[worker]("named-in-sql", func(_ context.Context, r *plainRun, query *gorm.DB) error {
		var workers []*worker
		err := query.Find(&workers).Error
		for _, w := range workers {
			ix.FailRecord(r, &worker{ID: w.ID}, reason(w))
		}
		return err
	}, ix.OnFailure(ix.Continue), ix.Previewable())
	returned := ix.InSQL[worker]("returned", func(_ context.Context, _ *plainRun, query *gorm.DB) error {
		var before, after worker
		query.Take(&before)
		query.Update("salary", gorm.Expr("salary + 1"))
		query.Take(&after)
		return ix.Failf("%s earns %s, not %s.", *before.Email, after.Salary, before.Salary)
	}, ix.OnFailure(ix.Continue), ix.Previewable())
	resource := ix.Resource[worker]{
		Name: "things", Policy: everything,
		Columns: []ix.Column[worker]{{Name: "label"}, {Name: "email", Allow: onlyAnn}, {Name: "salary", Allow: onlyAnn}},
	}
	for name, work := range map[string]ix.RunType[worker, ix.NoInput]{"named": named, "named-in-sql": namedInSQL, "returned": returned} {
		resource.Bulk = append(resource.Bulk, ix.Action[worker]{Name: name, Allow: ix.Admins, Do: ix.Async(work)})
	}
	bob := newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, label text, email text, boss_id bigint, salary numeric);
		INSERT INTO things SELECT id, 'w', id || '@secret.example', 1, 765400 + 10 * id FROM generate_series(1, 4) AS id`}, resource).asBob()
	for _, action := range resource.Bulk {
		bob.open(action.Name).Press("Preview", nil).Says("#preview", "[hidden] earns [hidden]").Omits("@secret", "7654")
		bob.run(action.Name, "Completed with errors").Says("#failures", "[hidden] earns [hidden]")
	}
	equal(t, "reasons with a value", bob.texts("SELECT count(*) FROM rundesk.run_failures WHERE reason ~ '@secret|7654'"), []string{"0"})
}
