package web

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
)

// A form's token makes one run. This file is what becomes of a form after that: opened again, it is closed, and sent again
// with other entries, it keeps them.

// hashEntries tells a form that is sent twice from one that was changed in between.
// It is stored, so it leaves out secrets. A file that is sent twice has two ids, and goes by its name and size.
func (a *actionRequest) hashEntries(values forms.Values) (string, error) {
	entries := [][]string{values[service.StartAtField], values[service.TryFirstField]}
	for _, field := range a.form.Action.Form.Fields {
		switch {
		case field.Secret:
		case field.Kind == forms.File:
			ids := values[field.Name]
			files, err := a.form.StagedFiles(ids[:min(len(ids), field.MaxItems)])
			if err != nil {
				return "", err
			}
			for _, file := range files {
				entries = append(entries, []string{file.Name, fmt.Sprint(file.Size)})
			}
		default:
			entries = append(entries, values[field.Name])
		}
	}
	encoded, err := json.Marshal(entries)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:]), err
}

// showTyped is show for values that were typed. If the form turns out to be used, it keeps those that differ from what was submitted.
func (f *formPage) showTyped(problem error) error {
	if f.Earlier == nil || f.isFollowUp() {
		return f.show(problem)
	}
	hash, err := f.hashEntries(f.values)
	if err != nil {
		return err
	}
	// The release before stores no hash for a page's form.
	if stored := f.Earlier.RequestHash(); stored != "" && stored != hash {
		return f.showChangedEntries(f.values)
	}
	return f.show(problem)
}

// showChangedEntries answers a used form that has been sent with other entries. Unless its targets were frozen, it becomes a new form.
func (a *actionRequest) showChangedEntries(values forms.Values) error {
	page, err := a.openForm()
	if err != nil {
		return err
	}
	page.values, page.changedEntries = values, true
	reachable := page.Record != nil || a.form.Action.Placement == catalog.OnResource
	if reachable {
		page.replaces, page.Earlier = page.Earlier, nil
		a.form.Token = uuid.NewString()
		a.replyAt = a.postURL()
	}
	return page.show(nil)
}

// earlierLink leads to what a form has made.
func (f *formPage) earlierLink(earlier *service.Receipt) ui.Link {
	if earlier.Run != nil {
		return ui.Link{Label: f.lang.Say("See its run"), URL: f.receiptURL(earlier)}
	}
	return ui.Link{Label: f.lang.Say("See its request"), URL: f.receiptURL(earlier)}
}

// markUsed closes the page of a form that has been submitted, and explains one that takes the place of such a form.
// It returns the page's status.
func (f *formPage) markUsed(page *ui.ActionForm, status int) int {
	if f.replaces != nil {
		text := f.lang.Say("This form had already been submitted with other entries. What is below has not been saved: submit it to do this as well.")
		page.Notices = []ui.Notice{{Tone: "warn", Text: text, Link: f.earlierLink(f.replaces)}}
		return http.StatusConflict
	}
	if f.Earlier == nil {
		return status
	}
	notice := ui.Notice{Tone: "info", Text: f.lang.Say("This form has already been submitted, and will not run again."), Link: f.earlierLink(f.Earlier)}
	closed := ui.ActionForm{Closed: true, Targets: page.Targets, CancelURL: page.CancelURL, Submit: f.newFormLink()}
	if f.changedEntries {
		notice.Tone, notice.Text = "warn", f.lang.Say("This form had already been submitted with other entries, so what is below has not been saved.")
		closed.Groups, status = page.Groups, http.StatusConflict
	}
	closed.Notices = []ui.Notice{notice}
	*page = closed
	return status
}

// newFormLink leads from a closed form to where the action can be asked for again.
func (f *formPage) newFormLink() ui.Link {
	switch {
	case f.isFollowUp():
		return ui.Link{Label: f.lang.Say("Back to the run"), URL: f.from}
	case f.form.Action.Placement == catalog.InBulk:
		return ui.Link{Label: f.lang.Say("Choose again"), URL: f.from}
	case f.form.Action.Placement == catalog.OnRecord && f.Record == nil:
		return ui.Link{Label: f.lang.Say("Back to the list"), URL: listURL(f.form.View)}
	}
	return ui.Link{Label: f.lang.Say("Open a new form"), URL: withQuery(f.path, url.Values{"return_to": {f.from}})}
}
