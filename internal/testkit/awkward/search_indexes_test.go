package awkward_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
)

func newEngine(t *testing.T, db *gorm.DB, resources ...ix.Registration) *engine.Engine {
	t.Helper()
	config := rundesk.Config{DB: db, FilesDir: t.TempDir(), Portals: []ix.Portal{{Name: "desk", Path: "/desk", Allow: ix.Admins, Resources: append(resources, ix.Runs())}}}
	var options engine.Options
	must(t, config.Resolve(&options))
	connected, err := engine.New(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, connected.Close()) })
	return connected
}

func TestCheckNamesSearchesAndFiltersThatDoNotFitTheirColumns(t *testing.T) {
	t.Parallel()
	db := setup{schema: librarySQL}.open(t)
	findings, err := newEngine(t, db, library(func(books *ix.Resource[libraryBook]) {
		books.Search = []string{"words", "shout", "heading", "writer.nickname"}
		books.Filters = []ix.Filter{{Name: "rating"}, {Name: "long"}, {Name: "title"}, {Name: "shout", Range: true}}
	})...).Check(t.Context())
	must(t, err)
	var failures []string
	for _, finding := range findings {
		if finding.Fails {
			failures = append(failures, finding.Text)
		}
	}
	equal(t, "the failures", failures, []string{
		`Search names the unknown column "heading", which neither awkward_test.libraryBook nor the table books has.`,
		`Search names the unknown column "writer.nickname", which neither awkward_test.libraryWriter nor the table writers has.`,
		`The filter "title" has no Choices, and its column is of type text, which is not a boolean or an enum.`,
		`The filter "shout" is a Range, but its column is of type text, which is not a time or a number.`,
	})
}

var foldOf = regexp.MustCompile(`lower\(CASE WHEN octet_length\((.*?)::text\).* END\)`)

// wantIndexes checks what check prints, with each folded column as fold(column). It runs that, and wants no statement after.
func wantIndexes(t *testing.T, db *gorm.DB, connected *engine.Engine, want ...string) {
	t.Helper()
	statements, err := connected.SearchIndexes(t.Context())
	must(t, err)
	var short []string
	for _, statement := range statements {
		short = append(short, foldOf.ReplaceAllString(statement, "fold($1)"))
		must(t, db.Exec(statement).Error)
	}
	equal(t, "the statements", short, want)
	statements, err = connected.SearchIndexes(t.Context())
	must(t, err)
	if left := slices.DeleteFunc(statements, func(line string) bool { return strings.HasPrefix(line, "--") }); len(left) > 0 {
		t.Errorf("after those, it prints %q", left)
	}
}

func TestCheckPrintsTheIndexesThatSearchesLack(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, searching("id", "title", "words", "rating", "writer.family", "shout"))
	connected := newEngine(t, s.db, library(searching("id", "title", "words", "rating", "writer.family", "shout"))...)
	wantIndexes(t, s.db, connected)

	s.exec("INSERT INTO books (id, title) SELECT n, 'Volume' FROM generate_series(100, 51000) AS n; ANALYZE books")
	wantIndexes(t, s.db, connected,
		`-- No index serves a search of "shout", so each one reads all of "books". Search a stored text column instead.`,
		"CREATE EXTENSION IF NOT EXISTS pg_trgm;",
		"CREATE INDEX CONCURRENTLY ON public.books USING gin (fold(title) gin_trgm_ops);",
		"CREATE INDEX CONCURRENTLY ON public.books USING gin (words);",
		"CREATE INDEX CONCURRENTLY ON public.books (rating);",
		"CREATE INDEX CONCURRENTLY ON public.books (writer_id);",
		"ANALYZE public.books;")
	s.wantSearches(map[string]string{"baker's zoe": "", "baker's muller": "2"})
	if log := s.log.String(); strings.Contains(log, "INDEX") {
		t.Errorf("the log speaks of indexes: %s", log)
	}
}

type viewed struct {
	ID      int64
	Caption string
}

func (viewed) TableName() string { return "things" }

func TestCheckFindsTheTablesBehindAViewOfPartitions(t *testing.T) {
	t.Parallel()
	db := setup{schema: `
		CREATE SCHEMA "Back Office"; CREATE SCHEMA extensions; CREATE EXTENSION pg_trgm SCHEMA extensions;
		CREATE TABLE "Back Office".parted (id bigint PRIMARY KEY, "The Label" varchar(40)) PARTITION BY RANGE (id);
		CREATE TABLE early PARTITION OF "Back Office".parted FOR VALUES FROM (0) TO (10);
		CREATE TABLE late PARTITION OF "Back Office".parted DEFAULT;
		INSERT INTO "Back Office".parted SELECT n, 'Label' FROM generate_series(1, 51000) AS n;
		CREATE INDEX ON late USING gin ("The Label" extensions.gin_trgm_ops);
		CREATE VIEW things AS SELECT id, "The Label" AS caption FROM "Back Office".parted WHERE id > 20; ANALYZE`}.open(t)
	connected := newEngine(t, db, ix.Resource[viewed]{Name: "things", Policy: wholeLibrary, Search: []string{"id", "caption"}})
	wantIndexes(t, db, connected,
		`CREATE INDEX CONCURRENTLY ON public.early USING gin (fold("The Label") extensions.gin_trgm_ops);`,
		`CREATE INDEX CONCURRENTLY ON public.late USING gin (fold("The Label") extensions.gin_trgm_ops);`,
		`CREATE INDEX ON "Back Office".parted USING gin (fold("The Label") extensions.gin_trgm_ops);`,
		`ANALYZE "Back Office".parted;`)

	set := connected.Dispatcher.Access.Catalog.Portals[0].Resource("things").Table.All(db)
	column, err := set.Searched("caption", "")
	must(t, err)
	conditions, err := column.HasWords([]string{"müller", "жуков"})
	must(t, err)
	for _, condition := range conditions {
		var plan []string
		must(t, db.Raw("EXPLAIN ?", set.Where(condition).DB().Select("id")).Scan(&plan).Error)
		if text := strings.Join(plan, "\n"); !strings.Contains(text, "late_lower_idx") {
			t.Errorf("the search does not use the index:\n%s", text)
		}
	}
}
