package web

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file is the check page: an import's form, shown again with how its file will be read.

const (
	sheetPrefix  = "_sheet."
	checkedField = "_checked"
	// These say which table the page showed.
	headerField    = "_header"
	worksheetField = "_worksheet"
	templateParam  = "_template"
)

// sheetChoices picks out what a person has settled, and the id of the check that they saw.
func sheetChoices(values forms.Values) (choices map[string][]string, checked *string) {
	choices = map[string][]string{}
	for name, given := range values {
		if option, ok := strings.CutPrefix(name, sheetPrefix); ok {
			choices[option] = given
		}
	}
	// Columns that were chosen for another file or worksheet hold only if its header is the same.
	if shown, ok := values[worksheetField]; ok && (len(shown) == 0 || shown[0] != url.Values(choices).Get("worksheet")) {
		choices[importer.ColumnsOfOption] = []string{cmp.Or(url.Values(values).Get(headerField), "unknown")}
	}
	if url.Values(values).Get("_do") == "check" {
		return choices, new("")
	}
	return choices, new(url.Values(values).Get(checkedField))
}

// forgetReading drops what a person chose on the check page of one file, when they have sent another.
func forgetReading(values forms.Values) {
	if _, wasChecked := values[checkedField]; !wasChecked {
		return
	}
	maps.DeleteFunc(values, func(name string, _ []string) bool {
		return strings.HasPrefix(name, sheetPrefix) && !isColumnChoice(name)
	})
	values[worksheetField] = nil
}

func isColumnChoice(name string) bool { return strings.HasPrefix(name, sheetPrefix+"column.") }

// templates links to an empty file with the import's columns, in each format.
func (f *formPage) templates() []ui.Link {
	link := func(label, format string) ui.Link {
		return ui.Link{Label: label, URL: f.formURL() + "&" + templateParam + "=" + format}
	}
	return []ui.Link{link(f.lang.Say("CSV"), sheets.CSV), link(f.lang.Say("Excel"), sheets.XLSX)}
}

func (f *formPage) sendTemplate(format string) error {
	contentType, row := sheets.ContentTypes[format], f.form.Action.Row
	if contentType == "" || row == nil {
		return service.ErrNotFound
	}
	return f.Attach(f.form.Resource.Name+"-template."+format, contentType, func(w io.Writer) error { return importer.Template(w, format, row) })
}

// sheetMenu is a choice whose first entry leaves it to detection, so that only what a person chose is sent back.
func (f *formPage) sheetMenu(option, label, unchosen string, choices []sheets.Choice) ui.Field {
	menu := []forms.Choice{{Label: unchosen}}
	for _, choice := range choices {
		menu = append(menu, forms.Choice{Value: choice.Value, Label: f.lang.Text(choice.Label)})
	}
	name := sheetPrefix + option
	return ui.Field{Control: ui.Menu, Name: name, Label: label, Plain: true, Options: options(menu, f.values[name])}
}

// sheetQuestion asks with a menu, or with a list if each answer has a sample of the file to show.
func (f *formPage) sheetQuestion(q importer.Question) ui.Field {
	field := f.sheetMenu(q.Name, f.lang.Text(q.Text), f.lang.Say("Choose…"), q.Answers)
	if len(q.Samples) == 0 {
		return field
	}
	field.Control, field.Options = ui.Radios, field.Options[1:]
	for i, option := range field.Options {
		field.Options[i].Detail = storable.Clean(q.Samples[option.Value], 80)
	}
	return field
}

// detected words the first entry of a menu. Once a person has chosen, what detection would give is not known.
func (f *formPage) detected(option, value string, choices []sheets.Choice) string {
	if url.Values(f.values).Get(sheetPrefix+option) != "" {
		return f.lang.Say("Detect it")
	}
	for _, choice := range choices {
		if choice.Value == value {
			return f.lang.Say("%s (detected)", choice.Label)
		}
	}
	return ""
}

// check builds the part of an import's form that shows how its file will be read.
func (f *formPage) check(u *service.SheetCheck) *ui.SheetCheck {
	check := &ui.SheetCheck{Hidden: []ui.Hidden{
		{Name: checkedField, Value: u.CheckID},
		{Name: headerField, Value: u.Plan.HeaderDigest()},
		{Name: worksheetField, Value: storable.Clean(url.Values(f.values).Get(sheetPrefix+"worksheet"), forms.DefaultTextLength)},
	}}
	if u.ColumnsDropped {
		maps.DeleteFunc(f.values, func(name string, _ []string) bool { return isColumnChoice(name) })
		check.Warnings = []string{f.lang.Say("These are other columns than you chose from, so they have been matched by their names again.")}
	}
	for _, warning := range u.Plan.Warnings {
		check.Warnings = append(check.Warnings, storable.Clean(f.lang.Text(warning), fault.MaxMessage))
	}
	for _, blocker := range u.Blockers {
		check.Blockers = append(check.Blockers, f.lang.Text(blocker.Text))
	}
	asked := map[string]bool{}
	for _, question := range u.Questions {
		asked[question.Name] = true
		check.Questions = append(check.Questions, f.sheetQuestion(question))
	}
	detect := f.lang.Say("Detect it")
	add := func(to *[]ui.Field, option, label, value, otherwise string, choices []sheets.Choice) {
		if !asked[option] {
			*to = append(*to, f.sheetMenu(option, label, cmp.Or(f.detected(option, value, choices), otherwise), choices))
		}
	}
	if d := u.Detected; d.Format == sheets.XLSX {
		names := make([]sheets.Choice, len(d.Worksheets))
		for i, name := range d.Worksheets {
			names[i] = sheets.Choice{Value: name, Label: message.Literal(name)}
		}
		add(&check.Reading, "worksheet", f.lang.Say("Worksheet"), d.Worksheet, detect, names)
	} else {
		add(&check.Reading, "encoding", f.lang.Say("Encoding"), d.Encoding, detect, sheets.Encodings)
		add(&check.Reading, "delimiter", f.lang.Say("Cells are separated by"), d.Delimiter, detect, sheets.Delimiters)
		add(&check.Reading, "quote", f.lang.Say("Cells are quoted with"), d.Quote, detect, sheets.Quotes)
	}
	rows := []sheets.Choice{{Value: "none", Label: message.New("No column names")}}
	for n := 1; n <= max(sheets.HeaderSearch, u.Detected.HeaderRow); n++ {
		if n <= sheets.HeaderSearch || n == u.Detected.HeaderRow {
			rows = append(rows, sheets.Choice{Value: strconv.Itoa(n), Label: message.New("Row %d", n)})
		}
	}
	add(&check.Reading, "header_row", f.lang.Say("Column names are in"), strconv.Itoa(u.Detected.HeaderRow), detect, rows)

	var headers []sheets.Choice
	for i, header := range u.Plan.Header {
		label := message.New("%s: %s", sheets.Letter(i+1), storable.Clean(header, 60))
		if header == "" && i < len(u.FirstRow) {
			label = message.New("%s (such as “%s”)", sheets.Letter(i+1), u.FirstRow[i])
		}
		headers = append(headers, sheets.Choice{Value: strconv.Itoa(i + 1), Label: label})
	}
	headers = append(headers, sheets.Choice{Value: "none", Label: message.New("No column")})
	check.Preview.Headers = []ui.Header{{Label: f.lang.Say("Row"), Number: true}}
	for _, column := range u.Columns {
		label := f.lang.Label(column.Label)
		add(&check.Columns, "column."+column.Field, label, strconv.Itoa(column.Column), f.lang.Say("Not in the file"), headers)
		if slices.Contains(u.Recalled, column.Field) {
			check.Columns[len(check.Columns)-1].Options[0].Label = rememberedLabel(f.lang, column.Column, headers)
		}
		if column.Convention != "" {
			add(&check.Reading, "format."+column.Field, f.lang.Say("%s is written with", label), column.Convention, detect, column.Alternatives)
		}
		check.Preview.Headers = append(check.Preview.Headers, ui.Header{Label: label})
	}
	f.describeRows(check, u.Report)
	return check
}

// rememberedLabel words the first entry of a menu of columns, for one that was chosen for an earlier file. headers ends with "No column".
func rememberedLabel(lang *locale.Language, column int, headers []sheets.Choice) string {
	if column == 0 {
		column = len(headers)
	}
	return lang.Say("%s (remembered)", headers[column-1].Label)
}

// describeRows adds the file's first rows and its problems to the check.
func (f *formPage) describeRows(check *ui.SheetCheck, report *importer.Report) {
	for _, row := range report.Preview {
		cells := []ui.Cell{{Text: strconv.Itoa(row.Number), Number: true}}
		if !row.Problem.IsZero() {
			cells[0].Tone = "bad"
		}
		for i, value := range row.Values {
			if field := f.form.Action.Row.Field(report.Columns[i].Field); field != nil && !slices.Contains(row.Unread, i) {
				value = f.notation().Write(field, value)
			}
			cells = append(cells, ui.Cell{Text: storable.Clean(value, 200)})
		}
		check.Preview.Rows = append(check.Preview.Rows, cells)
	}
	check.Preview.Pager.Summary = f.lang.Say("Every row, as it will be read")
	if shown := len(report.Preview); int64(shown) < report.Plan.Rows {
		check.Preview.Pager.Summary = f.lang.Say("The first %d of %s rows, as they will be read", shown, message.Number(report.Plan.Rows))
	}
	if report.ProblemRows > 0 {
		// A row's Validate method and the work have their say only in the run.
		check.Failing = willFail(f.lang, report.ProblemRows)
	}
	for _, problem := range report.Problems {
		check.Problems = append(check.Problems, problemOfRow(f.lang, problem.Row, problem.Text))
	}
}

func willFail(lang *locale.Language, rows int64) string {
	return lang.Plural(rows, "At least %s will fail as the file stands.", "At least %s will fail as the file stands.", message.Count(rows, "row", "rows"))
}

func problemOfRow(lang *locale.Language, number int, problem message.Text) string {
	return storable.Clean(lang.Say("Row %d: %s", number, problem), fault.MaxMessage)
}
