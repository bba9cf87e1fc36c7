package undone_test

import (
	"context"
	"fmt"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// Each thing's work writes notes that no foreign key leads from, so only the order of the calls says whose they are.
func TestEachRowBelongsToTheTargetWhoseCallWroteIt(t *testing.T) {
	slowtest.Skip(t)
	const schema = `
		CREATE TABLE things (id bigint PRIMARY KEY); INSERT INTO things SELECT generate_series(1, 60);
		CREATE TABLE notes (id bigint PRIMARY KEY, what text); INSERT INTO notes SELECT generate_series(1, 200), 'old';`
	write := func(r *plainRun, first, last int64) error {
		return r.DB.Exec("UPDATE notes SET what = 'new' WHERE id BETWEEN ? AND ?", first, last).Error
	}
	both := func(r *plainRun, id int64) error { return write(r, 2*id, 2*id+1) }
	// unusual is what is done for the things 30 and 31, when many like calls have gone before.
	for name, unusual := range map[string]func(r *plainRun, id int64) error{
		"one statement like the others": both,
		"two statements": func(r *plainRun, id int64) error {
			_ = write(r, 2*id, 2*id)
			return write(r, 2*id+1, 2*id+1)
		},
		"a statement that writes nothing first": func(r *plainRun, id int64) error {
			_ = write(r, 0, 0)
			return both(r, id)
		},
		"a statement that writes nothing, beside a call that sends none through GORM": func(r *plainRun, id int64) error {
			if id == 30 {
				_ = write(r, 0, 0)
				return both(r, id)
			}
			statement, err := r.DB.Statement.ConnPool.PrepareContext(context.Background(), "UPDATE notes SET what = 'new' WHERE id / 2 = 31")
			if err != nil {
				return err
			}
			defer statement.Close()
			_, err = statement.ExecContext(context.Background())
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, schema, things(ix.Async(ix.PerRecord("things.work", func(_ context.Context, r *plainRun, record *thing) error {
				if record.ID == 30 || record.ID == 31 {
					return unusual(r, record.ID)
				}
				return both(r, record.ID)
			}, undoable, ix.Writes[note](), ix.MaxChunk(16)))))
			run := d.complete()

			left := map[string]string{}
			for _, id := range []int{7, 29, 31, 33, 60} {
				d.exec(fmt.Sprintf("UPDATE notes SET what = 'later' WHERE id = %d", 2*id))
				left[fmt.Sprint(id)] = ""
			}
			d.expectLeft(run, left)
			d.expect("SELECT string_agg(id::text, ' ' ORDER BY id) FROM notes WHERE what = 'new'", "15 59 63 67 121")
		})
	}
}
