package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
)

const (
	triggerName = records.JournalTrigger
	// setting turns the triggers on for one transaction. Its value is the number of the call that is being made.
	setting = "rundesk.journal"
)

// TriggerChange is a statement that installs or removes the trigger of one table.
type TriggerChange struct {
	Table, SQL string
	Removes    bool
}

// Triggers returns what would give the trigger to each table that some work journals, and take it from all others.
// With all set, it lists every trigger that is needed, whether or not it is there.
func Triggers(db *gorm.DB, works []*Declared, all bool) ([]TriggerChange, error) {
	needed := map[string]catalogTable{}
	for _, declared := range works {
		s, err := loadSchema(db, declared)
		if err != nil {
			return nil, err
		}
		for _, t := range s.catalog.Tables {
			needed[t.Name] = t
		}
	}
	var changes []TriggerChange
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		// One that is disabled is left so: someone has meant that.
		if all || !needed[name].HasTrigger {
			changes = append(changes, TriggerChange{Table: name, SQL: createTrigger(name)})
		}
	}
	var name string
	err := eachRow(db, `
		SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
		WHERE tgname = $1 AND tgparentid = 0 ORDER BY 1`, []any{triggerName}, []any{&name}, func() error {
		if _, ok := needed[name]; !ok {
			changes = append(changes, TriggerChange{Table: name, SQL: "DROP TRIGGER IF EXISTS " + triggerName + " ON " + name, Removes: true})
		}
		return nil
	})
	return changes, err
}

// createTrigger is a row trigger, because one on statements has its transition tables filled even when its WHEN is false.
// The setting is NULL until a session has used it, and empty after that.
func createTrigger(table string) string {
	return fmt.Sprintf("CREATE OR REPLACE TRIGGER %s AFTER INSERT OR UPDATE OR DELETE ON %s\n"+
		"    FOR EACH ROW WHEN (current_setting('%s', true) <> '') EXECUTE FUNCTION rundesk.journal_row()", triggerName, table, setting)
}

// lockTimeout is the longest that the application's writers queue behind a change to a trigger.
const lockTimeout = "100ms"

// ErrBusy says that a table was never free for long enough to change its trigger.
var ErrBusy = errors.New("other transactions kept the table locked")

// Apply makes the change. Waiting for a table's lock holds up everyone behind, so each try
// gives up soon, and is repeated until patience runs out.
func (c TriggerChange) Apply(ctx context.Context, db *gorm.DB, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for {
		err := db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			return exec(tx, "SET LOCAL lock_timeout = '"+lockTimeout+"'; "+c.SQL)
		})
		if database.SQLState(err) != database.LockNotAvailable && !database.Contended(err) {
			return err
		}
		if time.Now().After(deadline) {
			return ErrBusy
		}
		pause := 300*time.Millisecond + rand.N(400*time.Millisecond) //nolint:gosec // Only spreads the tries.
		if err := database.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
