package web

import (
	"net/http"
	"net/url"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// This file is an import's form while a worker checks its file. The same address then gives the check page.

const checkParam = "_check"

// carriedFields are what the form has besides its file and how to read that, which the check keeps.
var carriedFields = []string{service.StartAtField, service.TryFirstField}

// checkingURL is the form's address with a check, and with what else was typed.
func (a *actionRequest) checkingURL(id string, typed url.Values) string {
	query := url.Values{checkParam: {id}}
	for _, name := range carriedFields {
		if text := typed.Get(name); text != "" {
			query.Set(name, storable.Clean(text, 100))
		}
	}
	return a.formURL() + "&" + query.Encode()
}

// showChecking shows how far a check has got, or once it has ended the form as it was sent, with what it found.
func (f *formPage) showChecking(id string) error {
	checked, err := f.form.Checked(id)
	if err != nil {
		return err
	}
	progress := checkProgress(f.lang, checked.ImportCheck, f.checkingURL(id, f.query))
	if f.isFragment() {
		return f.renderFragment(views.CheckProgress(progress))
	}
	if checked.Ended {
		f.values = forms.Values{f.form.Action.SheetField().Name: {checked.FileID}}
		for option, value := range checked.Sheet {
			f.values[sheetPrefix+option] = []string{value}
		}
		for _, name := range carriedFields {
			f.values[name] = f.query[name]
		}
		return f.show(checked.Problem)
	}
	progress.CancelURL = f.from
	frame, err := frameOf(f.request, f.phrase(), f.form.Resource.Name, listCrumbs(f.lang, f.form.View)...)
	if err != nil {
		return err
	}
	frame.Refresh = refreshSeconds
	return f.render(http.StatusOK, views.CheckingPage(frame, progress))
}

func checkProgress(lang *locale.Language, check *service.ImportCheck, address string) ui.CheckProgress {
	progress := ui.CheckProgress{URL: address, Ended: check.Ended}
	switch {
	case check.Ended:
		progress.Headline, progress.Done, progress.Total = lang.Say("The file has been checked."), 1, 1
	case !check.Begun:
		progress.Headline = lang.Say("Waiting for a worker to check the file.")
	case check.RowsTotal == 0:
		progress.Headline = lang.Say("Reading the file: %s so far.", message.Count(check.RowsDone, "row", "rows"))
	default:
		progress.Headline = lang.Say("Checked %s of %s.", message.Number(check.RowsDone), message.Count(check.RowsTotal, "row", "rows"))
		progress.Done, progress.Total = check.RowsDone, check.RowsTotal
	}
	return progress
}
