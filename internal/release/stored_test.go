package release_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const (
	clerk    = "clerk@example.com"
	admin    = "admin@example.com"
	password = "a stored password"
)

// moveToNow shifts every time by the fixture's age, less a minute so that leases have run out. Otherwise its runs would expire.
const moveToNow = `DO $$ DECLARE
	age interval := now() - (SELECT value::timestamptz FROM public.notes WHERE name = 'written') - interval '1 minute';
	change text;
BEGIN
	SET LOCAL session_replication_role = replica;
	FOR change IN SELECT format('UPDATE rundesk.%I SET %s', table_name, string_agg(format('%1$I = %1$I + $1', column_name), ', '))
		FROM information_schema.columns WHERE table_schema = 'rundesk' AND data_type = 'timestamp with time zone' GROUP BY table_name
	LOOP EXECUTE change USING age; END LOOP;
END $$`

func restore(t *testing.T, fixture string) (database string) {
	t.Helper()
	dump, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	database = pgtest.EmptyURL(t)
	db, err := pgtest.Open(t, database).DB()
	for _, statements := range []string{string(dump), moveToNow} {
		if err == nil {
			_, err = db.ExecContext(t.Context(), statements)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return database
}

func TestWhatEachReleaseStoredOpensAndFinishes(t *testing.T) {
	fixtures, _ := filepath.Glob("testdata/*.sql")
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) { openAndFinish(t, openLibrary(t, restore(t, fixture))) })
	}
}

func openAndFinish(t *testing.T, l *library) {
	if states := l.text("SELECT string_agg(DISTINCT state, ' ' ORDER BY state) FROM rundesk.runs"); states != "cancelled completed expired failed paused pending running" {
		t.Fatalf("the fixture has runs in the states %s", states)
	}
	v := webtest.SignIn(t, l.url, clerk, password)
	webtest.NewVisitor(t, l.url).Do("GET", "/v1/executions", http.Header{"Authorization": {"Bearer " + l.page("token")}}, nil).Want(200)
	for name, outcome := range map[string]string{
		"completed": "Completed", "with errors": "Completed with errors", "failed": "Failed", "cancelled": "Cancelled", "expired": "Expired",
		"paused": "Paused", "pending": "Queued", "running": "Running",
	} {
		v.Get(l.page(name)).Want(200).Says("#outcome", outcome)
	}
	v.Get(l.page("with errors")).Says("#failures", "The book is lost.")
	if file := v.Get(v.Get(l.page("export")).Attrs("a[href*='/files/']", "href")[0]).Want(200); !strings.Contains(string(file.Body), "2,Retitled") {
		t.Errorf("the export holds %q", file.Body)
	}

	l.work()
	boss := webtest.SignIn(t, l.url, admin, password)
	boss.Get("/t/town/audit").Says("tbody", "Retitle 2 books", "Expired")
	boss.Post(l.page("approval")+"/approve", nil).Want(303)
	v.Post(l.page("paused")+"/resume", nil).Follow().Ends("Completed")
	v.Get(l.page("completed")).Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed")
	v.Post(l.page("expired")+"/retry", url.Values{}).Follow().Ends("Completed")
	for _, name := range []string{"pending", "running", "import"} {
		v.Get(l.page(name)).Ends("Completed")
	}
	v.Get(l.page("calling")).Ends("Completed with errors").Says("main", "in flight when its worker stopped")
	v.Get(l.page("approval")).Click("See the run").Ends("Completed")

	// The book 62 had its call in flight, which is not made again.
	const want = "8:1 18:1 41:1 42:1 43:1 51:1 52:1 53:1 61:1 63:1 71:5 72:5 81:1 82:1 91:1 95:1"
	if got := l.text("SELECT string_agg(id || ':' || stamps, ' ' ORDER BY id) FROM books WHERE stamps > 0"); got != want {
		t.Errorf("the books are stamped\n%s, want\n%s", got, want)
	}
	if got := l.text("SELECT count(*) FROM books WHERE title <> 'Book ' || id"); got != "0" {
		t.Errorf("%s titles were not put back", got)
	}
}
