package undone_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

// newGuestDesk is a desk on family whose role does not own the tables. It has every privilege until some SQL, in which
// it is $role, says otherwise. owner sees and writes every row.
func newGuestDesk(t *testing.T, sql string, work ix.Work[thing]) (d, owner *desk) {
	t.Helper()
	url := pgtest.EmptyURL(t)
	role := "app_" + strings.ReplaceAll(uuid.NewString(), "-", "")
	db := pgtest.Open(t, url)
	const granted = "CREATE ROLE $role LOGIN; CREATE SCHEMA rundesk AUTHORIZATION $role; GRANT ALL ON ALL TABLES IN SCHEMA public TO $role;"
	if err := db.Exec(strings.ReplaceAll(family+granted+sql, "$role", role)).Error; err != nil {
		t.Fatal(err)
	}
	return openDesk(t, asRole(t, url, role), things(work)), &desk{Desk: &interactiontest.Desk{DB: db}, t: t}
}

const hidesNotes = "ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON notes USING (id < 100);"

func TestWorkThatItsRoleCouldNotTakeBackIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, sql, work, cause string
		options                []ix.Option
	}{
		{name: "a table that is only appended to", sql: "REVOKE DELETE ON parts FROM $role", work: closeAndAdd, cause: "the privilege DELETE on the table public.parts"},
		{name: "a cascade", sql: "REVOKE INSERT ON parts FROM $role", work: remove, cause: "the privilege INSERT on the table public.parts"},
		{name: "rows that cannot be read", sql: "REVOKE SELECT ON parts FROM $role", work: closeAndAdd, cause: "the privilege SELECT on the table public.parts"},
		{name: "rows that cannot be locked", sql: "REVOKE UPDATE ON parts FROM $role", work: closeAndAdd, cause: "the privilege UPDATE on the table public.parts"},
		{name: "children that cannot be read", sql: "CREATE TABLE claims (part_id bigint REFERENCES parts)", work: closeAndAdd, cause: "rows of “claims”"},
		{name: "hidden children that would go unrecorded", sql: hidesNotes, work: closeAndAdd, options: []ix.Option{ix.Leaves("notes")}, cause: "rows of “notes”"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d, owner := newGuestDesk(t, c.sql, perRecord(c.work, c.options...))
			before := owner.dump()
			if got := d.refusal(nil); !strings.Contains(got, c.cause) {
				t.Errorf("it ended with %q, want %q", got, c.cause)
			}
			owner.expectDump(before)
		})
	}
}

func TestAnUpdateNeedsNoPrivilegeThatItsUndoDoesNotUse(t *testing.T) {
	t.Parallel()
	d, owner := newGuestDesk(t, "REVOKE INSERT, DELETE ON things FROM $role; REVOKE ALL ON parts FROM $role; GRANT TRIGGER ON parts TO $role",
		perRecord("UPDATE things SET stock = 1 WHERE id = $id"))
	d.expectLeft(d.complete(), nil)
	owner.expect("SELECT sum(stock) FROM things", "30")
}

func TestAnUndoDeletesNoChildThatRowSecurityHides(t *testing.T) {
	const unread = "cannot read in full"
	for name, c := range map[string]struct {
		options []ix.Option
		left    map[string]string
	}{
		"in a journaled table":    {nil, map[string]string{"2": "privileges or row security"}},
		"in a table that is left": {[]ix.Option{ix.Leaves("notes")}, map[string]string{"1": unread, "2": unread, "3": unread}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, owner := newGuestDesk(t, "", perRecord(closeAndAdd, c.options...))
			run := d.complete()
			owner.exec(hidesNotes + "INSERT INTO notes VALUES (200, 12)")
			d.expectLeft(run, c.left)
			owner.expect("SELECT count(*) FROM notes", "1")
		})
	}
}
