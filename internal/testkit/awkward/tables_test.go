package awkward_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// thing is a model with a key of any type.
type thing[K any] struct {
	ID    K `gorm:"primaryKey"`
	Label string
	Stock int
}

func (thing[K]) TableName() string { return "things" }

type plain = thing[int64]

const (
	columns = "label text NOT NULL, stock integer NOT NULL DEFAULT 100"
	abc     = "; INSERT INTO things (id, label) VALUES (1, 'a'), (2, 'b'), (3, 'c')"
)

// things is the plain table, with more columns if any are given.
func things(more ...string) string {
	return "CREATE TABLE things (id bigint PRIMARY KEY, " + strings.Join(append([]string{columns}, more...), ", ") + ")" + abc
}

func keyed(keyType, a, b, c string) setup {
	return setup{schema: "CREATE TABLE things (id " + keyType + " PRIMARY KEY, " + columns + ");" +
		"INSERT INTO things (id, label) VALUES ('" + a + "', 'a'), ('" + b + "', 'b'), ('" + c + "', 'c')"}
}

func TestKeys(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const one, two, three = "00000000-0000-0000-0000-000000000000", "0f000000-0000-0000-0000-000000000002", "ff000000-0000-0000-0000-000000000003"
	t.Run("zero", func(t *testing.T) { testTable(t, table[plain]{setup: keyed("bigint", "0", "-1", "1")}) })
	t.Run("padded", func(t *testing.T) {
		testTable(t, table[thing[string]]{setup: keyed("char(8)", "AB", "A B", "ABCDEFGH")})
	})
	t.Run("UUID in text", func(t *testing.T) { testTable(t, table[thing[uuid.UUID]]{setup: keyed("text", one, two, three)}) })
	t.Run("string in UUID", func(t *testing.T) { testTable(t, table[thing[string]]{setup: keyed("uuid", one, two, three)}) })
	t.Run("string in integer", func(t *testing.T) { testTable(t, table[thing[string]]{setup: keyed("integer", "9", "10", "11")}) })
	t.Run("numeric", func(t *testing.T) { testTable(t, table[plain]{setup: keyed("numeric(12)", "9", "10", "11")}) })
	t.Run("domain", func(t *testing.T) {
		padded := keyed("code", "a", "b", "c")
		padded.schema = "CREATE DOMAIN code AS char(4) CHECK (VALUE <> '');" + padded.schema
		testTable(t, table[thing[string]]{setup: padded})
	})
}

// Each store has the shelves 1 to 3. The other stores' come first and last on disk.
const shelves = `CREATE TABLE things (store_id integer, id bigint, ` + columns + `, PRIMARY KEY (store_id, id));
	INSERT INTO things VALUES (2, 1, 'x1', 1), (2, 2, 'x2', 2), (1, 1, 'a', 100), (1, 2, 'b', 100), (1, 3, 'c', 100), (3, 1, 'y1', 3), (3, 3, 'y3', 4)`

func TestAKeyThatIsPartOfTheTables(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const warning = "r.DB.Model(x)"
	t.Run("scope by column", func(t *testing.T) {
		testTable(t, table[plain]{setup: setup{schema: shelves}, warning: warning, scope: func(db *gorm.DB) *gorm.DB { return db.Where("store_id = 1") }})
	})
	t.Run("scope by join", func(t *testing.T) {
		testTable(t, table[plain]{setup: setup{schema: shelves + "; CREATE TABLE mine AS SELECT 1 AS store"}, warning: warning,
			scope: func(db *gorm.DB) *gorm.DB { return db.Joins("JOIN mine ON store = store_id") }})
	})
	t.Run("a unique index in place of a key", func(t *testing.T) {
		testTable(t, table[plain]{setup: setup{schema: shelves + "; ALTER TABLE things DROP CONSTRAINT things_pkey, ADD UNIQUE (store_id, id)"}, warning: warning,
			scope: func(db *gorm.DB) *gorm.DB { return db.Where("store_id = 1") }})
	})
}

func TestRelationsThatAreNotPlainTables(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	t.Run("inherits", func(t *testing.T) {
		testTable(t, table[plain]{warning: "No unique index", setup: setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, ` + columns + `);
			CREATE TABLE more_things (extra text) INHERITS (things);
			INSERT INTO things VALUES (1, 'a'); INSERT INTO more_things VALUES (2, 'b'), (3, 'c')`}})
	})
	t.Run("partitioned", func(t *testing.T) {
		testTable(t, table[plain]{warning: "(id, stock)", setup: setup{schema: `CREATE TABLE things (id bigint, ` + columns + `, PRIMARY KEY (id, stock)) PARTITION BY RANGE (stock);
			CREATE TABLE few PARTITION OF things FOR VALUES FROM (0) TO (132); CREATE TABLE many PARTITION OF things DEFAULT` + abc}})
	})
	t.Run("view", func(t *testing.T) {
		testTable(t, table[plain]{stored: "beneath", warning: "No unique index", setup: setup{schema: things() +
			"; INSERT INTO things VALUES (4, 'x'); ALTER TABLE things RENAME TO beneath; CREATE VIEW things AS SELECT * FROM beneath WHERE id < 4"}})
	})
	t.Run("another schema, and quoted names", func(t *testing.T) {
		testTable(t, table[quoted]{stored: `"Back Office"."order"`, setup: setup{schema: `CREATE SCHEMA "Back Office";
			CREATE TABLE "Back Office"."order" ("Key" bigint PRIMARY KEY, ` + columns + `); INSERT INTO "Back Office"."order" VALUES (1, 'a'), (2, 'b'), (3, 'c')`}})
	})
}

type quoted struct {
	Key   int64 `gorm:"primaryKey;column:Key"`
	Label string
	Stock int
}

func (quoted) TableName() string { return "Back Office.order" }

type unmigrated struct {
	ID     int64
	Label  string
	Stock  int `gorm:"-:migration"`
	Absent int `gorm:"->;-:migration"`
}

func (unmigrated) TableName() string { return "things" }

func TestAColumnThatGormDoesNotMigrate(t *testing.T) {
	slowtest.Skip(t)
	testTable(t, table[unmigrated]{setup: setup{schema: things()}})
}

type Maker struct {
	ID   int64
	Name string
}

type Sale struct{ ID, ThingID, Amount int64 }

type enriched struct {
	ID      int64
	Label   string
	Stock   int
	Total   int64 `gorm:"->;-:migration"`
	MakerID int64
	Maker   Maker
	Sales   []Sale `gorm:"foreignKey:ThingID"`
}

func (enriched) TableName() string { return "things" }

var withSales = setup{schema: things("maker_id bigint DEFAULT 1") + `; CREATE TABLE makers AS SELECT 1::bigint AS id, 'Acme' AS name;
	CREATE TABLE sales (id bigint, thing_id bigint, amount bigint); INSERT INTO sales VALUES (1, 1, 700), (2, 1, 77), (3, 2, 5)`}

func TestScopesThatAddToARecord(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	total := []ix.Column[enriched]{{Name: "total", Sort: true}}
	maker := []ix.Column[enriched]{{Name: "maker", Text: func(e *enriched) string { return e.Maker.Name }}}
	for name, awkward := range map[string]table[enriched]{
		"a subquery": {columns: total, shows: []string{"777"}, scope: func(db *gorm.DB) *gorm.DB {
			return db.Select("things.*, (SELECT sum(amount) FROM sales WHERE thing_id = things.id AND amount > ?) AS total", 0).Where("TRUE")
		}},
		"a join and a group": {columns: total, shows: []string{"777"}, scope: func(db *gorm.DB) *gorm.DB {
			return db.Scopes(func(db *gorm.DB) *gorm.DB { return db.Select("things.*", "sum(amount) total") }).
				Joins("LEFT JOIN sales ON thing_id = things.id").Group("things.id")
		}},
		"a field's name, and an order": {columns: total, shows: []string{"7"}, scope: func(db *gorm.DB) *gorm.DB {
			return db.Select(`id, COALESCE(label, '') AS label, things.stock stock, maker_id, 7 AS "Total"`).Where("TRUE").Order(`"Total"`)
		}},
		"Preload": {columns: maker, shows: []string{"Acme"}, scope: func(db *gorm.DB) *gorm.DB {
			return db.Preload("Maker").Preload("Sales", "amount > ?", 10).Where("TRUE")
		}},
		"Joins with Preload": {columns: maker, shows: []string{"Acme"}, scope: func(db *gorm.DB) *gorm.DB {
			return db.Select("things.*").Joins("Maker").Preload("Maker").Where(`"Maker".name = 'Acme'`)
		}},
	} {
		awkward.setup = withSales
		t.Run(name, func(t *testing.T) { testTable(t, awkward) })
	}
}

type timed struct {
	ID    int64
	Label string
	Stock int
	Due   time.Time
	Sent  time.Time
	Ratio float64
	Grace string
}

func (timed) TableName() string { return "things" }

func TestSettingsOfTheHostAndTheDatabase(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	schema := things("due timestamp DEFAULT '2026-03-04 05:06:07'", "sent timestamptz DEFAULT '2026-03-04 05:06:07.5Z'",
		"ratio float8 DEFAULT 0.30000000000000004", "grace interval DEFAULT '-1 day -02:00'")
	for name, from := range map[string]setup{
		"a zone in the DSN": {dsn: "TimeZone=Asia/Shanghai"},
		"inexact text": {settings: []string{
			"extra_float_digits = 0", "DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kolkata'", "IntervalStyle = sql_standard",
		}},
		"strict limits":  {settings: []string{"default_transaction_isolation = serializable", "lock_timeout = '2s'", "statement_timeout = '20s'"}},
		"GORM's options": {gorm: gorm.Config{PrepareStmt: true, TranslateError: true}},
	} {
		from.schema = schema
		awkward := table[timed]{
			setup: from, columns: []ix.Column[timed]{{Name: "due", Sort: true}, {Name: "ratio", Sort: true}},
			change: func(r *timed) {
				r.Due, r.Sent, r.Ratio, r.Grace = r.Due.Add(time.Hour), r.Sent.Add(time.Hour), r.Ratio*3, "3 days"
			},
			changeSQL: "due = due + '1 hour', sent = sent + '1 hour', ratio = ratio * 3, grace = '3 days'",
		}
		if from.dsn != "" {
			awkward.shows = []string{"21:06"} // In UTC, which is the reader's.
		}
		t.Run(name, func(t *testing.T) { testTable(t, awkward) })
	}
}

// sealed keeps its secret encoded.
type sealed struct {
	ID     int64
	Label  string
	Stock  int
	Secret string
}

func (sealed) TableName() string { return "things" }

func (s *sealed) AfterFind(*gorm.DB) error {
	s.Secret = strings.TrimPrefix(s.Secret, "sealed:")
	return nil
}

func (s *sealed) BeforeSave(*gorm.DB) error {
	s.Secret = "sealed:" + s.Secret
	return nil
}

func TestAModelWhoseHooksEncodeAnotherColumn(t *testing.T) {
	slowtest.Skip(t)
	testTable(t, table[sealed]{setup: setup{schema: things("secret text DEFAULT 'sealed:word'")}, warning: "AfterFind"})
}
