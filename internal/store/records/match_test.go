package records_test

import (
	"slices"
	"testing"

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
