package records_test

import (
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestARepeatIsFoundOnTheOtherSideOfAValueThatItsColumnCannotHold(t *testing.T) {
	t.Parallel()
	type Part struct{ ID, Code int64 }
	tx := pgtest.Open(t, pgtest.URL(t)).Begin()
	defer tx.Rollback()
	exec(t, tx, "CREATE TABLE parts (id bigint PRIMARY KEY, code integer); INSERT INTO parts VALUES (1, 7)")

	got := must(tableOf[Part](t).All(tx).Match([]string{"code"}, [][]string{{"5"}, {"7"}, {"99999999999"}, {"05"}, {"7"}}))(t)
	want := []records.Match{{}, {Count: 1, Key: "1"}, {}, {Repeat: true}, {Count: 1, Key: "1", Repeat: true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

type handle struct {
	ID   int64
	Name string
}

func TestValuesMatchAndRepeatByTheirColumnsOwnEquality(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.URL(t))
	exec(t, db, `CREATE EXTENSION citext; CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE DOMAIN loose AS text COLLATE any_case`)
	exact := []records.Match{{Count: 1, Key: "1"}, {}, {}, {Repeat: true}}
	loose := []records.Match{{Count: 1, Key: "1"}, {Count: 1, Key: "1", Repeat: true}, {}, {Repeat: true}}
	for column, want := range map[string][]records.Match{
		"text": exact, `varchar(9) COLLATE "und-x-icu"`: exact, "text COLLATE any_case": loose, "loose": loose, "citext": loose,
	} {
		exec(t, db, "DROP TABLE IF EXISTS handles; CREATE TABLE handles (id bigint PRIMARY KEY, name "+column+"); INSERT INTO handles VALUES (1, 'Ann')")
		var got []records.Match
		err := db.Transaction(func(tx *gorm.DB) (err error) {
			got, err = tableOf[handle](t).All(tx).Match([]string{"name"}, [][]string{{"Ann"}, {"ANN"}, {"Bo"}, {"Bo"}})
			return err
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %+v, %v; want %+v", column, got, err, want)
		}
	}
}
