package records_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

// Applications have indexes on this expression. If it changed, each of their searches would read its whole table.
func TestTheFoldedExpressionIsAsReleased(t *testing.T) {
	t.Parallel()
	const want = `lower(CASE WHEN octet_length(x::text) = length(x::text) THEN replace(x::text COLLATE "C", '''', '') ` +
		`ELSE replace(replace(replace(translate(regexp_replace(normalize(x::text COLLATE "C", NFKD), ` +
		`E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), ` +
		`'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END)`
	if got := records.FoldedSQL(&records.TableInfo{Unicode: true}, "x"); got != want {
		t.Errorf("the expression is\n%s\nwant\n%s", got, want)
	}
}

func TestGoAndPostgreSQLFoldAlike(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.EmptyURL(t))
	var rows []struct{ Given, Folded string }
	err := db.Raw(`SELECT x AS given, ` + records.FoldedSQL(&records.TableInfo{Unicode: true}, "x") + ` AS folded
		FROM generate_series(1, 13311) AS n, concat('A', chr(n), 'z') AS x`).Scan(&rows).Error
	if err != nil || len(rows) != 13311 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows {
		if got := records.Fold(row.Given); got != row.Folded {
			t.Errorf("%+q folds to %+q in Go, and to %+q in SQL", row.Given, got, row.Folded)
		}
	}
}

type namesake struct {
	ID   int64
	Name string
}

func TestAWordIsFoundInAnyLocaleAndEncoding(t *testing.T) {
	t.Parallel()
	everywhere := map[string]string{"BAKERS": "Baker's", "baker’s": "Baker's", "müller": "Müller", "0%_": `100%_\`, `\`: `100%_\`}
	inUnicode := map[string]string{
		"muller": "Müller", "MU\u0308LLER": "Müller", "zoë": "Zoe\u0308", "o'neil": "O’Neil", "d'arc": "d´Arc", "lodz": "ŁÓDŹ", "strasse": "Straße",
		"AEBLE": "Æble", "жуков": "ЖУКОВ", "ΟΔΥΣΣΕΥΣ": "Οδυσσεύς", "istanbul": "İstanbul", "office": "oﬃce", "e-mail": "e\u2011mail",
		"東京": "東京都", "(я+": "(Я+)", "nguyen": "Nguyễn",
	}
	for name, c := range map[string]struct {
		url     func(testing.TB) string
		unicode bool
	}{
		"default":   {pgtest.EmptyURL, true},
		"C":         {func(t testing.TB) string { return pgtest.CLocaleURL(t, "UTF8") }, true},
		"LATIN1":    {func(t testing.TB) string { return pgtest.CLocaleURL(t, "LATIN1") }, false},
		"SQL_ASCII": {func(t testing.TB) string { return pgtest.CLocaleURL(t, "SQL_ASCII") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cases := maps.Clone(everywhere)
			if c.unicode {
				maps.Copy(cases, inUnicode)
			}
			db := pgtest.Open(t, c.url(t))
			names := slices.Compact(slices.Sorted(maps.Values(cases)))
			for _, statement := range []*gorm.DB{
				db.Exec("CREATE TABLE namesakes (id serial PRIMARY KEY, name varchar(40))"),
				db.Exec("INSERT INTO namesakes (name) SELECT unnest(?::text[])", records.ArrayLiteral(names)),
			} {
				if statement.Error != nil {
					t.Fatal(statement.Error)
				}
			}
			wantFound(t, db, cases)
			if !c.unicode {
				return
			}
			// An index must not lose what a scan finds.
			db = db.Begin()
			defer db.Rollback()
			err := db.Exec("CREATE EXTENSION pg_trgm; SET LOCAL enable_seqscan = off; CREATE INDEX ON namesakes USING gin (" +
				records.FoldedSQL(&records.TableInfo{Unicode: true}, "name") + " gin_trgm_ops)").Error
			if err != nil {
				t.Fatal(err)
			}
			wantFound(t, db, cases)
		})
	}
}

// wantFound checks that each word finds its name, and no other.
func wantFound(t *testing.T, db *gorm.DB, cases map[string]string) {
	t.Helper()
	table, err := records.Parse(reflect.TypeFor[namesake](), schema.NamingStrategy{})
	if err != nil {
		t.Fatal(err)
	}
	column, err := table.All(db).Searched("name", "")
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range cases {
		conditions, err := column.HasWords([]string{word})
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		err = table.All(db).Where(conditions[0]).DB().Pluck("name", &found).Error
		if got := strings.Join(found, ", "); err != nil || got != want {
			t.Errorf("%q found %q (%v), want %q", word, got, err, want)
		}
	}
}
