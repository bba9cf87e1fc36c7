package web_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/input/sheets"
)

func withExport(d *helpDesk, _ *rundesk.Config) {
	d.tickets.Bulk = append(d.tickets.Bulk, ix.Export[Ticket](staff))
}

// readSheet gives each row, the header first, with bars between its cells and # before a workbook's number.
func readSheet(t *testing.T, file []byte) []string {
	t.Helper()
	sheet, err := sheets.Open(bytes.NewReader(file), int64(len(file)), sheets.Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer sheet.Close()
	rows := []string{strings.Join(sheet.Header(), "|")}
	for row, err := range sheet.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		texts := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			if texts[i] = cell.Text; cell.Kind == sheets.Number {
				texts[i] = "#" + cell.Text
			}
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	return rows
}

func TestExportHasWhatIsInScopeWhenItRunsAndReportsTheRest(t *testing.T) {
	t.Parallel()
	for format, number := range map[string]string{"csv": "", "xlsx": "#"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withExport)
			s.exec("UPDATE tickets SET subject = '=SUM(1+1)', note = '00099', folder_id = -75 WHERE id = 1")
			v := s.signIn("staff")
			run := choose(v, "Export", "1", "2", "3", "4", "9001").Submit(form("format", format)).Follow()
			s.exec("UPDATE tickets SET tenant_id = 2 WHERE id = 2; DELETE FROM tickets WHERE id = 3")
			s.work()
			run = run.Ends("Completed with errors").Says("#failures", "Ticket 2", "Ticket 3").Says("main", "2 of 4 tickets")

			address := run.Attrs("a[href*='/files/']", "href")[0]
			file := v.Get(address).Want(200).Body
			equal(t, "the file", readSheet(t, file), []string{
				"id|subject|folder_id|status|opened_at|note",
				fmt.Sprintf("%s1|=SUM(1+1)|%[1]s-75|open|2026-01-15T12:00:00Z|00099", number),
				fmt.Sprintf("%s4|Subject 4|%[1]s2|open|2026-01-15T12:00:00Z|", number),
			})
			if format == "csv" && !bytes.Contains(file, []byte("1,'=SUM(1+1),-75,")) {
				t.Errorf("the text is not inert, or the number is: %s", file)
			}
			s.signIn("viewer").Get(address).Want(403)
		})
	}
}

func TestExportedTimesCarryTheInitiatorsOffset(t *testing.T) {
	t.Parallel()
	s := newSite(t, withExport).work()
	s.exec("UPDATE rundesk.users SET time_zone = 'Europe/Berlin'; UPDATE tickets SET opened_at = '2026-07-15 12:00Z' WHERE id = 2")
	c := s.bearer("staff")
	for _, format := range []string{"csv", "xlsx"} {
		run := c.call("export", onIDs("1,2"), `"input":{"format":"`+format+`"}`).want(202).execution()
		c.ended(run, "completed")
		var times []string
		for _, row := range readSheet(t, c.get(run+"/result").want(200).Body)[1:] {
			times = append(times, strings.Split(row, "|")[4])
		}
		equal(t, format, times, []string{"2026-01-15T13:00:00+01:00", "2026-07-15T14:00:00+02:00"})
	}
}

func TestExportPastAWorksheetsRowsIsRefusedBeforeItStarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, withExport)
	opened := choose(s.signIn("staff"), "Export", "1")
	s.exec("UPDATE rundesk.selections SET total = ?, asked = ?", sheets.MaxWorksheetRows+1, sheets.MaxWorksheetRows+1)
	refused := opened.Submit(form("format", "xlsx")).Want(422).Says(".problem", "1,048,576 records", "at most 1,048,575", "Choose CSV")
	s.wantRuns(0)
	refused.Submit(form("format", "csv")).Want(303)
}

func TestAnyRunsFailuresDownloadInBothFormats(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2; INSERT INTO tickets (id, status) VALUES (9007199254740993, 'stuck')")
	run := startClosing(s.signIn("staff"), "1", "2", "9007199254740993").Ends("Completed with errors")
	// A spreadsheet would round the long key if it were a number.
	for link, number := range map[string]string{"Download CSV": "", "Download XLSX": "#"} {
		equal(t, link, readSheet(t, run.Click(link).Body), []string{
			"key|result|reason|reference", number + "2|failed|The ticket is stuck.|", "9007199254740993|failed|The ticket is stuck.|",
		})
	}
	s.signIn("viewer").Get(run.Path + "/failures.xlsx").Want(403)
}

func TestExportKeepsAMaskedColumnMasked(t *testing.T) {
	t.Parallel()
	s := newSite(t, withExport, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Columns[1].Text = func(*Ticket) string { return "hidden" }
	})
	run := choose(s.work().signIn("staff"), "Export", "1").Submit(form("format", "csv")).Follow().Ends("Completed")
	equal(t, "the row", readSheet(t, run.Click(run.Words("#result a")).Body)[1], "1|hidden|1|open|2026-01-15T12:00:00Z|")
}
