package web_test

import (
	"context"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/web"
)

// lock keeps everyone else from a table until it is released.
func (s *site) lock(table string) (release func()) {
	s.t.Helper()
	tx := s.db.Begin()
	if err := tx.Exec("LOCK TABLE " + table).Error; err != nil {
		s.t.Fatal(err)
	}
	return func() { tx.Rollback() }
}

// withSlowFilter adds a filter whose value is how many seconds its query sleeps.
func withSlowFilter(d *helpDesk, _ *rundesk.Config) {
	d.tickets.Filters = append(d.tickets.Filters, ix.Filter{
		Name: "slow", Choices: ix.Choices("1.2", "60"),
		Where: func(db *gorm.DB, seconds string) *gorm.DB {
			return db.Where("(SELECT true FROM pg_sleep(?::text::float))", seconds)
		},
	})
}

func (s *site) awaitNoStatement(part string) {
	s.t.Helper()
	await.Until(s.t, "the statement has stopped", func() bool {
		return len(s.texts(`SELECT pid FROM pg_stat_activity WHERE datname = current_database()
			AND state = 'active' AND pid <> pg_backend_pid() AND strpos(query, ?) > 0`, part)) == 0
	})
}

func TestASlowReadIsStoppedInPostgreSQL(t *testing.T) {
	t.Parallel()
	s := newSite(t, withSlowFilter)
	v, c := s.signIn("staff"), s.bearer("staff")
	web.SetQueryLimit(s.app.Handler(), time.Second)
	v.Get(tickets+"?slow=60").Want(503).Says("main", "took too long", "Narrow it")
	s.awaitNoStatement("pg_sleep")

	release := s.lock("rundesk.runs")
	defer release()
	c.get("/v1/executions").refused(503, "took too long")
	s.awaitNoStatement("runs")
	release()
	v.Get(tickets).Want(200)
}

func TestTheLimitOnReadsCutsNoWorkAndNoFreeze(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, withSlowFilter, withResource("doze", ix.ExecuteResource(func(_ context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		var woke bool
		return ix.Result{}, r.DB.Raw("SELECT true FROM pg_sleep(1.2)").Scan(&woke).Error
	})))
	c := s.bearer("staff")
	web.SetQueryLimit(s.app.Handler(), time.Second)
	c.call("doze").want(200)
	c.call("close", `"targets":{"filter":{"slow":"1.2"}}`, because("x")).want(202)
	// No worker runs, so this waits for as long as a hybrid call can.
	c.call("report", executed("hybrid")).want(202)
}

func TestPostgreSQLsOwnTimeoutsReadAsASlowQuery(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for _, setting := range []string{"statement_timeout", "lock_timeout"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			first := newSite(t)
			name := first.texts("SELECT quote_ident(current_database())")[0]
			first.exec("ALTER DATABASE " + name + " SET " + setting + " = '1s'")
			s := serve(t, first.database)
			v, c := s.signIn("staff"), s.bearer("staff")
			defer first.lock("tickets, rundesk.runs")()
			v.Get(tickets).Want(503).Says("main", "took too long")
			c.get("/v1/executions").refused(503, "took too long")
		})
	}
}
