package web_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(line []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(line)
}

func (b *lockedBuffer) has(pattern string) bool {
	b.Lock()
	defer b.Unlock()
	return regexp.MustCompile(pattern).Match(b.text.Bytes())
}

func TestLogsTieARequestToItsRunAndTheRunToItsErrors(t *testing.T) {
	t.Parallel()
	var log lockedBuffer
	s := newSite(t, behindProxy, func(_ *helpDesk, config *rundesk.Config) {
		config.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}).work()
	s.exec("UPDATE tickets SET status = 'broken'")
	v := s.signIn("staff")
	submitted := choose(v, "Close", "1").Submit(form("reason", "x"))
	request, run := submitted.Header.Get("X-Request-Id"), path.Base(submitted.Follow().Ends("Completed with errors").Path)
	v.Do("GET", tickets+"?q=private-search", http.Header{"X-Request-Id": {"from-the-proxy"}}, nil)
	for _, line := range []string{"request=" + request + " run=" + run, "run=" + run + ".*" + rawError, "request=from-the-proxy method=GET .*status=200"} {
		await.Until(t, "the log has "+line, func() bool { return log.has(line) })
	}
	equal(t, "a search in the log", log.has("private-search"), false)
}

func TestMetricsCountWaitsTargetsAndLostLeases(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 3")
	startClosing(s.signIn("staff"), "1", "2", "3")
	s.exec("UPDATE rundesk.runs SET state = 'running', lock_version = 1, claimed_at = now(), moved_at = now(), lease_until = now()")
	s.work()
	for _, line := range []string{
		"rundesk_leases_lost_total 1", `rundesk_queue_wait_seconds_count{queue="default"} 1`,
		`rundesk_targets_total{result="succeeded"} 2`, `rundesk_targets_total{result="other"} 1`,
	} {
		await.Until(t, "the metrics have "+line, func() bool {
			reply := httptest.NewRecorder()
			s.app.Metrics().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			return strings.Contains(reply.Body.String(), line+"\n")
		})
	}
}

func TestTheApplicationsOwnMigrationRunsInOneProcessAtATime(t *testing.T) {
	t.Parallel()
	database := pgtest.EmptyURL(t)
	var migrators errgroup.Group
	for range 4 {
		s := serve(t, database, func(_ *helpDesk, config *rundesk.Config) {
			config.Migrate = func(_ context.Context, db *gorm.DB) error {
				if db.Migrator().HasTable("once") {
					return nil
				}
				return errors.Join(db.Exec("SELECT pg_sleep(0.3); CREATE TABLE once (n integer)").Error, db.Exec("CREATE INDEX CONCURRENTLY ON once (n)").Error)
			}
		})
		migrators.Go(func() error { return s.app.Migrate(t.Context()) })
	}
	if err := migrators.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestANewerSchemaIsNamedOnEveryPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("INSERT INTO rundesk.schema_versions (version_id, is_applied) VALUES (9999, true)")
	for _, path := range []string{"/readyz", "/login"} {
		webtest.NewVisitor(t, s.url).Get(path).Want(503).Says("main", "migrated by a newer version")
	}
}

func TestErrorsAreProperPagesWithTheUsualHeaders(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	s.exec("ALTER TABLE folders RENAME TO gone")
	for status, page := range map[int]*webtest.Page{
		403: v.Get("/admin"), 404: v.Get(tickets + "/99"), 500: v.Get("/t/acme/folders"),
		413: v.Post(account+"/zone", form("zone", strings.Repeat("x", 70_000))),
	} {
		page.Want(status).Has(1, "main h1").Has(1, "main .empty a.button").Omits("SQLSTATE")
		for name, want := range map[string]string{
			"Content-Security-Policy": "default-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'",
			"X-Content-Type-Options":  "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			equal(t, name, page.Header.Get(name), want)
		}
	}
}
