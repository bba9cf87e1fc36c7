package upsert_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/interactions/interactiontest"
)

func (d desk) check(call interactiontest.Call, want [4]int64) []interactiontest.CheckedRow {
	d.t.Helper()
	check, err := d.CheckImport(call)
	if err != nil {
		d.t.Fatal(err)
	}
	if got := [4]int64{check.Created, check.Updated, check.Unchanged, check.Problems}; got != want {
		d.t.Fatalf("the check counts %v, want %v: %v", got, want, check.Rows[:min(len(check.Rows), 5)])
	}
	return check.Rows
}

func TestACheckShowsOldAndNewValuesAndWritesNothing(t *testing.T) {
	t.Parallel()
	resource := byCode()
	resource.Columns[3].Text = func(*film) string { return "**" }
	d := newDesk(t, resource, "UPDATE films SET language_id = 1")
	everything := "SELECT xmin::text, xmax::text, * FROM films ORDER BY id"
	before := d.rows(everything)
	rows := d.check(upload("code,title,price,stock,note,language\nA,Alpha,9,11,second,Czech\nB,Beta,2,20,,English\nC, Gamma ,3,,,\nD,,3,,,\n"), [4]int64{1, 1, 1, 1})
	// The stock has a mask, and the note is not among the resource's columns.
	want := "{2 1  map[language:English price:1.50 stock:**] map[language:Czech note:second price:9 stock:**]} {4   map[] map[code:C price:3 title:Gamma]}"
	if got := fmt.Sprint(rows[0], rows[1]); got != want {
		t.Errorf("the rows are %s, want %s", got, want)
	}
	if !strings.Contains(rows[2].Reason, "title (column B) is required for a new film") {
		t.Errorf("the problem is %v", rows[2])
	}
	d.expect(everything, before)
}

func TestACheckCoversTheWholeFileAndAgreesWithTheRun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(), `INSERT INTO films (tenant_id, code, title, price, rating, created_at, updated_at)
		SELECT 1, 'N' || n, 't', 1 + (n % 500 = 0)::int, 'G', now(), now() FROM generate_series(0, 2099) AS n`)
	file := numbered(2200, "t", map[int]string{1999: "free"})
	if rows := d.check(file, [4]int64{100, 5, 2094, 1}); len(rows) != 106 || rows[4].Number != 2001 || rows[105].Number != 2201 {
		t.Errorf("the rows are %v", rows)
	}
	d.submit(file, tally{100, 5, 2094}, failing{"2001": "price"})
}

func TestARecordThatChangedSinceTheCheckIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	d.submit(numbered(6, "old", nil), tally{6, 0, 0}, nil)
	d.exec("UPDATE films SET title = 'new' WHERE code = 'N1'")
	call := numbered(7, "new", nil)
	call.Meanwhile = func() {
		d.exec(`UPDATE films SET title = 'theirs' WHERE code IN ('N0', 'N1');
			UPDATE films SET stock = 99 WHERE code = 'N2';
			UPDATE films SET price = 7 WHERE code = 'N3';
			UPDATE films SET title = 'new' WHERE code = 'N4';
			UPDATE films SET code = 'N6' WHERE code = 'N5'`)
	}
	const changed = "has changed since the file was checked"
	d.submit(call, tally{0, 1, 1}, failing{"2": changed, "3": changed, "5": changed, "7": "is no longer there", "8": "has been added since"})
	d.expect("SELECT code, title, price, stock FROM films WHERE code LIKE 'N%' ORDER BY 1",
		"(N0,theirs,1.00,5) (N1,theirs,1.00,5) (N2,new,1.00,99) (N3,old,7.00,5) (N4,new,1.00,5) (N6,old,1.00,5)")
}
