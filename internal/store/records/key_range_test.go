package records_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type ticket struct{ ID int64 }

func TestManyKeysReachTheirRowsAndNoneInBetween(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.URL(t))
	random := rand.New(rand.NewPCG(1, 2))
	// keysFor returns more, and then about that many in ten of the numbers from -300 to 699, in no order.
	keysFor := func(inTen int, more ...int64) (keys []string) {
		for _, n := range random.Perm(1000) {
			if random.IntN(10) < inTen {
				more = append(more, int64(n-300))
			}
		}
		for _, n := range more {
			keys = append(keys, strconv.FormatInt(n, 10))
		}
		return keys
	}
	for _, column := range []string{"smallint", "bigint", "numeric"} {
		exec(t, db, "DROP TABLE IF EXISTS tickets; CREATE TABLE tickets (id "+column+" PRIMARY KEY); INSERT INTO tickets SELECT generate_series(-400, 800) UNION VALUES (-5000), (5000), (5001), (5002)")
		if column == "numeric" {
			exec(t, db, "INSERT INTO tickets VALUES (0.5)")
		}
		table := tableOf[ticket](t)
		must(table.Inspect(db))(t)
		for name, c := range map[string]struct {
			keys   []string
			absent int
			dense  bool
		}{
			"consecutive": {keysFor(10), 0, true},
			"with gaps":   {keysFor(7), 0, true},
			"sparse":      {keysFor(3), 0, false},
			"extremes":    {keysFor(10, math.MinInt64, math.MaxInt64), 2, true},
			"stragglers":  {keysFor(7, 9_000, -5_000, 5_000, 5_002), 1, true},
		} {
			query := table.All(db).Where(table.KeyIn(c.keys)).DB().Select("id::text")
			var found []string
			if err := query.Session(&gorm.Session{}).Scan(&found).Error; err != nil {
				t.Fatal(err)
			}
			if want := slices.Sorted(slices.Values(c.keys[c.absent:])); !slices.Equal(slices.Sorted(slices.Values(found)), want) {
				t.Errorf("%s, %s: %d keys reach %d rows", column, name, len(want), len(found))
			}
			sql := query.Session(&gorm.Session{DryRun: true}).Find(&found).Statement.SQL.String()
			if got, want := strings.Contains(sql, "BETWEEN"), c.dense && column != "numeric"; got != want {
				t.Errorf("%s, %s: the query is %s", column, name, sql)
			}
		}
	}
}

func TestKeysWithGapsAndStragglersReachIntoAViewThatGroups(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.URL(t))
	exec(t, db, `CREATE TABLE replies AS SELECT generate_series(1, 50000)::bigint AS id; CREATE INDEX ON replies (id); ANALYZE replies;
		CREATE VIEW tickets AS SELECT id, count(*) FROM replies GROUP BY id`)
	keys := []string{"40000"}
	for n := range 300 {
		keys = append(keys, strconv.Itoa(n+n/100))
	}
	table := tableOf[ticket](t)
	must(table.Inspect(db))(t)
	var plan []string
	if err := db.Raw("EXPLAIN ?", table.All(db).Where(table.KeyIn(keys)).DB()).Scan(&plan).Error; err != nil {
		t.Fatal(err)
	}
	if text := strings.Join(plan, "\n"); !strings.Contains(text, "Index Cond: ((id >= ") {
		t.Errorf("the whole view is worked out:\n%s", text)
	}
}
