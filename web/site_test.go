package web_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m, browsertest.Stop)) }

const (
	tickets = "/t/acme/tickets"
	runs    = "/t/acme/runs"
)

// Acme has the tickets 1 to 10, odd ones in the folder 1, and Globex has 9001 to 9003.
const fixtureSQL = `
	CREATE TABLE folders (id bigint PRIMARY KEY, tenant_id bigint NOT NULL, name text NOT NULL);
	CREATE TABLE tickets (id bigint PRIMARY KEY, tenant_id bigint NOT NULL DEFAULT 1, folder_id bigint NOT NULL DEFAULT 1,
		status text NOT NULL DEFAULT 'open', subject text NOT NULL DEFAULT '', note text NOT NULL DEFAULT '',
		touches integer NOT NULL DEFAULT 0, opened_at timestamptz NOT NULL DEFAULT '2026-01-15 12:00Z', deleted_at timestamptz);
	INSERT INTO rundesk.tenants (slug, name) VALUES ('acme', 'Acme'), ('globex', 'Globex');
	INSERT INTO rundesk.users (email, name, admin, password_hash)
		SELECT lower(name) || '@example.com', name, name = 'Admin', ''
		FROM unnest(ARRAY['Staff', 'Colleague', 'Viewer', 'Outsider', 'Admin']) AS name;
	INSERT INTO rundesk.memberships VALUES (1, 1, 'staff'), (2, 1, 'staff'), (3, 1, 'viewer'), (4, 2, 'staff');
	INSERT INTO folders VALUES (1, 1, 'Inbox'), (2, 1, 'Billing'), (9, 2, 'Globex private folder');
	INSERT INTO tickets (id, folder_id, subject) SELECT n, 2 - n % 2, 'Subject ' || n FROM generate_series(1, 10) AS n;
	INSERT INTO tickets (id, tenant_id, folder_id, subject) SELECT n, 2, 9, 'Globex private' FROM generate_series(9001, 9003) AS n`

// site is an application on a database of its own. No worker runs until work is called.
type site struct {
	t        *testing.T
	database string
	db       *gorm.DB
	app      *rundesk.App
	url      string
	desk     *helpDesk
	// intercept, if set, answers polls in the application's place.
	intercept atomic.Pointer[http.HandlerFunc]
}

// change adjusts the declarations or the Config before a site starts.
type change func(*helpDesk, *rundesk.Config)

// newSite starts an application on a new database that holds fixtureSQL.
func newSite(t *testing.T, changes ...change) *site {
	t.Helper()
	s := serve(t, pgtest.URL(t), changes...)
	s.exec(fixtureSQL)
	s.exec("UPDATE rundesk.users SET password_hash = ?", webtest.PasswordHash())
	return s
}

// serve starts an application on an existing database, as a second process would.
func serve(t *testing.T, database string, changes ...change) *site {
	t.Helper()
	s := &site{t: t, database: database, db: pgtest.Open(t, database), desk: newHelpDesk()}
	config := rundesk.Config{
		DatabaseURL: database, FilesDir: t.TempDir(), Lease: 10 * time.Minute,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	for _, apply := range changes {
		apply(s.desk, &config)
	}
	config.Portals = s.desk.portals()
	var err error
	if s.app, err = rundesk.New(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := s.intercept.Load(); intercept != nil && r.Header.Get("Rundesk-Fragment") != "" {
			(*intercept)(w, r)
			return
		}
		s.app.Handler().ServeHTTP(w, r)
	}))
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		_ = s.app.Close()
	})
	return s
}

// work starts a worker for the rest of the test.
func (s *site) work() *site {
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := s.app.Work(s.t.Context()); err != nil {
			s.t.Errorf("the worker stopped: %v", err)
		}
	})
	s.t.Cleanup(worker.Wait)
	return s
}

func (s *site) signIn(name string) *webtest.Visitor {
	s.t.Helper()
	return webtest.SignIn(s.t, s.url, name+"@example.com", webtest.Password)
}

func (s *site) exec(sql string, args ...any) {
	s.t.Helper()
	if err := s.db.Exec(sql, args...).Error; err != nil {
		s.t.Fatal(err)
	}
}

// texts returns the one column of a query.
func (s *site) texts(sql string, args ...any) (texts []string) {
	s.t.Helper()
	if err := s.db.Raw(sql, args...).Scan(&texts).Error; err != nil {
		s.t.Fatal(err)
	}
	return texts
}

func (s *site) addTickets(from, to int) {
	s.t.Helper()
	s.exec("INSERT INTO tickets (id, subject) SELECT n, 'Subject ' || n FROM generate_series(?::int, ?::int) AS n", from, to)
}

func (s *site) wantRuns(count int) {
	s.t.Helper()
	equal(s.t, "runs", len(s.texts("SELECT id FROM rundesk.runs")), count)
}

// wantTouched wants those tickets changed once each, and no others at all.
func (s *site) wantTouched(ids ...string) {
	s.t.Helper()
	equal(s.t, "changed tickets", s.texts("SELECT id FROM tickets, generate_series(1, touches) ORDER BY id"), ids)
}

// choose ticks tickets and opens a bulk action's form.
func choose(v *webtest.Visitor, label string, ids ...string) *webtest.Page {
	return v.Get(tickets).Press(label, url.Values{"ids": ids}).Follow()
}

// startClosing submits the Close action, and returns its run's page.
func startClosing(v *webtest.Visitor, ids ...string) *webtest.Page {
	return choose(v, "Close", ids...).Submit(form("reason", "the private reason")).Follow()
}

// form builds form values from pairs of a name and a value.
func form(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return values
}

// span returns the ids from one number to another, inclusive.
func span(from, to int) (ids []string) {
	for n := from; n <= to; n++ {
		ids = append(ids, strconv.Itoa(n))
	}
	return ids
}

// listed returns the ids of the records on a list page.
func listed(page *webtest.Page) []string { return page.Attrs("input[name=ids]", "value") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// gate holds work until the test lets it pass.
type gate chan struct{}

// let releases that many calls of pass, and waits for each.
func (g gate) let(times int) {
	for range times {
		g <- struct{}{}
	}
}

// pass blocks the work until the test calls let, or ctx ends.
func (g gate) pass(ctx context.Context) error {
	select {
	case <-g:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
