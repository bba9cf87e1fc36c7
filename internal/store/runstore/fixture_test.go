package runstore_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	queueTTL    = 24 * time.Hour
	maxAttempts = 3
	targets     = 6
)

var terms = runstore.ClaimLimits{Lease: time.Hour, StallAfter: time.Hour, MaxTimeout: 10 * time.Hour}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

type fixture struct {
	*runstore.Store
	t  failer
	db *gorm.DB
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	f := fixture{t: t}
	pools, err := database.Open(t.Context(), database.Source{URL: pgtest.URL(t), Slots: 1})
	f.must(err)
	t.Cleanup(pools.Close)
	f.db = pools.Pages.DB
	f.Store, err = runstore.New(pools.Pages, queueTTL)
	f.must(err)
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f fixture) exec(sql string, args ...any) {
	f.t.Helper()
	f.must(f.db.Exec(sql, args...).Error)
}

func (f fixture) queue(changes ...func(*models.Run)) string {
	f.t.Helper()
	id := uuid.NewString()
	run := &models.Run{ID: id, Counts: models.Counts{Total: targets}, Request: models.Request{
		Lineage: id, Token: id, InitiatorID: "1", InitiatorName: "Ann", Placement: "bulk", Kind: models.PerRecord,
		OnFailure: models.Continue, Queue: "default",
		Input: []byte("{}"), ShownInput: []byte("[]"), Secrets: []byte(`{"key":["sesame"]}`),
	}}
	for _, change := range changes {
		change(run)
	}
	f.must(f.db.Transaction(func(tx *gorm.DB) error { return f.Queue(tx, runstore.Draft{Run: run}, runstore.Actor{Name: "Ann"}) }))
	return id
}

func (f fixture) get(id string) *models.Run {
	f.t.Helper()
	run, err := runstore.Get(f.db, id)
	f.must(err)
	return run
}

func (f fixture) claim(id string) *runstore.Claim {
	f.t.Helper()
	claim, err := f.Claim(f.t.Context(), f.get(id), terms)
	f.must(err)
	if claim == nil {
		f.t.Fatalf("a %s run could not be claimed", f.get(id).State)
	}
	return claim
}

func (f fixture) reap() []runstore.Reaped {
	f.t.Helper()
	reaped, err := f.Reap(f.t.Context(), maxAttempts)
	f.must(err)
	return reaped
}

// pass moves every time of every run back, as if that long had passed.
func (f fixture) pass(d time.Duration) {
	f.t.Helper()
	f.exec(`UPDATE rundesk.runs SET queued_at = queued_at - d, expires_at = expires_at - d, paused_at = paused_at - d,
		claimed_at = claimed_at - d, lease_until = lease_until - d, moved_at = moved_at - d
		FROM (SELECT ? * interval '1 second' AS d) AS passed`, int64(d.Seconds()))
}
