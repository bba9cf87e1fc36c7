package web_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type ticketRow struct {
	Ticket int64      `form:"ticket,required"`
	Note   string     `form:"note,required"`
	Due    *time.Time `form:"due,date"`
}

func withImport(policy ix.FailurePolicy) change {
	return withResource("import", ix.Async(ix.PerRow("import", func(_ context.Context, r *ix.Run[ix.Upload], row ticketRow) error {
		var ticket Ticket
		if err := r.DB.Take(&ticket, row.Ticket).Error; err != nil {
			return err
		}
		if row.Due != nil {
			row.Note += row.Due.Format(" Jan 2")
		}
		return touch(r.DB, &ticket, row.Note)
	}, ix.OnFailure(policy))))
}

func uploadSheet(v *webtest.Visitor, text string) *webtest.Page {
	return v.Get(tickets).Click("Import").Upload(nil, webtest.TextFile("file", "notes.csv", text))
}

func (s *site) wantNotes(notes ...string) {
	s.t.Helper()
	equal(s.t, "notes", s.texts("SELECT note FROM tickets WHERE touches > 0 ORDER BY id"), notes)
}

func TestUploadLeadsToTheCheckPageAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	check := uploadSheet(s.signIn("staff"), "Notes\n\nNote;Ticket;Colour\nConceição;1;red\nb;two;red\n").Want(200).
		Says("#check", "Nothing has been changed yet", "UTF-8 (detected)", "Semicolon (detected)", "Row 3 (detected)", "Not imported: Colour.").
		Says("#preview", "Conceição", "Every row").Says("#problems", "At least 1 row will fail", `Row 5: Ticket (column B): "two" is not a number.`).
		Says("footer .primary", "Import 2 rows")
	check.Press("Check again", nil).Want(200).Has(1, "#check")
	s.wantRuns(0)

	run := check.Submit(nil).Follow().Ends("Completed with errors").Says("#failures", "Row 5", "Ticket (column B)")
	check.Submit(nil).LeadsTo(run.Path)
	s.wantTouched("1")
	s.wantNotes("Conceição")
}

func TestAChangedChoiceOrFileIsShownAgainBeforeItRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	opened := s.signIn("staff").Get(tickets).Click("Import")
	changed := opened.Upload(nil, webtest.TextFile("file", "notes.csv", "ticket,note,other\n1,first,second\n")).Want(200).Says("#preview", "first").
		Submit(form("_sheet.column.note", "3")).Want(200).Says("#preview", "second")
	_, seen := changed.Form("Import 1 row")
	replaced := opened.Upload(seen, webtest.TextFile("file", "notes.csv", "ticket,note,other\n2,third,fourth\n")).Want(200).Says("#preview", "fourth")
	s.wantRuns(0)
	replaced.Submit(nil).Follow().Ends("Completed")
	s.wantNotes("fourth")
}

func TestWhatWasChosenForOneFileIsNotAppliedToAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	opened := s.signIn("staff").Get(tickets).Click("Import")
	_, seen := opened.Upload(nil, webtest.TextFile("file", "a.csv", "ticket,other,remark,due\n1,x,first,03/04/2026\n")).
		Submit(form("_sheet.column.note", "3", "_sheet.format.due", "day-first", "_sheet.delimiter", "comma")).Want(200).Form("Import 1 row")
	opened.Upload(seen, webtest.TextFile("file", "b.csv", "ticket;note;other;due\n2;second;y;03/04/2026\n")).Want(422).
		Says("#check", "matched by their names again").Says("#questions", "03/04/2026").
		Submit(form("_sheet.format.due", "month-first")).Want(200).Submit(nil).Follow().Ends("Completed")
	s.wantNotes("second Mar 4")
}

func TestAPersonIsAskedForTheEncodingAndAScriptIsWarned(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	uploadSheet(s.signIn("staff"), "ticket,note\n1,k\xf8eslo\n").Want(422).
		Says("#questions", "Western European (Windows-1252) køeslo", "Central European (Windows-1250) křeslo").Submit(nil).Want(422).
		Submit(form("_sheet.encoding", "windows-1250")).Want(200).Submit(nil).Follow().Ends("Completed")

	c := s.bearer("staff")
	reply := c.callWithParts("call", callJSON("import"), "file", "ticket,note,dew\n2,caf\xe9,x\n").want(202)
	id := path.Base(reply.execution())
	for _, said := range []answer{reply, c.ended(reply.execution(), "completed")} {
		if warnings := fmt.Sprint(said.value.(map[string]any)["warnings"]); !strings.Contains(warnings, "assumed to be windows-1252") || !strings.Contains(warnings, "Not imported: dew.") {
			t.Errorf("the warnings are %s", warnings)
		}
	}
	s.signIn("staff").Get("/t/acme/runs/"+id).Says("main", "assumed to be windows-1252", "Not imported: dew.")
	if page := s.signIn("viewer").Get("/t/acme/runs/" + id); strings.Contains(string(page.Body), "Not imported") {
		t.Error("someone who may not read the file is shown its headers")
	}
	s.wantNotes("křeslo", "café")
}

func TestAFileWithNoColumnNamesKeepsItsFirstRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	run := uploadSheet(s.signIn("staff"), "1,first\n2,second\n").Want(422).Says("#questions", "Row 1 may be a record", "The file has no column names").
		Submit(form("_sheet.header_row", "none")).Want(422).Says("#check", "B (such as “first”)").
		Submit(form("_sheet.column.ticket", "1", "_sheet.column.note", "2")).Want(200).Submit(nil).Follow().Ends("Completed")
	s.wantNotes("first", "second")
	equal(t, "the kind of "+run.Path, s.texts("SELECT kind FROM rundesk.runs"), []string{"per_row+revised"})
}

func TestRetryIsNotOfferedForCellsThatCanOnlyFailAgain(t *testing.T) {
	t.Parallel()
	for policy, ending := range map[ix.FailurePolicy]string{ix.Continue: "Completed with errors", ix.Halt: "Failed", ix.Transactional: "Failed"} {
		s := newSite(t, withImport(policy)).work()
		s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 1")
		const retry = "[href*='/retry'], [action*='/retry'], [formaction*='/retry']"
		run := uploadSheet(s.signIn("staff"), "ticket,note\n1,a\ntwo,b\n3,c\n").Submit(nil).Follow().Ends(ending)
		if policy != ix.Transactional {
			s.exec("UPDATE tickets SET status = 'open'")
			run = run.Has(1, retry).Press("Retry what did not succeed", nil).Follow().Ends(ending)
		}
		run.Has(0, retry).Says("main", "Download the failed")
	}
}

func TestAMissingRequiredColumnStopsUntilItIsMapped(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	const file = "ticket,remark\n1,hello\n"
	stopped := uploadSheet(s.signIn("staff"), file).Want(422).
		Says("#check", `The required column "note" is missing. Add it, or choose the column that holds it.`).Submit(nil).Want(422)
	s.bearer("staff").callWithParts("call", callJSON("import"), "file", file).refused(422, `"note" is missing`, "column.note")
	s.wantRuns(0)
	stopped.Submit(form("_sheet.column.note", "2")).Want(200).Submit(nil).Follow().Ends("Completed")
	s.wantNotes("hello")
}

func TestAnAmbiguousDateIsAskedAboutAndNeverGuessed(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	asked := uploadSheet(s.signIn("staff"), "ticket,note,due\n1,page,03/04/2026\n").Want(422).
		Says("#questions", "due (column C)", "03/04/2026").Submit(nil).Want(422)
	c := s.bearer("staff")
	call := func(fields ...string) answer {
		return c.callWithParts("call", callJSON("import", fields...), "file", "ticket,note,due\n2,script,03/04/2026\n")
	}
	call().refused(422, "sheet.format.due", "day-first", "03/04/2026")
	call(`"sheet":{"format.due":"sideways"}`).refused(422, "format.due", "sideways")
	call(`"sheet":{"format.dew":"day-first"}`).refused(422, "dew")
	c.call("report", `"sheet":{"header_row":1}`).refused(400, "reads no sheet")
	s.wantRuns(0)

	asked.Submit(form("_sheet.format.due", "day-first")).Want(200).Says("#preview", "2026-04-03").Submit(nil).Follow().Ends("Completed")
	c.ended(call(`"sheet":{"format.due":"month-first"}`).want(202).execution(), "completed")
	s.wantNotes("page Apr 3", "script Mar 4")
}

func TestAFileThatCannotBeReadSaysHowToSaveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue))
	uploadSheet(s.signIn("staff"), "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"+strings.Repeat("\x00", 600)).Want(422).Says("#action", "notes.csv: ", ".xlsx")
	s.wantRuns(0)
}

func TestAChoiceThatCannotReadTheFileCanBeChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	uploadSheet(s.signIn("staff"), "ticket,note\n1,caf\xe9\n").Submit(form("_sheet.encoding", "utf-8")).Want(422).
		Says("#check", "Row 2 has characters that are not UTF-8").Has(1, "select[name='_sheet.encoding'] [value=utf-8][selected]").
		Submit(form("_sheet.encoding", "windows-1252")).Want(200).Submit(nil).Follow().Ends("Completed")
	s.wantNotes("café")
}

func TestTheTemplateHasTheRowsColumns(t *testing.T) {
	t.Parallel()
	opened := newSite(t, withImport(ix.Continue)).signIn("staff").Get(tickets).Click("Import")
	for _, format := range []string{"CSV", "Excel"} {
		equal(t, format, readSheet(t, opened.Click(format).Body), []string{"ticket|note|due"})
	}
}

func TestFailedRowsCanBeFixedAndUploadedAsTheyAre(t *testing.T) {
	t.Parallel()
	s := newSite(t, withImport(ix.Continue)).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 3")
	v := s.signIn("staff")
	run := uploadSheet(v, "ticket;note;due\n1;a;25/04/2026\ntwo;=SUM(1+1);03/04/2026\n3;00099;\n").Submit(nil).Follow().Ends("Completed with errors")
	file := string(run.Click("Download the failed rows").Body)
	if !strings.Contains(file, ";'=SUM(1+1);") || !strings.Contains(file, "The ticket is stuck.") {
		t.Errorf("the file lacks inert text or a reason: %s", file)
	}
	s.signIn("viewer").Get(run.Path + "/failed-rows").Want(403)
	s.signIn("outsider").Get(strings.Replace(run.Path, "acme", "globex", 1) + "/failed-rows").Want(404)

	s.exec("UPDATE tickets SET status = 'open'")
	uploadSheet(v, strings.Replace(file, "two;", "2;", 1)).Want(200).Submit(nil).Follow().Ends("Completed")
	s.wantTouched("1", "2", "3")
	s.wantNotes("a Apr 25", "=SUM(1+1) Apr 3", "00099")
}

func TestTheDownloadOfAStoppedImportHasEveryRowThatWasNotApplied(t *testing.T) {
	t.Parallel()
	const stuck, stopped = "|The ticket is stuck.", "|Not applied, because the run stopped."
	for policy, want := range map[ix.FailurePolicy][]string{
		ix.Halt:          {"4|d" + stuck, "5|e" + stopped},
		ix.Transactional: {"1|a" + stopped, "2|b" + stopped, "3|c" + stopped, "4|d" + stuck, "5|e" + stopped},
	} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withImport(policy)).work()
			s.exec("UPDATE tickets SET status = 'stuck' WHERE id IN (2, 4)")
			v := s.signIn("staff")
			first := uploadSheet(v, "ticket,note\n1,a\n\n2,b\n3,c\n4,d\n5,e\n").Submit(nil).Follow().Ends("Failed")
			const download = "Download the failed and remaining rows"
			equal(t, "rows left by the first run", len(readSheet(t, first.Click(download).Body))-1, 5-len(s.texts("SELECT id FROM tickets WHERE touches > 0")))

			s.exec("UPDATE tickets SET status = 'open' WHERE id = 2")
			file := first.Press("Retry what did not succeed", nil).Follow().Ends("Failed").Click(download).Body
			equal(t, "rows left by its retry", readSheet(t, file)[1:], want)

			s.exec("UPDATE tickets SET status = 'open'")
			uploadSheet(v, string(file)).Submit(nil).Follow().Ends("Completed")
			s.wantTouched(span(1, 5)...)
		})
	}
}
