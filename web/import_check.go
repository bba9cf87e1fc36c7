package web

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// This file shows what a built-in import would change: on its check page, as a list and as a file.

const (
	checkParam         = "_check"
	checkAfterParam    = "_after"
	checkDownloadParam = "_download"
	// firstCheckLines is how many rows the check page itself lists.
	firstCheckLines = 10
)

func (f *formPage) checkURL(id string) string { return f.formURL() + "&" + checkParam + "=" + id }

// addChanges puts a check, if there is one, on the check page.
func (f *formPage) addChanges(page *ui.SheetCheck, id string) error {
	if id == "" {
		return nil
	}
	check, err := f.caller.ImportCheck(id)
	if err != nil {
		return err
	}
	lines, next, err := check.Lines(0, firstCheckLines)
	if err != nil {
		return err
	}
	changes := &ui.ImportChanges{Summary: check.Summary().String(), Rows: checkTable(check, lines), DownloadURL: f.checkURL(id) + "&" + checkDownloadParam + "=1"}
	changes.Rows.Pager.Summary = "Every row that changes something or has a problem"
	if next > 0 {
		changes.AllURL = f.checkURL(id)
		changes.Rows.Pager.Summary = message.New("The first %d rows that change something or have a problem", firstCheckLines).String()
	}
	page.Changes = changes
	return nil
}

func outcomeCell(line service.CheckLine) ui.Cell {
	switch line.Outcome {
	case service.WouldCreate:
		return ui.Cell{Text: "New", Tone: "good"}
	case service.WouldUpdate:
		return ui.Cell{Text: "Changed", Tone: "info"}
	}
	return ui.Cell{Text: "Problem", Tone: "bad"}
}

func checkTable(check *service.ImportCheck, lines []service.CheckLine) ui.Table {
	table := ui.Table{
		Headers: []ui.Header{{Label: "Row", Number: true}, {Label: "Result"}, {Label: "Values"}},
		Empty:   ui.Empty{Icon: "check", Title: "Nothing to list", Text: "No more rows change anything."},
	}
	for _, line := range lines {
		var changes []string
		for _, field := range line.Fields {
			text := storable.Clean(field.After, 200)
			if line.Outcome == service.WouldUpdate {
				text = storable.Clean(oldValue(field, "(empty)"), 200) + " → " + text
			}
			changes = append(changes, check.Label(field)+": "+text)
		}
		values := ui.Cell{Text: cmp.Or(line.Reason.String(), strings.Join(changes, " · ")), Note: line.Title, Wrap: true}
		table.Rows = append(table.Rows, []ui.Cell{{Text: strconv.Itoa(line.Number), Number: true}, outcomeCell(line), values})
	}
	return table
}

func oldValue(field service.CheckedField, empty string) string {
	switch {
	case field.Hidden:
		return "(not shown)"
	case field.Before == nil || *field.Before == "":
		return empty
	}
	return *field.Before
}

// listCheck sends a page of a check's rows, or all of them as a file.
func (f *formPage) listCheck(id string) error {
	check, err := f.caller.ImportCheck(id)
	if err != nil {
		return err
	}
	if f.query.Has(checkDownloadParam) {
		return f.Attach(f.form.Resource.Name+"-changes.csv", sheets.ContentTypes[sheets.CSV], func(w io.Writer) error { return writeCheck(w, check) })
	}
	after, err := strconv.ParseInt("0"+f.query.Get(checkAfterParam), 10, 64)
	if err != nil {
		return fault.New(fault.BadRequest, "This link to a list of changes is not valid.")
	}
	lines, next, err := check.Lines(after, pageSize)
	if err != nil {
		return err
	}
	address := f.checkURL(check.ID)
	page := ui.ListPage{Table: checkTable(check, lines), Actions: []ui.Link{{Label: "Download CSV", Icon: "download", URL: address + "&" + checkDownloadParam + "=1"}}}
	page.Table.Pager = ui.Pager{Summary: check.Summary().String(), PreviousLabel: "First"}
	if after > 0 {
		page.Table.Pager.Previous = address
	}
	if next > 0 {
		page.Table.Pager.Next = address + "&" + checkAfterParam + "=" + strconv.FormatInt(next, 10)
	}
	if page.Frame, err = frameOf(f.request, "What the import will change", f.form.Resource.Name, listCrumbs(f.form.View)...); err != nil {
		return err
	}
	return f.render(http.StatusOK, views.TablePage(page))
}

// writeCheck writes a line for each value that would be written, and for each problem.
func writeCheck(w io.Writer, check *service.ImportCheck) error {
	out, err := sheets.NewWriter(w, sheets.CSV, []string{"row", "result", "key", "record", "column", "old", "new", "reason"})
	if err != nil {
		return err
	}
	for line, err := range check.AllLines() {
		if err != nil {
			return err
		}
		if len(line.Fields) == 0 {
			line.Fields = []service.CheckedField{{}}
		}
		for _, field := range line.Fields {
			err := out.Write([]sheets.Cell{
				{Text: strconv.Itoa(line.Number), Kind: sheets.Number}, {Text: string(line.Outcome)}, {Text: line.Key}, {Text: line.Title},
				{Text: field.Name}, valueCell(check, field, oldValue(field, "")), valueCell(check, field, field.After), {Text: line.Reason.String()},
			})
			if err != nil {
				return err
			}
		}
	}
	return out.Close()
}

var plainNumber = regexp.MustCompile(`^-?[0-9]{1,15}(\.[0-9]+)?$`)

// valueCell keeps a number a number, and anything else text.
func valueCell(check *service.ImportCheck, field service.CheckedField, text string) sheets.Cell {
	if check.IsNumber(field) && plainNumber.MatchString(text) {
		return sheets.Cell{Text: text, Kind: sheets.Number}
	}
	return sheets.Cell{Text: text}
}
