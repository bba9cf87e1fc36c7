package web

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// This file shows what a built-in import would change: on its check page, as a list and as a file.

// firstCheckLines is how many rows the check page itself lists.
const firstCheckLines = 10

func (c *request) checkURL(id string) string { return c.root + "/-/checks/" + id }

// addChanges puts what a built-in import would change, if that is known, on its check page.
func (f *formPage) addChanges(page *ui.SheetCheck, read *service.SheetCheck) (err error) {
	if page.Changes, err = f.importChanges(read.CheckID); page.Changes == nil {
		return err
	}
	page.Warnings = slices.DeleteFunc(page.Warnings, func(warning string) bool { return warning == page.Changes.Stale })
	return f.addProblems(page, read)
}

// addProblems lists the problems of the comparison with the records, if that found more than reading the cells did.
func (f *formPage) addProblems(page *ui.SheetCheck, read *service.SheetCheck) error {
	check, err := f.caller.ImportCheck(read.CheckID)
	if err != nil || check.Problems == read.ProblemRows {
		return err
	}
	page.Failing, page.Problems = willFail(f.lang, check.Problems), nil
	for line, err := range check.AllLines() {
		if err != nil {
			return err
		}
		if !line.Reason.IsZero() {
			page.Problems = append(page.Problems, problemOfRow(f.lang, line.Number, line.Reason))
		}
		if int64(len(page.Problems)) == min(check.Problems, importer.MaxProblems) {
			break
		}
	}
	return nil
}

// importChanges sums a check up, with its first lines. It returns nil unless the rows were compared with the records.
func (c *request) importChanges(id string) (*ui.ImportChanges, error) {
	if id == "" {
		return nil, nil
	}
	check, err := c.caller.ImportCheck(id)
	if err != nil || !check.Compared {
		return nil, err
	}
	lines, next, err := check.Lines(0, firstCheckLines)
	if err != nil {
		return nil, err
	}
	changes := &ui.ImportChanges{Summary: c.lang.Text(check.Summary()), Rows: checkTable(c.lang, check, lines), DownloadURL: c.checkURL(id) + "/changes.csv"}
	changes.Rows.Pager.Summary = c.lang.Say("Every row that changes something or has a problem")
	if next > 0 {
		changes.AllURL = c.checkURL(id)
		changes.Rows.Pager.Summary = c.lang.Say("The first %d rows that change something or have a problem", firstCheckLines)
	}
	if check.Stale > 0 {
		changes.Stale, changes.StaleURL = c.lang.Text(check.Warnings[0]), c.checkURL(id)+"?only=stale"
	}
	return changes, nil
}

func outcomeCell(lang *locale.Language, line service.CheckLine) ui.Cell {
	switch {
	case line.Stale:
		return ui.Cell{Text: lang.Say("Changed since the export"), Tone: "warn"}
	case line.Outcome == service.WouldCreate:
		return ui.Cell{Text: lang.Say("New"), Tone: "good"}
	case line.Outcome == service.WouldUpdate:
		return ui.Cell{Text: lang.Say("Changed"), Tone: "info"}
	}
	return ui.Cell{Text: lang.Say("Problem"), Tone: "bad"}
}

func checkTable(lang *locale.Language, check *service.ImportCheck, lines []service.CheckLine) ui.Table {
	table := ui.Table{
		Headers: []ui.Header{{Label: lang.Say("Row"), Number: true}, {Label: lang.Say("Result")}, {Label: lang.Say("Values")}},
		Empty:   ui.Empty{Icon: "check", Title: lang.Say("Nothing to list"), Text: lang.Say("No more rows change anything.")},
	}
	for _, line := range lines {
		var changes []string
		for _, field := range line.Fields {
			if input, notation := check.Input(field), forms.NotationOf(lang); input != nil {
				field.After = notation.Write(input, field.After)
				if field.Before != nil {
					field.Before = new(notation.Write(input, *field.Before))
				}
			}
			text := storable.Clean(field.After, 200)
			if field.Hidden && text == service.NotShown {
				text = lang.Say("(not shown)")
			}
			if line.Outcome == service.WouldUpdate {
				text = storable.Clean(oldValue(lang, field, lang.Say("(empty)")), 200) + " → " + text
			}
			changes = append(changes, lang.Label(check.Label(field))+": "+text)
		}
		title := catalog.TitleAsText(check.View.Resource.Noun, line.Key, line.Title)
		values := ui.Cell{Text: cmp.Or(lang.Text(line.Reason), strings.Join(changes, " · ")), Note: lang.Text(title), Wrap: true}
		table.Rows = append(table.Rows, []ui.Cell{{Text: strconv.Itoa(line.Number), Number: true}, outcomeCell(lang, line), values})
	}
	return table
}

func oldValue(lang *locale.Language, field service.CheckedField, ifEmpty string) string {
	switch {
	case field.Hidden:
		return lang.Say("(not shown)")
	case field.Before == nil || *field.Before == "":
		return ifEmpty
	}
	return *field.Before
}

// onCheck serves a route about the check that its path names, once its rows have been compared with the records.
func onCheck(handle func(*request, *service.ImportCheck) error) handler {
	return func(c *request) error {
		check, err := c.caller.ImportCheck(c.Param("check"))
		if err != nil {
			return err
		}
		if !check.Compared {
			return service.ErrNotFound
		}
		return handle(c, check)
	}
}

func downloadCheck(c *request, check *service.ImportCheck) error {
	return c.Attach(check.View.Resource.Name+"-changes.csv", sheets.ContentTypes[sheets.CSV], func(w io.Writer) error { return writeCheck(w, check) })
}

// listCheck sends a page of a check's rows.
func listCheck(c *request, check *service.ImportCheck) error {
	after, err := strconv.ParseInt("0"+c.query.Get("after"), 10, 64)
	if err != nil {
		return fault.New(fault.BadRequest, "This link to a list of changes is not valid.")
	}
	address, title, query := c.checkURL(check.ID), c.lang.Say("What the import will change"), url.Values{}
	if check.OnlyStale = c.query.Get("only") == "stale"; check.OnlyStale {
		title, query = c.lang.Say("Changes since the export that the import will overwrite"), url.Values{"only": {"stale"}}
	}
	lines, next, err := check.Lines(after, pageSize)
	if err != nil {
		return err
	}
	page := ui.ListPage{Table: checkTable(c.lang, check, lines), Actions: []ui.Link{{Label: c.lang.Say("Download CSV"), Icon: "download", URL: address + "/changes.csv"}}}
	page.Table.Pager = ui.Pager{Summary: c.lang.Text(check.Summary()), PreviousLabel: c.lang.Say("First")}
	if after > 0 {
		page.Table.Pager.Previous = withQuery(address, query)
	}
	if next > 0 {
		page.Table.Pager.Next = withQuery(address, withParam(query, "after", strconv.FormatInt(next, 10)))
	}
	if page.Frame, err = frameOf(c, title, check.View.Resource.Name, listCrumbs(c.lang, check.View)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.CheckLinesPage(page))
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
		if line.Stale {
			line.Reason = message.New("The record has changed since the file was exported.")
		}
		for _, field := range line.Fields {
			err := out.Write([]sheets.Cell{
				{Text: strconv.Itoa(line.Number), Kind: sheets.Number}, {Text: string(line.Outcome)}, {Text: line.Key}, {Text: line.Title},
				{Text: field.Name}, valueCell(check, field, oldValue(locale.English, field, "")), valueCell(check, field, field.After), {Text: line.Reason.String()},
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
