package jobs_test

import (
	"context"
	"strings"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// bin has a key of two columns, whose order as text is not their order in SQL.
type bin struct {
	Shelf    string `gorm:"primaryKey"`
	Slot     int    `gorm:"primaryKey;autoIncrement:false"`
	TenantID int64
	Hits     int
}

const bins = `CREATE TABLE bins (shelf text, slot integer, tenant_id bigint, hits integer NOT NULL DEFAULT 0, PRIMARY KEY (shelf, slot));
	INSERT INTO bins (shelf, slot, tenant_id) SELECT shelf, slot, CASE WHEN slot = 0 THEN 2 ELSE 1 END
	FROM unnest('{"a,b",B,é}'::text[]) AS shelf, generate_series(0, 30) AS slot`

// binWork is each kind of work that can have lanes, adding a hit once the gate has opened.
func binWork(g *gate, options ...ix.Option) map[string]ix.Work[bin] {
	add := func(ctx context.Context, query *gorm.DB) error {
		if err := g.pass(ctx); err != nil {
			return err
		}
		return query.Update("hits", gorm.Expr("hits + 1")).Error
	}
	return map[string]ix.Work[bin]{
		"PerRecord": ix.Async(ix.PerRecord("bins.hit", func(ctx context.Context, r *plainRun, b *bin) error { return add(ctx, r.DB.Model(b)) }, options...)),
		"PerBatch":  ix.Async(ix.PerBatch("bins.hit", func(ctx context.Context, r *plainRun, all []*bin) error { return add(ctx, r.DB.Model(&all)) }, options...)),
		"InSQL":     ix.Async(ix.InSQL[bin]("bins.hit", func(ctx context.Context, _ *plainRun, held *gorm.DB) error { return add(ctx, held) }, options...)),
		"Edit": ix.Async(ix.Edit("bins.hit", func(ctx context.Context, _ *ix.EditRun[ix.NoInput], b *bin) error {
			b.Hits++
			return g.pass(ctx)
		}, options...)),
	}
}

func TestEachKindIsDoneAndUndoneInMoreLanesThanSlotsBehindPgBouncer(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for kind := range binWork(nil) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			g, direct := newGate(t), pgtest.EmptyURL(t)
			pooled := pgtest.Bouncer(t, direct, 5)
			resource := ix.Resource[bin]{
				Name: "bins", Policy: ix.Policy{Name: "by-tenant", Scope: ix.InTenant("tenant_id")},
				Bulk: []ix.Action[bin]{{Name: "each", Allow: ix.Roles("staff"), Do: binWork(g, carryOn, ix.Lanes(8), ix.MaxChunk(7), undoable)[kind]}},
			}
			w := (&world{t: t, url: direct, db: pgtest.Open(t, direct), log: &logBuffer{}}).deploy(app{
				more: []ix.Registration{resource},
				tune: func(o *engine.Options) {
					slots(3)(o)
					o.DatabaseURL = pooled
					o.Migrate = func(_ context.Context, db *gorm.DB) error { return db.Exec(schema + ";" + bins).Error }
				},
			})
			w.must(w.Migrate(t.Context()))
			id := w.submit(tryFirst("40"), func(s *dispatch.Submission) { s.Subject.Resource = "bins" })
			w.exec("DELETE FROM bins WHERE shelf = 'B' AND slot = 20")
			w.serve()
			await.Until(t, "every slot has a lane", func() bool { return w.number("SELECT count(lease_until) FROM rundesk.run_lanes") == 3 })
			g.open()
			same(t, "settled by the trial", w.untilPaused(id).Settled(), 40)
			w.must(w.runs.GoOn(t.Context(), id, ann))
			w.untilEnded(id)
			same(t, "changed", w.expect(id, models.Completed, counts{Total: 90, Succeeded: 89, Missing: 1}).Changed, 89)
			same(t, "bins with the wrong hits", w.number("SELECT count(*) FROM bins WHERE hits <> (tenant_id = 1)::integer"), 0)

			undo := w.undo(id)
			w.untilEnded(undo)
			w.expect(undo, models.Completed, counts{Total: 89, Succeeded: 89})
			same(t, "hits after the undo", w.number("SELECT count(*) FROM bins WHERE hits <> 0"), 0)
			if log := w.log.String(); strings.Contains(log, "WARN") {
				t.Errorf("the log has a warning:\n%s", log)
			}
		})
	}
}
