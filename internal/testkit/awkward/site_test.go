package awkward_test

import (
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const list = "/desk/things"

// site is an application with the one resource "things", a worker, and a signed-in admin.
type site struct {
	*webtest.Visitor
	t *testing.T
	// db is the application's own handle, which Rundesk is given as Config.DB.
	db  *gorm.DB
	log *logBuffer
	url string
	// statements are Rundesk's own for pages, if the setup is byURL.
	statements *pgtest.Statements
}

// setup describes an application's existing database.
type setup struct {
	// schema makes the tables and their rows.
	schema string
	// settings are the database's defaults, each as "name = value".
	settings []string
	// dsn is added to the parameters of the application's URL.
	dsn string
	// needs is the oldest major version of PostgreSQL that has what schema uses.
	needs int
	gorm  gorm.Config
	// byURL gives Rundesk the URL in place of the handle, which lets a test watch its statements.
	byURL bool
}

func (s setup) open(t *testing.T) *gorm.DB {
	t.Helper()
	address := pgtest.URL(t)
	admin := pgtest.Open(t, address)
	var server struct {
		Version int
		Name    string
	}
	must(t, admin.Raw("SELECT current_setting('server_version_num')::int / 10000 AS version, current_database() AS name").Scan(&server).Error)
	if server.Version < s.needs {
		t.Skipf("needs PostgreSQL %d", s.needs)
	}
	must(t, admin.Exec(s.schema).Error)
	must(t, admin.Exec("INSERT INTO rundesk.users (email, name, admin, password_hash) "+
		"SELECT lower(name) || '@example.com', name, TRUE, ? FROM unnest(ARRAY['Ann', 'Bob']) AS name", webtest.PasswordHash()).Error)
	for _, setting := range s.settings {
		must(t, admin.Exec("ALTER DATABASE "+server.Name+" SET "+setting).Error)
	}
	if s.dsn != "" && strings.Contains(address, "?") {
		address += "&" + s.dsn
	} else if s.dsn != "" {
		address += "?" + s.dsn
	}
	s.gorm.Logger = logger.Discard
	db, err := gorm.Open(postgres.Open(address), &s.gorm)
	must(t, err)
	pool, err := db.DB()
	must(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return db
}

func newSite(t *testing.T, from setup, resources ...ix.Registration) *site {
	t.Helper()
	s := &site{t: t, db: from.open(t), log: &logBuffer{}}
	config := rundesk.Config{
		DB: s.db, FilesDir: t.TempDir(), Lease: 10 * time.Minute, Logger: slog.New(slog.NewJSONHandler(s.log, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Portals: []ix.Portal{{Name: "desk", Path: "/desk", Allow: ix.Admins, Resources: append(resources, ix.Runs())}},
	}
	if from.byURL {
		config.DB, config.DatabaseURL = nil, s.db.Dialector.(*postgres.Dialector).DSN
	}
	app, err := rundesk.New(t.Context(), config)
	must(t, err)
	s.statements = pgtest.Watch(t, app.DB())
	must(t, app.Migrate(t.Context()))
	server := httptest.NewServer(app.Handler())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := app.Work(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		worker.Wait()
		server.Close()
		_ = app.Close()
		if t.Failed() {
			t.Log(s.log)
		}
	})
	s.url = server.URL
	s.Visitor = webtest.SignIn(t, server.URL, "ann@example.com", webtest.Password)
	return s
}

// asBob is the site as its second admin uses it.
func (s *site) asBob() *site {
	s.t.Helper()
	other := *s
	other.Visitor = webtest.SignIn(s.t, s.url, "bob@example.com", webtest.Password)
	return &other
}

func onlyAnn(actor ix.Actor) bool { return actor.Name == "Ann" }

// download returns the lines of the file that a run has made.
func (s *site) download(run *webtest.Page) []string {
	s.t.Helper()
	file := s.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200)
	return strings.Split(strings.TrimSpace(strings.NewReplacer("\r", "", "\ufeff", "").Replace(string(file.Body))), "\n")
}

// column returns the text of one column, from 1, in each row of a list, through all its pages.
func (s *site) column(address string, nth int) (texts []string) {
	s.t.Helper()
	for next := []string{address}; len(next) > 0; {
		page := s.Get(next[0]).Want(200)
		for _, row := range page.Find("tbody tr").EachIter() {
			texts = append(texts, strings.TrimSpace(row.Children().Not(".tick").Eq(nth-1).Text()))
		}
		next = page.Attrs("a[rel=next]", "href")
	}
	return texts
}

// open selects all records for a bulk action, and returns its form.
func (s *site) open(action string) *webtest.Page {
	s.t.Helper()
	return s.Post(list+"/actions/"+action+"/select", url.Values{"all": {"1"}}).Follow().Want(200)
}

// run does a bulk action on all records, and returns the page of the run once it has ended so.
func (s *site) run(action, outcome string) *webtest.Page {
	s.t.Helper()
	return s.open(action).Submit(nil).Follow().Ends(outcome)
}

func (s *site) exec(sql string) {
	s.t.Helper()
	must(s.t, s.db.Exec(sql).Error)
}

func (s *site) texts(sql string) (texts []string) {
	s.t.Helper()
	must(s.t, s.db.Raw(sql).Scan(&texts).Error)
	return texts
}

// rowsAfter returns a table's rows, exactly, as they would be after a statement.
func (s *site) rowsAfter(table, statement string) (rows []string) {
	s.t.Helper()
	tx := s.db.Begin()
	defer tx.Rollback()
	for _, step := range []string{statement, "SET LOCAL extra_float_digits = 3", "SET LOCAL DateStyle = ISO", "SET LOCAL IntervalStyle = postgres"} {
		must(s.t, tx.Exec(step).Error)
	}
	must(s.t, tx.Raw("SELECT stored::text FROM "+table+" AS stored ORDER BY 1").Scan(&rows).Error)
	return rows
}

// wantSameAsSQL fails the test unless use changes a table exactly as the statement would.
func (s *site) wantSameAsSQL(table, statement string, use func()) {
	s.t.Helper()
	want := s.rowsAfter(table, statement)
	use()
	equal(s.t, "the rows, against "+statement, s.rowsAfter(table, "SELECT"), want)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (s *site) wantLogged(text string) {
	s.t.Helper()
	if log := s.log.String(); !strings.Contains(log, text) {
		s.t.Errorf("the log is %q, and lacks %q", log, text)
	}
}
