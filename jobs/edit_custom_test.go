package jobs_test

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// sealed is stored differently each time, as an encrypted value is.
type sealed struct{ plain *string }

func (s sealed) Value() (driver.Value, error) { return rand.Text() + ":" + *s.plain, nil }

func (s *sealed) Scan(stored any) error {
	_, plain, _ := strings.Cut(stored.(string), ":")
	s.plain = &plain
	return nil
}

func (sealed) GormDataType() string { return "text" }

type shouted string

func (s shouted) GormValue(context.Context, *gorm.DB) clause.Expr {
	return gorm.Expr("upper(?)", string(s))
}

type vault struct {
	ID        int64
	Secret    sealed
	Loud      shouted
	DoneAt    *time.Time
	UpdatedAt time.Time
}

func TestEditRespectsFieldsThatWriteThemselves(t *testing.T) {
	t.Parallel()
	change := func(_ context.Context, _ *ix.EditRun[ix.NoInput], v *vault) error {
		switch v.ID {
		case 2:
			*v.Secret.plain = "new"
		case 3:
			v.Loud = "quiet"
		case 4:
			v.DoneAt = new(time.Now().Add(-time.Hour))
		case 5:
			v.DoneAt, v.UpdatedAt = new(time.Unix(0, 0)), time.Now()
		}
		return nil
	}
	w := newWorld(t, 0, app{more: []ix.Registration{ix.Resource[vault]{
		Name: "vaults", Policy: ix.Policy{Name: "by-tenant", Scope: ix.Everything},
		Bulk: []ix.Action[vault]{{Name: "each", Allow: ix.Members, Do: ix.Async(ix.Edit("vaults.edit", change, undoable, carryOn))}},
	}}})
	w.exec(`CREATE TABLE vaults (id bigint PRIMARY KEY, secret text, loud text, done_at timestamptz, updated_at timestamptz, CHECK (done_at <= updated_at));
		INSERT INTO vaults SELECT generate_series(1, 5), '0:old', 'LOUD', NULL, '2020-01-01Z'`)
	onVaults := func(s *dispatch.Submission) { s.Subject.Resource = "vaults" }
	ask := dispatch.Submission{Subject: annsEach, Choice: &dispatch.Choice{Match: &matching.Match{}}}
	onVaults(&ask)
	_, made, err := w.Dispatcher.Preview(t.Context(), ask)
	w.must(err)
	var shown []string
	for _, line := range made.Lines {
		if shown = append(shown, line.Outcome()); len(line.Fields) > 1 {
			t.Errorf("vault %s would differ in %v", line.Key, line.Fields)
		}
	}
	same(t, "the preview", shown, []string{"unchanged", "changed", "failed", "changed", "changed"})

	id := w.perform(w.submit(onVaults))
	same(t, "changed", w.expect(id, models.Completed, counts{Total: 5, Succeeded: 4, Failed: 1}).Changed, 3)
	same(t, "secrets that were written", w.number("SELECT sum(id) FROM vaults WHERE secret <> '0:old'"), 2)
	contains(t, "the log", w.log.String(), "GormValue")
	w.perform(w.undo(id))
	same(t, "restored, with a new stamp", w.number("SELECT sum(id) FROM vaults WHERE secret = '0:old' AND done_at IS NULL AND updated_at > '2021-01-01'"), 11)
}
