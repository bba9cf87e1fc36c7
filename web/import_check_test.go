package web_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

type subjectRow struct {
	ID      int64  `form:"id,required"`
	Subject string `form:"subject"`
	Status  string `form:"status"`
	Folder  string `form:"folder"`
}

// Validate asks the database only about the status "asks", and waits for it at "waits".
func (r subjectRow) Validate(_ context.Context, f ix.Form) error {
	switch r.Status {
	case "waits":
		return f.DB.Exec("SELECT pg_advisory_xact_lock_shared(17)").Error
	case "quotes":
		return ix.Invalid("status", "cannot be that for %s", r.Subject)
	case "asks":
		f.DB.Exec("SELECT")
		fallthrough
	case "bad":
		return ix.Invalid("status", "is not known")
	}
	return nil
}

func withUpsert(options ...ix.Option) change {
	return withResource("import", ix.Async(ix.Import[Ticket, subjectRow]("import", append(options, ix.MatchBy("id"))...)))
}

// largeSheet has some rows of id and status, and an unused column that makes it large.
func largeSheet(rows ...string) string {
	return "id,status,padding\n" + strings.Join(rows, ","+strings.Repeat("x", dispatch.LargeFile*2/3)+"\n") + ",\n"
}

// holdValidate keeps rows with the status "waits" from being validated, until the function that it returns is called.
func (s *site) holdValidate() (release func()) {
	holder := s.db.Begin()
	holder.Exec("SELECT pg_advisory_xact_lock(17)")
	s.t.Cleanup(func() { holder.Rollback() })
	return func() { holder.Rollback() }
}

func (s *site) awaitValidating(count int) {
	s.t.Helper()
	await.Until(s.t, "checks reach the held row", func() bool {
		return len(s.texts("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")) == count
	})
}

func (s *site) wantStatuses(want ...string) {
	s.t.Helper()
	equal(s.t, "statuses", s.texts("SELECT id || ' ' || status FROM tickets WHERE status <> 'open' ORDER BY id"), want)
}

func TestALargeFileIsCheckedInTheBackgroundAndTheRunIsHeldToThat(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert())
	release := s.holdValidate()
	opened := s.signIn("staff").Get(tickets).Click("Import")
	waiting := opened.Upload(form("_try_first", "5"), webtest.TextFile("file", "big.csv", largeSheet("1,waits", "2,closed", "3,open", "4,bad"))).Follow().
		Says("#checking", "Waiting for a worker")
	if !strings.Contains(string(waiting.Body), `http-equiv="refresh"`) {
		t.Error("the page does not reload where scripts are off")
	}
	s.signIn("colleague").Get(waiting.Path).Want(404)
	s.work()
	waiting.Until("#checking", "Checked 4 of 4 rows")
	release()
	check := waiting.Until("#changes", "0 new, 2 changed, 1 unchanged, 1 with problems").Has(1, "[name=_try_first][value='5']")
	check.Click("Download the old and new values").Want(200)
	s.wantRuns(0)

	s.exec("UPDATE tickets SET status = 'theirs' WHERE id = 2")
	check.Submit(nil).Follow().Ends("Completed with errors").Says("#failures", "has changed since the file was checked")
	s.wantStatuses("1 waits", "2 theirs")
}

func TestALargeFileIsAskedAboutAndCheckedAgainWithTheAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	file := strings.Replace(largeSheet("1,k\xf8eslo", "2,b", "3,c"), "id,status", "ticket,remark", 1)
	uploadSheet(s.signIn("staff"), file).Follow().Until("#questions", "křeslo").
		Submit(form("_sheet.encoding", "windows-1250", "_sheet.column.note", "2")).Follow().Until("#preview", "křeslo").
		Submit(nil).Follow().Ends("Completed")
	s.wantNotes("křeslo", "b", "c")

	uploadSheet(s.signIn("staff"), "%PDF-"+file).Follow().Until("#action", "This is not a CSV file")
}

func TestACheckWhoseWorkerIsLostIsBegunAgainUntilItsAttemptsRunOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert())
	v := s.signIn("staff")
	lose := func(times int) *webtest.Page {
		waiting := uploadSheet(v, largeSheet("1,a", "2,b", "3,c")).Follow()
		s.exec(`WITH lost AS (UPDATE rundesk.import_checks SET attempts = ?, losses = ? WHERE attempts = 0 RETURNING id)
			INSERT INTO rundesk.import_check_packs SELECT id, 2, 4, '{2}', '{2}', '{}', 'left behind' FROM lost`, times, times)
		return waiting
	}
	once, always := lose(1), lose(3)
	// Lines that are slow to delete must not keep a check from ending.
	holder := s.db.Begin()
	defer holder.Rollback()
	holder.Exec("SELECT FROM rundesk.import_check_packs WHERE check_id IN (SELECT id FROM rundesk.import_checks WHERE losses = 3) FOR UPDATE")
	s.work()
	once.Until("#changes", "3 changed").Has(3, "#changes tbody tr")
	always.Until("#action", "each time its worker was lost")
}

func TestNoCheckIsQueuedWhileBackgroundRunsAreOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(), func(_ *helpDesk, c *rundesk.Config) { c.DisableAsync = true })
	s.signIn("staff").Get(tickets+"/actions/import").Want(409).Says("main", "RUNDESK_ASYNC=false")
	s.bearer("staff").callWithParts("call", callJSON("import", `"check_in_background":true`), "file", largeSheet("1,a")).refused(409, "RUNDESK_ASYNC=false")
	equal(t, "checks", s.texts("SELECT id FROM rundesk.import_checks"), nil)
}

func TestOnlySoManyOfScriptsLargeFilesAreCheckedAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert())
	release, c := s.holdValidate(), s.bearer("staff")
	preview := func(file string) {
		c.callWithParts("call", callJSON("import", `"preview":true`), "file", file).want(200)
	}
	var calls sync.WaitGroup
	for range dispatch.LargeChecksAtOnce + 1 {
		calls.Go(func() { preview(largeSheet("1,waits", "2,a", "3,b")) })
	}
	s.awaitValidating(dispatch.LargeChecksAtOnce)
	await.Until(t, "every file is stored", func() bool {
		return len(s.texts("SELECT id FROM rundesk.files WHERE size IS NOT NULL")) == dispatch.LargeChecksAtOnce+1
	})
	preview("id,status\n1,small\n")
	equal(t, "checks under way", len(s.texts("SELECT id FROM rundesk.import_checks WHERE result IS NULL")), dispatch.LargeChecksAtOnce)
	release()
	calls.Wait()
}

func TestAScriptsCallCanBeHeldToItsCheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert())
	c := s.bearer("staff")
	const file = "id,status\n1,a\n2,b\n"
	id := c.callWithParts("call", callJSON("import", `"check_in_background":true`), "file", file).want(202).is("status", "checking").at("check_id")
	held := `"check":"` + id + `"`
	c.get("/v1/checks/"+id).is("state", "waiting")
	c.call("import", held).refused(409, "has not ended")
	s.work()
	c.until("/v1/checks/"+id, "state", "checked").is("changes.updated", "2", "total", "2")

	c.callWithParts("call", callJSON("import", held), "file", file+"3,c\n").refused(409, "another file")
	c.call("import", held, `"sheet":{"header_row":2}`).refused(409, "other options")
	s.bearer("colleague").call("import", held).refused(422, "not one that you made")
	c.call("report", held).refused(400, "reads no sheet")
	s.wantRuns(0)

	s.exec("UPDATE tickets SET status = 'theirs' WHERE id = 2")
	c.ended(c.callWithParts("call", callJSON("import", held), "file", file).want(202).execution(), "completed_with_errors")
	s.wantStatuses("1 a", "2 theirs")

	id = c.callWithParts("call", callJSON("import", `"preview":true`), "file", file).want(200).at("preview.check.id")
	c.ended(c.call("import", `"check":"`+id+`"`).want(202).execution(), "completed")
	s.wantStatuses("1 a", "2 b")

	id = c.callWithParts("call", callJSON("import", `"check_in_background":true`), "file", "status\na\n").want(202).at("check_id")
	if said := c.until("/v1/checks/"+id, "state", "failed").at("message"); !strings.Contains(said, `"id" is missing`) {
		t.Errorf("the check says %q", said)
	}
}

func TestAnApproverSeesTheCheckAsFarAsTheyReachAndTheRunIsHeldToIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(), func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource[1].Approval = &ix.Approval{Approvers: ix.Roles("viewer")}
		d.tickets.Policy = byTenant.Narrow("not-2", func(db *gorm.DB, a ix.Actor) *gorm.DB { return db.Where("id <> 2 OR ?", staff(a)) })
	}).work()
	c, approver := s.bearer("staff"), s.bearer("viewer")
	request := c.callWithParts("call", callJSON("import"), "file", "id,subject\n1,first\n2,second\n").want(202).pending()
	page := s.signIn("viewer").Get("/t/acme"+strings.TrimPrefix(request, "/v1")).
		Says("#changes", "2 changed", "Subject 1 → first", "(not shown) → second").Omits("Subject 2")
	id := approver.get(request+"/preview").is("check.rows.0.fields.subject.before", "Subject 1", "check.rows.1.fields.subject.hidden", "true").at("check.id")
	s.bearer("colleague").get("/v1/checks/" + id).want(404)
	s.bearer("outsider").get("/v1/checks/" + id).want(404)
	page.Click("Download the old and new values").Want(200).Omits("Subject 2")

	s.exec("UPDATE tickets SET subject = 'theirs' WHERE id = 1")
	c.ended("/v1/executions/"+approver.post(request+"/approve", "{}").want(202).at("execution.id"), "completed_with_errors")
	equal(t, "subjects", s.texts("SELECT subject FROM tickets WHERE id < 3 ORDER BY id"), []string{"theirs", "second"})
	approver.get("/v1/checks/" + id).want(404)
}

func TestAnApproverIsNotShownWhatValidateOrTextMakesOfWhatTheyCannotSee(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(), func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource[1].Approval = &ix.Approval{Approvers: ix.Roles("viewer")}
		d.tickets.Policy = byTenant.Narrow("not-2", func(db *gorm.DB, a ix.Actor) *gorm.DB { return db.Where("id <> 2 OR ?", staff(a)) })
		d.tickets.Columns[3].Text = func(ticket *Ticket) string { return ticket.Status + ticket.Note }
		d.tickets.Columns[5].Allow = staff
	})
	s.exec("UPDATE tickets SET note = CASE id WHEN 1 THEN ' for staff' ELSE '' END")
	request := s.bearer("staff").callWithParts("call", callJSON("import"), "file", "id,status\n1,a\n2,quotes\n3,quotes\n4,b\n").want(202).pending()
	page := s.signIn("viewer").Get("/t/acme"+strings.TrimPrefix(request, "/v1")).
		Says("#changes", "(not shown) → (not shown)", "a record that you cannot see", "cannot be that for Subject 3", "open → b").Omits("Subject 2", "for staff")
	page.Click("Download the old and new values").Want(200).Omits("Subject 2", "for staff")
}

// exportAll returns the file of an export of the list at an address.
func exportAll(v *webtest.Visitor, list string, filled url.Values) string {
	run := v.Get(list).Press("Export", url.Values{"all": {"1"}, "shown": nil}).Follow().Submit(filled).Follow().Ends("Completed")
	return string(v.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body)
}

func TestAFileFromAnExportWarnsOfWhatHasChangedSince(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(), withExport).work()
	v := s.signIn("staff")
	older := exportAll(v, tickets, nil)
	s.exec("UPDATE tickets SET status = 'theirs' WHERE id IN (2, 3)")
	newer := exportAll(v, tickets, nil)
	s.exec("UPDATE tickets SET note = 'not imported' WHERE id = 1")
	edit := strings.NewReplacer("Subject 1,", "Mine,", "Subject 3,1,open", "Subject 3,1,mine").Replace

	// Row 3 takes a colleague's change back, and row 4 replaces one.
	check := uploadSheet(v, edit(older)).Says("#stale", "2 tickets have changed since", "rows 3, 4.").Says("#changes", "3 changed")
	check.Click("List what is overwritten").Has(2, "tbody tr").Says("tbody", "theirs → open", "theirs → mine")
	uploadSheet(v, edit(newer)).Says("#changes", "1 changed").Has(0, "#stale")
	uploadSheet(v, "id,status\n2,x\n3,y\n4,z\n").Says("#changes", "3 changed").Has(0, "#stale")
	uploadSheet(v, "id;status\n2;open\n").Says("#stale", "The ticket in row 2 has changed since")

	c := s.bearer("staff")
	c.callWithParts("call", callJSON("import", `"preview":true`), "file", older).is("preview.check.changed_since_export", "2", "preview.check.rows.0.changed_since_export", "true")
	if warning := c.callWithParts("call", callJSON("import"), "file", older).want(202).at("warnings.0"); !strings.Contains(warning, "2 tickets have changed since") {
		t.Errorf("a script is told %q", warning)
	}
}

func TestAnExportFollowsTheListAndNamesOtherRecordsAsTheImportTakesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(), withExport).work()
	s.exec("DELETE FROM tickets WHERE id BETWEEN 4 AND 10; UPDATE tickets SET subject = 'OKT-12' WHERE id = 2; UPDATE tickets SET folder_id = 9 WHERE id = 3")
	v := s.signIn("staff")
	file := exportAll(v, tickets+"?sort=-subject", url.Values{"columns": {"id", "subject", "folder_id"}, "references": {"title"}})
	equal(t, "the page's file", file, "\ufeffid,subject,folder\r\n3,Subject 3,\r\n1,Subject 1,Inbox\r\n2,'OKT-12,Billing\r\n")
	uploadSheet(v, file).Says("#changes", "0 changed, 3 unchanged")

	c := s.bearer("staff")
	run := c.call("export", `"targets":{"ids":[1,2],"sort":"subject"}`, `"input":{"columns":["subject","folder_id"]}`).want(202).execution()
	c.ended(run, "completed")
	equal(t, "the script's file", string(c.get(run+"/result").Body), "\ufeffsubject,folder_id\r\nOKT-12,2\r\nSubject 1,1\r\n")
	c.call("export", `"targets":{"ids":[1],"sort":"status"}`).refused(400, `sorted by "status"`)
	c.call("export", onIDs("1"), `"input":{"columns":["tenant_id"]}`).refused(422, "columns")
	c.call("flag", `"targets":{"ids":[1],"sort":"id"}`).refused(422, "only in an export")
}

func TestAnExportGivesTheCodeThatTheImportDeclares(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert(ix.ReferBy("folder", "name")), withExport).work()
	file := exportAll(s.signIn("staff"), tickets, url.Values{"columns": {"id", "folder_id"}, "references": {"code"}, "format": {"xlsx"}})
	equal(t, "the first rows", readSheet(t, []byte(file))[:3], []string{"id|folder", "#1|Inbox", "#2|Billing"})
}

func TestChosenColumnsAreRememberedForTheTenantAndTheAction(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	const file = "ticket,note,remark\n1,wrong,right\n"
	uploadSheet(s.signIn("staff"), file).Submit(form("_sheet.column.note", "3")).Want(200).Submit(nil).Follow().Ends("Completed")

	colleague := s.signIn("colleague")
	uploadSheet(colleague, strings.Replace(file, "1", "2", 1)).Says("#check", "C: remark (remembered)").Submit(nil).Follow().Ends("Completed")
	uploadSheet(colleague, "remark,extra,ticket\nmoved,x,3\n").Says("#check", "A: remark (remembered)").Submit(nil).Follow().Ends("Completed")
	c := s.bearer("staff")
	c.ended(c.callWithParts("call", callJSON("import"), "file", "ticket,note,remark\n4,script,no\n").want(202).execution(), "completed")
	s.wantNotes("right", "right", "moved", "script")
	uploadSheet(colleague, "note,remark,ticket\nits own,x,3\n").Want(200).Omits("remembered")
	s.signIn("outsider").Get("/t/globex/tickets").Click("Import").Upload(nil, webtest.TextFile("file", "a.csv", file)).Want(200).Omits("remembered")
}

func TestRetryIsNotOfferedForRowsThatValidateRejectsByThemselves(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for policy, ending := range map[ix.FailurePolicy]string{ix.Continue: "Completed with errors", ix.Halt: "Failed", ix.Transactional: "Failed"} {
		perRow := ix.PerRow("import", func(context.Context, *ix.Run[ix.Upload], subjectRow) error { return nil }, ix.OnFailure(policy))
		for _, declared := range []change{withUpsert(ix.OnFailure(policy)), withResource("import", ix.Async(perRow))} {
			t.Run(string(policy), func(t *testing.T) {
				t.Parallel()
				v := newSite(t, declared).work().signIn("staff")
				for status, offers := range map[string]int{"bad": 0, "asks": 1} {
					uploadSheet(v, fmt.Sprintf("id,status\n1,a\n2,%s\n3,c\n", status)).Submit(nil).Follow().Ends(ending).
						Has(offers, "[href*='/retry'], [action*='/retry'], [formaction*='/retry']")
				}
			})
		}
	}
}

func TestAScriptsFileIsReadAsItAlwaysWasWhereAPersonIsAsked(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	c := s.bearer("staff")
	for file, sheet := range map[string]string{
		"ticket,note,other\n1,\"one,two\nthree,four\",x\n": `{}`,
		"ticket,note\n2,'quoted'\n":                        `{}`,
		"2025,2026\n3,years\n":                             `{"column.ticket":1,"column.note":2}`,
		"a,b;c\n4,x;y\n":                                   `{"column.ticket":1,"column.note":2}`,
	} {
		uploadSheet(s.signIn("staff"), file).Want(422).Has(1, "#questions")
		reply := c.callWithParts("call", callJSON("import", `"sheet":`+sheet), "file", file).want(202)
		if reply.find("warnings") == nil {
			t.Errorf("%q gives no warning", file)
		}
		c.ended(reply.execution(), "completed")
	}
	s.wantNotes("one,two\nthree,four", "'quoted'", "years", "x;y")
	// These lines are whole records, which were never read rightly.
	c.callWithParts("call", callJSON("import"), "file", "note,ticket\n\"big,5\nx,6\npipe 3\",7\n").refused(422, "sheet.quote", "row 2")
}

func TestAScriptsRowsThatRepeatAKeyAreAppliedInOrderAndNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert()).work()
	const file = "id,status\n1,a\n2,b\n1,c\n"
	uploadSheet(s.signIn("staff"), file).Says("#changes", "2 with problems")
	c := s.bearer("staff")
	reply := c.callWithParts("call", callJSON("import"), "file", file).want(202)
	if warning := reply.at("warnings.0"); !strings.Contains(warning, "rows 2 and 4") {
		t.Errorf("the warning is %q", warning)
	}
	c.ended(reply.execution(), "completed")
	s.wantStatuses("1 c", "2 b")
}
