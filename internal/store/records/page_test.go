package records_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/text/fault"
)

type row[K any] struct {
	ID K
}

func (row[K]) TableName() string { return "items" }

// Few values a column, so that ties are common, and neighbours that a lossy cursor would confuse.
var columns = []struct {
	name, sqlType string
	values        []string
}{
	{"value", "text", []string{"", " ", "a", "A", "é", `"\`, "null", "日本"}},
	{"amount", "numeric", []string{"-1", "0", "1.0", "1.00", "9007199254740992.01", "9007199254740992.02", "NaN"}},
	{"ratio", "float8", []string{"0.3", "0.30000000000000004", "-0", "0", "1e-300", "Infinity"}},
	{"at", "timestamptz", []string{"2026-10-25 02:30+02", "2026-10-25 02:30+01", "2026-01-01 00:00:00.000001Z", "2026-01-01 00:00Z", "infinity"}},
	{"day", "date", []string{"0001-01-01", "2026-03-04", "2026-04-03"}},
	{"key", "bigint", []string{"-9223372036854775808", "9", "10", "9223372036854775807"}},
	{"done", "boolean", []string{"true", "false"}},
}

func TestPagingEitherWayGivesExactlyTheOrderOfORDERBY(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	t.Run("integer", func(t *testing.T) {
		tryPaging[int32](t, "integer", func(r *rand.Rand) string { return fmt.Sprint(r.IntN(200) - 100) })
	})
	t.Run("UUID", func(t *testing.T) {
		tryPaging[uuid.UUID](t, "uuid", func(r *rand.Rand) string { return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, r.Int())).String() })
	})
	t.Run("text", func(t *testing.T) {
		parts := []string{"", "a", "B", "10", "9", "/", `"`, `\`, ",", "é", " ", "NULL"}
		tryPaging[string](t, "text", func(r *rand.Rand) string { return parts[r.IntN(len(parts))] + parts[r.IntN(len(parts))] })
	})
}

func tryPaging[K any](t *testing.T, keyType string, newKey func(*rand.Rand) string) {
	t.Parallel()
	db, table := pgtest.Open(t, pgtest.EmptyURL(t)), tableOf[row[K]](t)
	create, sorts := "CREATE TABLE items (id "+keyType+" PRIMARY KEY", []string{"id"}
	for _, column := range columns {
		create, sorts = create+", "+column.name+" "+column.sqlType, append(sorts, column.name)
	}
	exec(t, db, create+")")
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 1))
		exec(t, db, "DELETE FROM items")
		for range seed * 5 {
			values := []any{newKey(r)}
			for _, column := range columns {
				if values = append(values, nil); r.IntN(4) > 0 {
					values[len(values)-1] = column.values[r.IntN(len(column.values))]
				}
			}
			exec(t, db, "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", values...)
		}
		for _, sort := range sorts {
			for _, direction := range []string{"ASC", "DESC"} {
				var want []string
				if err := db.Raw(fmt.Sprintf("SELECT id::text FROM items ORDER BY items.%s %s, items.id %[2]s", sort, direction)).Scan(&want).Error; err != nil {
					t.Fatal(err)
				}
				request := records.PageRequest{Sort: sort, Descending: direction == "DESC", Size: 1 + r.IntN(7)}
				if problem := walk(t, table.All(db), request, want); problem != "" {
					t.Fatalf("seed %d, %+v: %s", seed, request, problem)
				}
			}
		}
	}
}

// walk goes to the last page and back, and says where it first strays from want.
func walk(t *testing.T, set records.Query, first records.PageRequest, want []string) string {
	pages := slices.Collect(slices.Chunk(want, first.Size))
	if len(pages) == 0 {
		pages = [][]string{nil}
	}
	last, request := len(pages)-1, first
	for step := range 2*last + 1 {
		page, at := must(set.Page(request))(t), min(step, 2*last-step)
		if got := keysOf(set.Table, page.Records); !slices.Equal(got, pages[at]) || (page.Previous != "") != (at > 0) || (page.Next != "") != (at < last) {
			return fmt.Sprintf("step %d gave %q between %q and %q, want page %d of %q", step, got, page.Previous, page.Next, at, pages)
		}
		if request = first; step < last {
			request.After = page.Next
		} else {
			request.Before = page.Previous
		}
	}
	return ""
}

func numbered(t *testing.T, count int) (*gorm.DB, records.Query) {
	db := pgtest.Open(t, pgtest.EmptyURL(t))
	exec(t, db, "CREATE TABLE items (id integer PRIMARY KEY, day date) WITH (autovacuum_enabled = false)")
	exec(t, db, "INSERT INTO items SELECT generate_series(1, ?::int)", count)
	return db, tableOf[row[int32]](t).All(db)
}

func TestACursorThatIsNotValidIsABadRequest(t *testing.T) {
	t.Parallel()
	_, set := numbered(t, 3)
	for _, decoded := range []string{"", "[]", `{"k":"x"}`, `{"k":"99999999999"}`, `{"k":"1","v":"no date"}`, `{"k":"1","v":"\u0000"}`} {
		_, err := set.Page(records.PageRequest{Sort: "day", Size: 2, After: base64.RawURLEncoding.EncodeToString([]byte(decoded + " "))})
		if !fault.Is(err, fault.BadRequest) {
			t.Errorf("%s gave %v", decoded, err)
		}
	}
}

func TestAPageWhoseRecordsAreGoneShowsTheFirst(t *testing.T) {
	t.Parallel()
	db, set := numbered(t, 3)
	request := records.PageRequest{Sort: "id", Size: 2}
	request.After = must(set.Page(request))(t).Next
	exec(t, db, "DELETE FROM items WHERE id = 3")
	if page := must(set.Page(request))(t); len(page.Records) != 2 || page.Next != "" || page.Previous != "" {
		t.Errorf("got %+v", page)
	}
}

func TestCountingStopsEarlyOnlyInALargeTable(t *testing.T) {
	t.Parallel()
	db, set := numbered(t, 10_001)
	if n, exact, err := set.BoundedCount(); n != 10_001 || !exact || err != nil {
		t.Errorf("a small table: %d, %v, %v", n, exact, err)
	}
	exec(t, db, "UPDATE pg_class SET reltuples = 1e6 WHERE oid = 'items'::regclass")
	if n, exact, err := set.BoundedCount(); n != 2_000 || exact || err != nil {
		t.Errorf("a large table: %d, %v, %v", n, exact, err)
	}
}
