package awkward_test

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// pair is a model with a key of two columns of any types.
type pair[A, B any] struct {
	A     A `gorm:"primaryKey;autoIncrement:false"`
	B     B `gorm:"primaryKey;autoIncrement:false"`
	Label string
	Stock int
}

func (pair[A, B]) TableName() string { return "things" }

// paired is a table whose key has two columns. keys are the SQL of those of a, b and c, and then of x, which is out of scope.
func paired(typeA, typeB string, keys ...string) setup {
	schema := "CREATE TABLE things (a " + typeA + ", b " + typeB + ", " + columns + ", PRIMARY KEY (a, b))"
	for i, key := range keys {
		schema += "; INSERT INTO things VALUES (" + key + ", '" + "abcx"[i:i+1] + "')"
	}
	return setup{schema: schema}
}

func (s setup) after(sql string) setup {
	s.schema = sql + "; " + s.schema
	return s
}

func onlyABC(db *gorm.DB) *gorm.DB { return db.Where(inScope) }

func testPair[A, B any](t *testing.T, name string, from setup) {
	t.Helper()
	t.Run(name, func(t *testing.T) { testTable(t, table[pair[A, B]]{setup: from, scope: onlyABC}) })
}

func TestKeysOfSeveralColumns(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const id = "'0f000000-0000-0000-0000-000000000002'"
	testPair[int, int16](t, "integers, with zeros", paired("bigint", "smallint", "1, 0", "0, 1", "10, -2", "1, 1"))
	testPair[string, string](t, "text with separators", paired("text", "varchar(20)", `'x~y', 'z'`, `'x', 'y~z'`, `'', E'%7E,"/?#\\\n é'`, `'x%7Ey', 'z'`))
	testPair[uuid.UUID, string](t, "a UUID and padded text", paired("uuid", "char(6)", id+", 'A'", id+", 'A B'", id+", '..'", id+", 'B'"))
	testPair[string, string](t, "an enum and a time of day",
		paired("weekday", "time", "'Mon~Fri', '09:00'", "'Mon~Fri', '09:00:00.25'", "'Sat', '00:00'", "'Sat', '09:00'").after("CREATE TYPE weekday AS ENUM ('Sat', 'Mon~Fri')"))
	testPair[string, string](t, "an address and a date in strings",
		paired("inet", "date", "'10.0.0.1', '2026-03-04'", "'10.0.0.0/8', '2026-03-04'", "'::1', '0987-12-31'", "'10.0.0.1', '2026-04-03'"))

	times := []string{"1, '2026-03-04 05:06:07'", "1, '2026-03-04 05:06:07.00012'", "2, '2026-11-01 01:30'", "1, '2026-04-03 05:06:07'"}
	settings := []string{"DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kolkata'"}
	for _, timeType := range []string{"timestamptz", "timestamp"} {
		from := paired("integer", timeType, times...)
		from.settings, from.dsn = settings, "TimeZone=America/New_York"
		testPair[int, time.Time](t, timeType, from)
	}
	t.Run("partitioned by time", func(t *testing.T) {
		testTable(t, table[pair[time.Time, int]]{scope: onlyABC, setup: setup{schema: `
			CREATE TABLE things (a timestamptz, b integer, ` + columns + `, PRIMARY KEY (a, b)) PARTITION BY RANGE (a);
			CREATE TABLE old PARTITION OF things FOR VALUES FROM ('2020-01-01') TO ('2026-01-01'); CREATE TABLE new PARTITION OF things DEFAULT;
			INSERT INTO things VALUES ('2025-01-02', 1, 'a'), ('2026-01-02', 1, 'b'), ('2026-01-02', 2, 'c'), ('2025-01-02', 2, 'x')`}})
	})
	t.Run("part of the table's", func(t *testing.T) {
		testTable(t, table[pair[int, int]]{scope: onlyABC, warning: "(a, b, store)", setup: setup{schema: `
			CREATE TABLE things (a integer, b integer, ` + columns + `, store integer, PRIMARY KEY (a, b, store));
			INSERT INTO things VALUES (1, 1, 'x', 1, 0), (1, 1, 'a', 100, 1), (1, 2, 'b', 100, 1), (2, 1, 'c', 100, 1), (2, 1, 'y', 1, 2)`}})
	})
}

func TestAKeyThatIsATime(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	t.Run("date", func(t *testing.T) {
		days := keyed("date", "2026-03-04", "2026-04-03", "2027-01-01")
		days.settings = []string{"DateStyle = 'SQL, DMY'", "TimeZone = 'America/Lima'"}
		testTable(t, table[thing[time.Time]]{setup: days})
	})
	t.Run("timestamptz", func(t *testing.T) {
		testTable(t, table[thing[time.Time]]{setup: keyed("timestamptz", "2026-03-04 00:00+05:30", "2026-04-03 10:00:00.5Z", "2027-01-01")})
	})
}
