package awkward_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

var everything = ix.Policy{Name: "all", Scope: ix.Everything}

func bulk[T any](work ix.RunType[T, ix.NoInput]) ix.Resource[T] {
	return ix.Resource[T]{Name: "things", Policy: everything, Bulk: []ix.Action[T]{{Name: "go", Allow: ix.Admins, Do: ix.Async(work)}}}
}

func editing[T any](change func(*T)) ix.RunType[T, ix.NoInput] {
	return ix.Edit("go", func(_ context.Context, _ *ix.EditRun[ix.NoInput], record *T) error {
		change(record)
		return nil
	}, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))
}

func TestRowsThatCannotBeToldApartAreRefused(t *testing.T) {
	t.Parallel()
	const refusal = "More than one record has this key"
	for name, c := range map[string]struct{ schema, scope string }{
		"both are in scope":    {shelves, "store_id <> 3"},
		"the table has no key": {shelves + "; ALTER TABLE things DROP CONSTRAINT things_pkey; DELETE FROM things WHERE store_id = 3", "store_id = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			resource := bulk(editing(func(p *plain) { p.Stock++ }))
			resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where(c.scope) }
			resource.Record = []ix.Action[plain]{ix.Update[plain, stocking](ix.Admins), ix.Delete[plain](ix.Admins)}
			s := newSite(t, setup{schema: c.schema}, resource)
			s.wantSameAsSQL("things", "UPDATE things SET stock = 101 WHERE label = 'c'", func() {
				s.open("go").Press("Preview", nil).Says("#preview", refusal).Submit(nil).Follow().Ends("Completed with errors").Says("#failures", refusal)
				s.Get(list+"/1").Click("Edit").Submit(url.Values{"stock": {"7"}}).Want(409).Says("[role=alert]", refusal)
				s.Get(list+"/2").Click("Delete").Submit(nil).Want(409).Says("[role=alert]", refusal)
			})
		})
	}
}

func TestAnUndoFindsTheRowThatWasEditedWhateverTheScopeHasBecome(t *testing.T) {
	t.Parallel()
	resource := bulk(editing(func(p *plain) { p.Stock = 1 }))
	resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("store_id IN (TABLE mine)") }
	s := newSite(t, setup{schema: shelves + "; CREATE TABLE mine AS SELECT 1"}, resource)
	run := s.run("go", "Completed")
	// Store 2's shelf 1 has the very value that the run gave to store 1's.
	s.exec("DELETE FROM mine; INSERT INTO mine VALUES (2)")
	s.wantSameAsSQL("things", "SELECT", func() { run.Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed, 3 left alone") })
}

func TestWorkThatWritesToTheNextRecordLosesNothingInAChildTable(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, ` + columns + `); CREATE TABLE children () INHERITS (things);
		CREATE TABLE grandchildren () INHERITS (children); INSERT INTO grandchildren SELECT n, n FROM generate_series(1, 100) AS n`},
		bulk(ix.PerRecord("go", func(_ context.Context, r *plainRun, p *plain) error {
			if err := r.DB.Model(p).Update("stock", p.Stock-1).Error; err != nil {
				return err
			}
			return r.DB.Exec("UPDATE things SET stock = stock + 1 WHERE id = ?", p.ID+1).Error
		})))
	s.run("go", "Completed")
	equal(t, "the sum", s.texts("SELECT sum(stock) FROM things"), []string{"9999"})
}

// packed keeps a field that has no column in one that has.
type packed struct {
	ID      int64
	Packing string
	Options map[string]string `gorm:"-"`
}

func (packed) TableName() string { return "things" }

func (p *packed) AfterFind(*gorm.DB) error { return json.Unmarshal([]byte(p.Packing), &p.Options) }

func (p *packed) BeforeUpdate(tx *gorm.DB) error {
	encoded, err := json.Marshal(p.Options)
	tx.Statement.SetColumn("packing", string(encoded))
	return err
}

// hooked tidies its label, encodes a note that has changed, and checks a stock of 7 in the database before it encodes its secret.
type hooked struct {
	ID                  int64
	Label, Note, Secret string
	Stock               int
}

func (hooked) TableName() string { return "things" }

func (h *hooked) AfterFind(*gorm.DB) error {
	h.Note, h.Secret = strings.TrimPrefix(h.Note, "sealed:"), strings.TrimPrefix(h.Secret, "sealed:")
	return nil
}

func (h *hooked) BeforeUpdate(tx *gorm.DB) error {
	var found int64
	if tx.Table("things").Count(&found); h.Stock == 7 && found == 0 {
		return errors.New("there are no things")
	}
	if h.Label, h.Secret = strings.ToLower(h.Label), "sealed:"+h.Secret; tx.Statement.Changed("Note") {
		tx.Statement.SetColumn("Note", "sealed:"+h.Note)
	}
	return nil
}

func TestHooksThatOnlyTidyOrValidateDoNotStopAnEdit(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	schema := setup{schema: things("secret text DEFAULT 'sealed:word'", "note text DEFAULT ''")}
	for statement, change := range map[string]func(*hooked){
		"UPDATE things SET label = 'UP'": func(h *hooked) { h.Label = "UP" },
		"UPDATE things SET stock = 7":    func(h *hooked) { h.Stock = 7 },
	} {
		s := newSite(t, schema, bulk(editing(change)))
		s.wantSameAsSQL("things", statement, func() { s.run("go", "Completed") })
	}
	s := newSite(t, schema, bulk(editing(func(h *hooked) { h.Stock, h.Secret = 7, "new" })))
	s.wantSameAsSQL("things", "SELECT", func() { s.run("go", "Completed with errors").Says("#failures", "hooks encode “Secret”") })
}

func TestAnEditOfWhatHooksEncodeIsRefused(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	schema := setup{schema: things("secret text DEFAULT ''", "packing text DEFAULT '{}'", "note text DEFAULT ''")}
	for field, resource := range map[string]ix.Registration{
		"Secret":  bulk(editing(func(s *sealed) { s.Secret = "new" })),
		"Note":    bulk(editing(func(h *hooked) { h.Note = "new" })),
		"Packing": bulk(editing(func(p *packed) { p.Options["gift"] = "yes" })),
	} {
		s, reason := newSite(t, schema, resource), "hooks encode “"+field+"”"
		s.wantSameAsSQL("things", "SELECT", func() {
			s.open("go").Press("Preview", nil).Says("#preview", reason).Submit(nil).Follow().Ends("Completed with errors").Says("#failures", reason)
		})
	}
}

func TestASelectThatCannotBeHonouredIsAnErrorThatSaysSo(t *testing.T) {
	t.Parallel()
	for selected, reason := range map[string]string{
		"things.*, stock * 2 AS stock":      `cannot replace the column \"stock\"`,
		"id, greatest(stock, 1) + 50 stock": `cannot replace the column \"stock\"`,
		"label, 7 AS total":                 `must have the column \"id\"`,
	} {
		s := newSite(t, withSales, ix.Resource[enriched]{Name: "things", Policy: ix.Policy{
			Name: "odd", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Select(selected).Where("TRUE") },
		}})
		if s.Get(list).Want(500); !strings.Contains(s.log.String(), reason) {
			t.Errorf("the log lacks %s", reason)
		}
	}
}

type dating struct {
	Due time.Time `form:"due,required"`
}

func TestTypedTimesAndFiltersMeetATimestampInTheHostsZone(t *testing.T) {
	t.Parallel()
	schema := things("due timestamp DEFAULT '2026-03-04 05:06'", "sent timestamptz", "ratio float8", "grace interval")
	s := newSite(t, setup{schema: schema, dsn: "TimeZone=Asia/Shanghai"}, ix.Resource[timed]{
		Name: "things", Policy: everything, Filters: []ix.Filter{{Name: "due", Range: true}}, Record: []ix.Action[timed]{ix.Update[timed, dating](ix.Admins)},
	})
	s.wantSameAsSQL("things", "UPDATE things SET due = '2026-03-04 20:00' WHERE id = 1", func() {
		s.Get(list + "/1").Click("Edit").Submit(url.Values{"due": {"2026-03-04T12:00"}}).Want(303)
	})
	s.Get(list+"?due.to=2026-03-03").Has(2, "tbody tr")
	s.Get(list+"?due.from=2026-03-04").Has(1, "tbody tr")
}

// coded has a key that its view works out.
type coded struct {
	Code  string `gorm:"primaryKey;->"`
	Label string
	Stock int
}

func (coded) TableName() string { return "coded" }

func TestAViewWithAComputedKeyTakesCreateAndUpdate(t *testing.T) {
	t.Parallel()
	resource := bulk(editing(func(c *coded) { c.Label += "!" }))
	resource.Record, resource.Resource = []ix.Action[coded]{ix.Update[coded, stockRow](ix.Admins)}, []ix.Action[ix.NoTarget]{ix.Create[coded, stockRow](ix.Admins)}
	s := newSite(t, setup{schema: "CREATE TABLE things (" + columns + "); CREATE VIEW coded AS SELECT upper(label) AS code, * FROM things"}, resource)
	s.wantSameAsSQL("things", "INSERT INTO things VALUES ('b', 2)", func() {
		s.Get(list).Click("Add thing").Submit(url.Values{"label": {"a"}, "stock": {"1"}}).Follow().Says("h1", "Thing A").
			Click("Edit").Submit(url.Values{"label": {"b"}, "stock": {"2"}}).Follow().Want(200).Says("#flash", "Thing B has been saved")
		s.run("go", "Completed with errors").Says("#failures", "cannot change a record's key")
	})
}

func TestAPartitionedTableIsCountedInFull(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE things (id bigint, ` + columns + `) PARTITION BY HASH (id);
		CREATE TABLE even PARTITION OF things FOR VALUES WITH (MODULUS 2, REMAINDER 0); CREATE TABLE odd PARTITION OF things FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO things SELECT n, n FROM generate_series(1, 16028) AS n; ANALYZE even`}, ix.Resource[plain]{Name: "things", Policy: everything})
	s.Get(list).Says("main", "16,028 things")
}

func TestAColumnThatChangesItsTypeCostsNoRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: things()}, bulk(editing(func(p *plain) { p.Stock++ })))
	for _, columnType := range []string{"bigint", "smallint", "integer"} {
		s.Get(list).Want(200)
		s.Get(list + "/1").Want(200)
		s.open("go").Press("Preview", nil).Want(200).Submit(nil).Follow().Ends("Completed")
		s.exec("ALTER TABLE things ALTER COLUMN stock TYPE " + columnType)
	}
}

func TestWorkOnRowsThatCannotBeLockedIsNamedAtTheStart(t *testing.T) {
	t.Parallel()
	for kind, reason := range map[string]string{"VIEW": "GROUP BY", "MATERIALIZED VIEW": "materialized view"} {
		s := newSite(t, setup{schema: things() + "; CREATE " + kind + " coded AS SELECT label AS code, label, sum(stock) AS stock FROM things GROUP BY label"},
			bulk(ix.PerRecord("go", func(context.Context, *plainRun, *coded) error { return nil })))
		if log := s.log.String(); !strings.Contains(log, "cannot lock the rows of coded") || !strings.Contains(log, reason) {
			t.Errorf("for a %s, the start logged %s", kind, log)
		}
		s.Get(list).Want(200).Has(3, "tbody tr")
	}
}

type moving struct {
	MakerID int64 `form:"maker_id,required"`
}

func TestAnAssociationInAScopeDoesNotUndoANewForeignKey(t *testing.T) {
	t.Parallel()
	resource := bulk(ix.PerRecord("go", func(_ context.Context, r *plainRun, e *enriched) error {
		return r.DB.Model(e).Update("maker_id", 2).Error
	}))
	resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Joins("Maker") }
	s := newSite(t, withSales, resource)
	s.wantSameAsSQL("things", "UPDATE things SET maker_id = 2", func() { s.run("go", "Completed") })

	resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Preload("Maker").Where("TRUE") }
	resource.Record = []ix.Action[enriched]{ix.Update[enriched, moving](ix.Admins)}
	s = newSite(t, withSales, resource)
	s.wantSameAsSQL("things", "UPDATE things SET maker_id = 2 WHERE id = 1", func() { s.Get(list + "/1").Click("Edit").Submit(url.Values{"maker_id": {"2"}}).Want(303) })
}

func TestALinkToAPaddedKeyShowsItsTitle(t *testing.T) {
	t.Parallel()
	from := keyed("char(8)", "AB", "CD", "EF")
	s := newSite(t, from, ix.Resource[thing[string]]{
		Name: "things", Policy: everything, Title: func(t *thing[string]) string { return "Named " + t.Label },
		Columns: []ix.Column[thing[string]]{{Name: "label"}, {Name: "id", Link: "things"}},
	})
	s.Get(list).Says("tbody", "Named a")
}

func TestIndexesThatAReindexLeftInvalidAreNamedAtTheStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: things() + `; CREATE INDEX river_job_kind_ccnew ON rundesk.river_job (kind);
		UPDATE pg_index SET indisvalid = FALSE WHERE indexrelid = 'rundesk.river_job_kind_ccnew'::regclass`}, ix.Resource[plain]{Name: "things", Policy: everything})
	if log := s.log.String(); !strings.Contains(log, "DROP INDEX CONCURRENTLY rundesk.river_job_kind_ccnew") {
		t.Errorf("the start logged %s", log)
	}
}

func TestAJoinedScopeReachesOnlyItsRowsWhereNothingTellsThemApart(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shelves + "; ALTER TABLE things DROP CONSTRAINT things_pkey; CREATE TABLE mine AS SELECT 1 AS store"}, ix.Resource[plain]{
		Name: "things", Columns: []ix.Column[plain]{{Name: "label"}},
		Policy: ix.Policy{Name: "mine", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Joins("JOIN mine ON store = store_id") }},
	})
	s.Get(list).Has(3, "tbody tr").Omits("x1", "x2", "y1", "y3")
	s.Get(list+"/1").Want(200).Omits("x1", "y1")
}

func TestAnUndoKeepsToItsRowWhenAnotherGetsItsKeyLater(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shelves + "; DELETE FROM things WHERE store_id <> 1"}, bulk(editing(func(p *plain) { p.Stock = 1 })))
	run := s.run("go", "Completed")
	s.exec("DELETE FROM things WHERE id = 2; INSERT INTO things VALUES (2, 1, 'x1', 5), (2, 2, 'x2', 1)")
	s.wantSameAsSQL("things", "UPDATE things SET stock = 100 WHERE store_id = 1", func() {
		run.Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed, 1 left alone")
	})
}

func TestAPreloadedRecordIsFreshForEachTarget(t *testing.T) {
	t.Parallel()
	resource := bulk(ix.PerRecord("go", func(_ context.Context, r *plainRun, e *enriched) error {
		return r.DB.Exec("UPDATE makers SET name = ?", e.Maker.Name+"!").Error
	}))
	resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Preload("Maker").Where("TRUE") }
	s := newSite(t, withSales, resource)
	s.wantSameAsSQL("makers", "UPDATE makers SET name = 'Acme!!!'", func() { s.run("go", "Completed") })
}
