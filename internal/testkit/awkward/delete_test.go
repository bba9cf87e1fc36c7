package awkward_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// purge is the delete in the background, under a name that leaves room for the inline one.
func purge[T any](options ...ix.Option) ix.Action[T] {
	action := ix.BulkDelete[T](ix.Admins, options...)
	action.Name = "purge"
	return action
}

// deletable has both deletes.
func deletable[T any](scope string, options ...ix.Option) ix.Resource[T] {
	return ix.Resource[T]{
		Name: "things", Noun: "thing", Nouns: "things",
		Policy: ix.Policy{Name: "some", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where(scope) }},
		Record: []ix.Action[T]{ix.Delete[T](ix.Admins)}, Bulk: []ix.Action[T]{ix.Delete[T](ix.Admins), purge[T](options...)},
	}
}

type node struct{ ID int64 }

func (node) TableName() string { return "things" }

// tree makes size rows in a binary tree, whose keys are in no order of depth.
func tree(rule string, size int) string {
	return fmt.Sprintf(`CREATE TABLE things (id bigint PRIMARY KEY, parent_id bigint REFERENCES things ON DELETE %s); CREATE INDEX ON things (parent_id);
		INSERT INTO things SELECT n * 7919 %% 10007, nullif(n / 2, 0) * 7919 %% 10007 FROM generate_series(1, %d) AS n`, rule, size)
}

// wantCounts checks the latest run's total, succeeded, failed and missing.
func (s *site) wantCounts(want string) {
	s.t.Helper()
	equal(s.t, "the counts", s.texts("SELECT concat_ws(' ', total, succeeded, failed, missing) FROM rundesk.runs ORDER BY created_at DESC LIMIT 1"), []string{want})
}

func TestATreeIsDeletedWhole(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for _, rule := range []string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "NO ACTION DEFERRABLE INITIALLY DEFERRED"} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, setup{schema: tree(rule, 2500)}, deletable[node]("TRUE"))
			s.open("purge").Has(0, "#cascade").Press("Preview", nil).Has(20, "#preview tbody tr").Omits("refer to", "out of reach").
				Submit(nil).Follow().Ends("Completed")
			s.wantCounts("2500 2500 0 0")
			s.exec("DROP TABLE things;" + tree(rule, 60))
			s.open("delete").Has(0, "#cascade").Submit(nil).Want(303)
			s.wantCounts("60 60 0 0")
			equal(t, "the rows left", s.texts("SELECT id FROM things"), nil)
		})
	}
}

type coordinates struct {
	Zone string `gorm:"primaryKey"`
	No   int    `gorm:"primaryKey;autoIncrement:false"`
}

func (coordinates) TableName() string { return "things" }

func TestChildrenGoFirstHoweverTheyRefer(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for name, c := range map[string]struct {
		schema   string
		resource ix.Registration
		counts   string
	}{
		"a long chain, with a root that is its own parent and a key of 0": {
			`CREATE TABLE things (id bigint PRIMARY KEY, parent_id bigint NOT NULL REFERENCES things); CREATE INDEX ON things (parent_id);
			INSERT INTO things SELECT n, greatest(n - 1, 0) FROM generate_series(0, 4999) AS n`, deletable[node]("TRUE"), "5000 5000 0 0"},
		"through rows that are not selected": {
			`CREATE TABLE things (id bigint PRIMARY KEY, parent_id bigint REFERENCES things ON DELETE CASCADE);
			INSERT INTO things SELECT n, nullif(n - 1, 0) FROM generate_series(1, 99) AS n`, deletable[node]("id % 2 = 1"), "50 50 0 0"},
		"by two keys": {
			`CREATE TABLE things (id bigint PRIMARY KEY, boss bigint REFERENCES things, "mentor?" bigint REFERENCES things ON DELETE CASCADE);
			INSERT INTO things SELECT n, nullif(n / 3, 0), nullif(n - 1, 0) FROM generate_series(1, 200) AS n`, deletable[node]("TRUE"), "200 200 0 0"},
		"through another table": {
			`CREATE TABLE things (id bigint PRIMARY KEY, team bigint); CREATE TABLE teams (id bigint PRIMARY KEY, owner bigint REFERENCES things ON DELETE CASCADE);
			INSERT INTO things SELECT n, nullif(n - 1, 0) FROM generate_series(1, 50) AS n; INSERT INTO teams SELECT id, id FROM things;
			ALTER TABLE things ADD FOREIGN KEY (team) REFERENCES teams ON DELETE CASCADE`, deletable[node]("TRUE"), "50 50 0 0"},
		"by a key of two columns, across partitions and collations": {
			`CREATE TABLE things (zone text COLLATE "C", no int, up_zone text COLLATE "POSIX", up_no int, PRIMARY KEY (zone, no)) PARTITION BY LIST (zone);
			CREATE TABLE odd PARTITION OF things FOR VALUES IN ('a,b'); CREATE TABLE even PARTITION OF things DEFAULT;
			INSERT INTO things SELECT (ARRAY['c', 'a,b'])[n % 2 + 1], n, (ARRAY['a,b', 'c'])[n % 2 + 1], nullif(n - 1, -1) FROM generate_series(0, 79) AS n;
			ALTER TABLE things ADD FOREIGN KEY (up_zone, up_no) REFERENCES things ON DELETE RESTRICT`, deletable[coordinates]("TRUE"), "80 80 0 0"},
		"where another store has the same keys": {
			`CREATE TABLE things (store int, id bigint, parent_id bigint, PRIMARY KEY (store, id), FOREIGN KEY (store, parent_id) REFERENCES things);
			INSERT INTO things SELECT 1, n, nullif(n - 1, 0) FROM generate_series(1, 30) AS n;
			INSERT INTO things SELECT 2, n, nullif(n + 1, 31) FROM generate_series(1, 30) AS n`, deletable[node]("store = 1"), "30 30 0 0"},
		"all or nothing": {tree("RESTRICT", 1500), deletable[node]("TRUE", ix.OnFailure(ix.Transactional)), "1500 1500 0 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, setup{schema: c.schema}, c.resource)
			statement := "DELETE FROM things"
			if strings.Contains(name, "store") {
				statement += " WHERE store = 1"
			}
			s.wantSameAsSQL("things", statement, func() { s.run("purge", "Completed") })
			s.wantCounts(c.counts)
		})
	}
}

func TestWhatIsHeldBackIsListedInHistoryAndCanBeRetried(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	// The row that is pinned, number 2,048 in the tree, holds back the eleven above it.
	s := newSite(t, setup{schema: tree("NO ACTION", 3500) + `; CREATE TABLE pins (thing_id bigint REFERENCES things); INSERT INTO pins VALUES (2048 * 7919 % 10007)`},
		deletable[node]("TRUE"))
	run := s.open("purge").Says("#cascade", "There is 1 row of “pins” in the way").Submit(nil).Follow().Ends("Completed with errors").
		Says("#failures", "Records in the table “pins” refer to", "Records in the table “things” refer to")
	s.wantCounts("3500 3488 12 0")
	for _, key := range s.texts("SELECT id FROM things") {
		s.Get(list+"/"+key).Want(200).Says("main", "Purge 3,500 things")
	}
	s.exec("DELETE FROM pins")
	run.Press("Retry what did not succeed", nil).Follow().Ends("Completed")
	s.wantCounts("12 12 0 0")
}

func TestARingEndsWithEveryTargetAccountedFor(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, spouse bigint REFERENCES things ON DELETE CASCADE);
		INSERT INTO things VALUES (1, 2), (2, 1), (3, 1)`}, deletable[node]("TRUE"))
	s.Get(list+"/1").Click("Delete").Says("#cascade", "Also deletes 2 things.")
	s.wantSameAsSQL("things", "DELETE FROM things", func() { s.open("delete").Has(0, "#cascade").Submit(nil).Want(303) })
	s.wantCounts("3 3 0 0")
}

// guarded refuses to go before its children or if it is number 7, and notes that it has gone.
type guarded struct{ ID int64 }

func (guarded) TableName() string { return "things" }

func (g *guarded) BeforeDelete(tx *gorm.DB) error {
	var children int64
	if err := tx.Table("things").Where("parent_id = ?", g.ID).Count(&children).Error; err != nil {
		return err
	}
	if children > 0 || g.ID == 7 {
		return ix.Failf("It is guarded.")
	}
	return nil
}

func (g *guarded) AfterDelete(tx *gorm.DB) error {
	return tx.Exec("INSERT INTO gone VALUES (?)", g.ID).Error
}

func TestADeleteInTheBackgroundRunsHooksOnceForEachRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, parent_id bigint REFERENCES things ON DELETE CASCADE); CREATE TABLE gone (id bigint);
		INSERT INTO things SELECT n, nullif(n - 1, 0) FROM generate_series(1, 40) AS n`}, deletable[guarded]("TRUE"))
	s.run("purge", "Completed with errors").Says("#failures", "It is guarded.")
	s.wantCounts("40 33 7 0")
	equal(t, "the hooks' rows", s.texts("SELECT concat_ws(' ', count(*), count(DISTINCT id), min(id)) FROM gone"), []string{"33 33 8"})
}

type binned struct {
	ID        int64
	DeletedAt gorm.DeletedAt
}

func (binned) TableName() string { return "things" }

func TestASoftDeleteWarnsOfNothingAndCascadesToNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, deleted_at timestamptz); INSERT INTO things SELECT generate_series(1, 50);
		CREATE TABLE parts (thing_id bigint REFERENCES things ON DELETE CASCADE); INSERT INTO parts SELECT id FROM things`}, deletable[binned]("id > 10"))
	s.open("purge").Has(0, "#cascade").Press("Preview", nil).Has(20, "#preview tbody tr").Submit(nil).Follow().Ends("Completed")
	equal(t, "the rows, those marked and their parts", s.texts("SELECT concat_ws(' ', count(*), count(deleted_at), (SELECT count(*) FROM parts)) FROM things"), []string{"50 40 50"})
}

type part struct{ ID int64 }

const withDependents = `CREATE TABLE things (id bigint PRIMARY KEY); INSERT INTO things VALUES (1), (2), (3), (4);
	CREATE TABLE parts (id bigint PRIMARY KEY, thing_id bigint REFERENCES things ON DELETE CASCADE); INSERT INTO parts VALUES (1, 1), (2, 1), (3, 2), (4, 4);
	CREATE TABLE screws (part_id bigint REFERENCES parts ON DELETE CASCADE); INSERT INTO screws VALUES (1), (1), (2), (4);
	CREATE TABLE reviews (best_thing_id bigint REFERENCES things ON DELETE SET NULL); INSERT INTO reviews VALUES (1), (2), (2);
	CREATE TABLE invoices (part_id bigint REFERENCES parts ON DELETE RESTRICT); INSERT INTO invoices VALUES (3), (3)`

func TestTheFormsOfBothDeletesSayWhatElseWillGo(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: withDependents}, deletable[node]("id < 4"), ix.Resource[part]{Name: "parts", Policy: everything})
	equal(t, "the warning", s.Get(list+"/1").Click("Delete").Find("#cascade p").Text(), "Also deletes 2 parts and 3 rows of “screws”.Clears the best thing of 1 row of “reviews”.")
	s.Get(list+"/3").Click("Delete").Has(0, "#cascade")
	for _, action := range []string{"delete", "purge"} {
		s.open(action).Has(3, "#cascade p").Says("#cascade", "Also deletes 3 parts and 3 rows of “screws”.", "Clears the best thing of 3 rows of “reviews”.",
			"There are 2 rows of “invoices” in the way: what they refer to cannot be deleted.")
	}
	s.open("purge").Press("Preview", nil).Has(3, "#cascade p").Says("#preview", "“invoices” refer to").Submit(nil).Follow().Ends("Completed with errors")
	equal(t, "the things left", s.texts("SELECT id FROM things ORDER BY id"), []string{"2", "4"})
}

func TestAnApproverAndAScriptAreToldWhatElseWillGo(t *testing.T) {
	t.Parallel()
	resource := deletable[node]("id < 4")
	for _, action := range []*ix.Action[node]{&resource.Record[0], &resource.Bulk[1]} {
		action.Approval = &ix.Approval{Approvers: ix.Admins}
	}
	ann := newSite(t, setup{schema: withDependents}, resource, ix.Resource[part]{Name: "parts", Policy: everything})
	bob := ann.asBob()
	bob.Get(ann.Get(list+"/1").Click("Delete").Submit(url.Values{}).Location()).Says("#cascade", "Also deletes 2 parts and 3 rows of “screws”.")
	request := ann.open("purge").Submit(nil).Location()
	bob.Get(request).Says("#cascade", "Also deletes 3 parts", "2 rows of “invoices” in the way")

	store := accounts.Store{DB: ann.db}
	actor, err := store.ActorByEmail(t.Context(), "bob@example.com", "")
	must(t, err)
	token, err := store.CreateToken(t.Context(), actor, "tests", nil)
	must(t, err)
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	type previewed struct{ Cascade json.RawMessage }
	var call struct{ Preview previewed }
	var approval previewed
	must(t, json.Unmarshal(bob.Do("POST", "/v1/actions/call", header, strings.NewReader(`{"action": "things.purge", "targets": {"filter": {}}, "preview": true}`)).Want(200).Body, &call))
	must(t, json.Unmarshal(bob.Do("GET", "/v1/approvals/"+request[strings.LastIndex(request, "/")+1:]+"/preview", header, nil).Want(200).Body, &approval))
	const want = `[{"effect":"blocks","table":"invoices","rows":2,"exact":true},{"effect":"deletes","table":"parts","resource":"parts","rows":3,"exact":true},` +
		`{"effect":"clears","table":"reviews","rows":3,"exact":true},{"effect":"deletes","table":"screws","rows":3,"exact":true}]`
	for _, got := range []previewed{call.Preview, approval} {
		equal(t, "the cascade", strings.Join(strings.Fields(string(got.Cascade)), ""), want)
	}
}

func TestADeletedTreeComesBackWhole(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for _, rule := range []string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL"} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, setup{schema: tree(rule, 1500)}, deletable[node]("TRUE", ix.Undoable(time.Hour)))
			s.wantSameAsSQL("things", "SELECT", func() {
				run := s.run("purge", "Completed")
				s.wantCounts("1500 1500 0 0")
				run.Press("Undo…", nil).Follow().Has(0, "#cascade").Submit(nil).Follow().Ends("Completed")
				s.wantCounts("1500 1500 0 0")
			})
		})
	}
}

func TestBothDeletesShareANameAndEachResourceHasItsOwnRunType(t *testing.T) {
	t.Parallel()
	both := func(name string) ix.Resource[node] {
		return ix.Resource[node]{
			Name: name, Policy: ix.Policy{Name: name, Scope: ix.Everything},
			Record: []ix.Action[node]{ix.Delete[node](ix.Admins)}, Bulk: []ix.Action[node]{ix.BulkDelete[node](ix.Admins)},
		}
	}
	s := newSite(t, setup{schema: tree("CASCADE", 3)}, both("things"), both("others"))
	s.Get(list+"/7919").Click("Delete").Says("#cascade", "Also deletes 2 ").Submit(nil).Want(303)
	for _, resource := range []string{"things", "others"} {
		s.exec("INSERT INTO things VALUES (1)")
		s.Get("/desk/"+resource).Press("Delete", url.Values{"ids": {"1"}}).Follow().Submit(nil).Follow().Ends("Completed")
	}
	equal(t, "the run types", s.texts("SELECT run_type FROM rundesk.runs ORDER BY created_at"), []string{"", "delete.things", "delete.others"})
}
