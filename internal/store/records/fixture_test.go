package records_test

import (
	"os"
	"reflect"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func tableOf[T any](t *testing.T) *records.Table {
	t.Helper()
	return must(records.Parse(reflect.TypeFor[T](), schema.NamingStrategy{}))(t)
}

func exec(t *testing.T, db *gorm.DB, sql string, args ...any) {
	t.Helper()
	if err := db.Exec(sql, args...).Error; err != nil {
		t.Fatal(err)
	}
}

func keysOf(table *records.Table, found []any) []string {
	var keys []string
	for _, record := range found {
		keys = append(keys, table.Key(record))
	}
	return keys
}
