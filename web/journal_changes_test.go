package web_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestARunAndItsUndoShowEveryTable(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith(repairSQL, nil))
	c, v := s.bearer("staff"), s.signIn("staff")
	run := repaired(c, "1,2")
	page := v.Get(runPageOf(run)).
		Says("#changes .written", "Repair 2 tickets: changed 2 tickets and 2 spares, added 2 charges, 2 visits, 2 wages and 2 rows of “ledgers”.").
		Lists("#changes", "Status open closed", "Stock 500 499", "Stock 499 498", "Added Ticket — Ticket 2", "Place — On site")
	if text := page.Words("#changes"); containsAny(text, unseenByStaff) {
		t.Errorf("the page says %s", text)
	}
	c.get(run).is("tables.#", "6", "tables.0.changed", "2", "tables.5", `{"added":2,"changed":0,"deleted":0,"table":"ledgers"}`)
	c.get(run+"/changes?limit=1").is("changes.#", "1", "changes.0.rows.#", "3", "next", "1")
	s.bearer("colleague").get(run+"/changes").is("changes.#", "1", "changes.0.id", "1")
	s.bearer("viewer").get(run).is("tables", "")

	undo := c.post(run+"/undo", "").execution()
	c.ended(undo, "completed")
	v.Get(runPageOf(undo)).Lists("#changes", "changed 2 tickets and 2 spares, deleted 2 charges, 2 visits", "Status closed open", "Deleted Place On site —")

	// The rows are not shown from when they are due to go, and the counts outlive them.
	wantCountsAlone := func() {
		t.Helper()
		for _, path := range []string{runPageOf(run), runPageOf(run) + "/changes", runPageOf(undo)} {
			v.Get(path).Lists("#changes", "2 tickets and 2 spares", "the rows are no longer kept").Omits("On site")
		}
		c.get(run+"/changes").is("changes.#", "0", "rows_deleted", "true")
	}
	s.exec("UPDATE rundesk.runs SET finished_at = finished_at - interval '2 hours'")
	wantCountsAlone()
	s.exec("UPDATE rundesk.runs SET finished_at = now(); DELETE FROM rundesk.run_changes; UPDATE rundesk.journal_counts SET rows_kept = FALSE")
	wantCountsAlone()
}

func TestAPollOfAJournaledRunNeverReadsTheJournal(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("INSERT INTO visits VALUES (1, 'On site')", nil))
	s.addTickets(11, 600)
	s.exec("UPDATE tickets SET status = 'held' WHERE id IN (2, 600)")
	// A second process serves the polls, so that the worker's statements are not among them.
	pages := serve(t, s.database, repairWith("", nil))
	statements, v := pgtest.Watch(t, pages.app.DB()), pages.signIn("staff")
	c := s.bearer("staff")
	run := c.call("repair", onIDs(strings.Join(span(1, 600), ","))).execution()
	poll := func() int {
		path := runPageOf(run) + "/progress"
		v.Get(path)
		sent := statements.During(func() { v.Get(path).Says("#changes .written", "Repair 600 tickets: so far added") })
		if all := strings.Join(sent, "\n"); containsAny(all, []string{"run_changes", "journal_rows"}) {
			t.Errorf("a poll sent %s", all)
		}
		return len(sent)
	}
	c.until(run, "changed", "1")
	few := poll()
	s.desk.gate.let(1)
	await.Until(t, "most to be done", func() bool { return s.texts("SELECT count(*) > 100 FROM visits")[0] == "true" })
	equal(t, "statements of a later poll", poll(), few)
	s.desk.gate.let(5)
	c.ended(run, "completed")

	// Its list goes through every target once, across chunks.
	var ids []string
	for after, more := "", true; more; more = after != "" {
		page := c.get(run + "/changes?limit=130&after=" + after)
		for _, change := range page.find("changes").([]any) {
			ids = append(ids, change.(map[string]any)["id"].(string))
		}
		after = page.at("next")
	}
	equal(t, "listed", ids, span(1, 600))
}

func TestTheRowsOfOneLargeTargetArePaged(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newWorkshop(t, repairWith("INSERT INTO charges SELECT n + $id * 100000, $id, 'Memo ' || n FROM generate_series(1, 1030) AS n", nil))
	c := s.bearer("staff")
	run := repaired(c, "1,2")
	first := c.get(run+"/changes").is("changes.#", "2", "changes.1.rows.#", "20", "changes.1.tables.0.added", "1030")
	second := c.get(run+"/changes?limit=1000&after="+first.at("changes.1.rows_next")).is("changes.#", "1", "changes.0.id", "2", "changes.0.rows.#", "1000")
	third := c.get(run+"/changes?after="+second.at("next")).is("changes.0.rows.#", "10", "next", "")
	seen := map[any]bool{}
	for _, rows := range []any{first.find("changes.1.rows"), second.find("changes.0.rows"), third.find("changes.0.rows")} {
		for _, row := range rows.([]any) {
			seen[row.(map[string]any)["id"]] = true
		}
	}
	equal(t, "distinct rows", len(seen), 1030)
	c.get(run+"/changes?after=9223372036854775807").is("changes.#", "0")
	page := s.signIn("staff").Get(runPageOf(run)).Has(40, ".others .badge")
	s.signIn("staff").Get(page.Attrs(".others details > p > a", "href")[0]).Has(50, ".others .badge").Has(1, "a[rel=next]")
}

func TestEachVersionOfARowIsPutToTheScope(t *testing.T) {
	t.Parallel()
	// One charge is added for the other tenant, and the next ticket takes it over and changes it.
	s := newWorkshop(t, repairWith(`
		INSERT INTO charges SELECT 1, 9001, 'Globex private' WHERE $id = 1;
		UPDATE charges SET ticket_id = 2, memo = 'Ours' WHERE id = 1 AND $id = 2;
		DELETE FROM spares WHERE $id = 3;
		UPDATE charges SET memo = 'Moved on' WHERE id = 7 AND $id = 4`, nil))
	s.exec("INSERT INTO charges VALUES (7, 5, 'Seventh')")
	c := s.bearer("staff")
	added := repaired(c, "1")
	repaired(c, "2")
	c.get(added+"/changes").is("changes.0.tables.0.added", "1", "changes.0.rows", "")
	c.get("/v1/history?resource=charges&id=1").is("changes.#", "1", "changes.0.row.outcome", "changed")

	c.get(repaired(c, "3")+"/changes").is("changes.0.tables.0.deleted", "2", "changes.0.rows.#", "1", "changes.0.rows.0.fields.name.before", "Hinge").Omits("Globex")

	// An update is read over the row as it is now, so it shows no longer once that is out of reach.
	changed := repaired(c, "4") + "/changes"
	c.get(changed).is("changes.0.rows.0.fields.memo.before", "Seventh")
	s.exec("UPDATE charges SET ticket_id = 9001 WHERE id = 7")
	c.get(changed).is("changes.0.rows", "")
	s.exec("DELETE FROM charges")
	c.get(changed).is("changes.0.rows", "", "changes.0.tables.0.changed", "1")
}

func TestRowsAreShownAfterTheirTableHasChanged(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith(`UPDATE spares SET stock = 4, "shelf?" = 'top' WHERE tenant_id = 1; DELETE FROM charges; DELETE FROM visits`, nil))
	s.exec("INSERT INTO charges VALUES (1, 1, 'First'); INSERT INTO visits VALUES (1, 'Harbour')")
	s.exec("ALTER TABLE charges RENAME memo TO remark; ALTER TABLE spares ALTER stock TYPE smallint")
	c := s.bearer("staff")
	run := repaired(c, "1")
	_, err := s.db.Statement.ConnPool.ExecContext(t.Context(), `
		ALTER TABLE charges RENAME remark TO memo; ALTER TABLE charges ADD extra int NOT NULL DEFAULT 1;
		ALTER TABLE spares ALTER stock TYPE bigint, DROP "shelf?";
		ALTER TABLE visits ALTER place TYPE int USING 0`)
	if err != nil {
		t.Fatal(err)
	}
	serve(t, s.database, repairWith("", nil)).signIn("staff").Get(runPageOf(run)).
		Lists("#changes", "Memo First —", "Stock 500 4", "Shelf? Differs", "deleted 1 charge and 1 visit", "1 row is only counted")
}

func TestTheRowsOfAnImportGoByTheirNumbers(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("", nil), withResource("import", ix.Async(ix.PerRow("import", func(_ context.Context, r *ix.Run[ix.Upload], row ticketRow) error {
		return r.DB.Exec("UPDATE tickets SET note = ? WHERE id = ?", row.Note, row.Ticket).Error
	}, journalsAll[0]))))
	v := s.signIn("staff")
	run := uploadSheet(v, "Ticket,Note\n7,seventh\n9001,Globex private\n").Submit(nil).Follow().Ends("Completed").Reload().
		Lists("#changes", "Import 2 rows: changed 2 tickets.", "Row 2 Changed 1 ticket", "Ticket 7 Note — seventh", "Row 3").Omits("Globex")
	run.Press("Undo…", nil).Follow().Press("Preview", nil).Lists("#preview", "2 rows: changes 1 ticket.", "Row 3 Would be left alone", "Note seventh —")
}

func TestARecordListsTheChangesOfEveryRunThatItsReaderIsToldOf(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith(repairSQL, nil))
	c, v := s.bearer("staff"), s.signIn("staff")
	hingeOf(v).Has(0, "#changes")
	run := repaired(c, "1,2")
	c.ended(c.post(run+"/undo", "").execution(), "completed")
	restock := c.post(callPath, `{"action":"spares.restock","targets":{"filter":{}}}`).execution()
	c.ended(restock, "completed")
	c.ended(c.post(restock+"/undo", "").execution(), "completed")
	// The other tenant's run has changed this spare too, and is none of the reader's business.
	repaired(s.bearer("outsider"), "9001")

	stocks := func(page *webtest.Page) string { return page.Words("#changes .before, #changes .after") }
	page := hingeOf(s.signIn("viewer")).Lists("#changes", "Repair 2 tickets Staff,", "Restock 1 spare").Omits("Outsider", "Cost")
	equal(t, "stocks", strings.ReplaceAll(stocks(page), " ", ""), "600500"+"500600"+"499500"+"498499"+"499498"+"500499")
	hingeOf(s.signIn("manager")).Lists("#changes", "Cost 7001 7002")

	// One from outside the tenant shows its change, and nothing of the run.
	outside := repaired(s.bearer("admin"), "4")
	hingeOf(v).Lists("#changes", "Repair, from Admin Admin,", "Stock 499 498").Omits(strings.TrimPrefix(outside, "/v1/executions/"))

	hingeOf(v).Click("Delete").Submit(nil)
	deleted := "/v1/executions/" + s.texts("SELECT id FROM rundesk.runs WHERE action = 'delete'")[0]
	v.Get(runPageOf(deleted)).Lists("#changes", "Hinge Marked as deleted.")
	c.ended(c.post(deleted+"/undo", "").execution(), "completed")
	hingeOf(v).Lists("#changes", "No longer marked as deleted.", "Marked as deleted.")

	// Once the time to undo has passed, journaled changes and their undos are gone, before any sweep.
	s.exec("UPDATE rundesk.runs SET finished_at = finished_at - undo_for_ms * interval '1 millisecond' WHERE action = 'delete'")
	hingeOf(v).Lists("#changes", "Stock 499 498").Omits("as deleted.")
	c.get("/v1/history?resource=spares&id=nothing").refused(http.StatusNotFound)
	c.get("/v1/history?resource=wages&id=1").refused(http.StatusForbidden)
	c.get("/v1/history?resource=tickets").refused(http.StatusBadRequest, "one id")
	c.get("/v1/history?resource=tickets&id=1&after=1.-1").refused(http.StatusBadRequest, "not valid")
}

func TestARecordsOlderChangesAreReachedWithAFixedFewStatements(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const takesOne = "UPDATE spares SET stock = stock - 1 WHERE tenant_id = 1"
	s := newWorkshop(t, repairWith(takesOne, nil))
	pages := serve(t, s.database, repairWith("", nil))
	statements, c, v := pgtest.Watch(t, pages.app.DB()), s.bearer("staff"), pages.signIn("staff")
	path := hingeOf(v).Path
	count := func() int {
		v.Get(path)
		return len(statements.During(func() { v.Get(path).Has(1, "#changes") }))
	}
	repaired(c, "1")
	few := count()
	s.addTickets(11, 200)
	repaired(c, strings.Join(span(2, 200), ","))
	for range 12 {
		repaired(c, "1")
	}
	equal(t, "statements for 212 changes", count(), few)
	t.Logf("a record's page takes %d statements", few)

	var stocks []string
	key, _ := url.PathUnescape(path[strings.LastIndex(path, "/")+1:])
	for after, more := "", true; more; more = after != "" {
		page := c.get("/v1/history?" + form("resource", "spares", "id", key, "limit", "37", "after", after).Encode()).want(http.StatusOK)
		for i := range page.find("changes").([]any) {
			stocks = append(stocks, page.at("changes."+itoa(int64(i))+".row.fields.stock.after"))
		}
		after = page.at("next")
	}
	equal(t, "stocks, latest first", stocks, span(288, 499))
	v.Get(path).Has(10, "#changes .after").Click("Older changes").Lists("#changes", "Stock 299 298").Click("Next").Click("Latest").Lists("#changes", "Stock 289 288")
}

func TestAnApplicationWithNothingUndoableLooksForNoChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	statements, v := pgtest.Watch(t, s.app.DB()), s.signIn("staff")
	sent := strings.Join(statements.During(func() { v.Get(tickets + "/1").Want(http.StatusOK) }), "\n")
	if containsAny(sent, []string{"run_changes", "journal"}) {
		t.Errorf("a record's page sent %s", sent)
	}
}

func TestAChildThatGoesWithItsParentIsShownWithinTheParentsScope(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("DELETE FROM tickets WHERE id IN ($id, 9001)", nil))
	s.exec("INSERT INTO charges VALUES (1, 1, 'Ours'), (2, 9001, 'Globex private')")
	c := s.bearer("staff")
	run := repaired(c, "1")
	wantOurs := func(a answer, change, outcome, side string) {
		t.Helper()
		a.is(change+".rows.#", "1", change+".rows.0.outcome", outcome, change+".rows.0.fields.memo."+side, "Ours").Omits("Globex")
	}
	wantOurs(c.get(run+"/changes").is("changes.0.tables.1.deleted", "2"), "changes.0", "deleted", "before")
	wantOurs(c.post(run+"/undo", "{"+previewing+"}"), "preview.records.0", "added", "after")
	c.ended(c.post(run+"/undo", "").execution(), "completed")
	wantOurs(c.get(run+"/changes"), "changes.0", "deleted", "before")
}

func TestPreviewableResourceWorkMustBeUndoable(t *testing.T) {
	t.Parallel()
	desk := newHelpDesk()
	withResource("tour", ix.ExecuteResource(func(context.Context, *ix.Run[ix.NoInput]) (ix.Result, error) { return ix.Result{}, nil }, ix.Previewable()))(desk, nil)
	_, err := rundesk.New(t.Context(), rundesk.Config{DatabaseURL: pgtest.URL(t), Portals: desk.portals()})
	if err == nil || !strings.Contains(err.Error(), "no records to show unless it is Undoable too") {
		t.Errorf("it started with %v", err)
	}
}
