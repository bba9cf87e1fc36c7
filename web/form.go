package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// actionForm is an action's form with its targets found.
type actionForm struct {
	*actionRequest
	selection *runstore.Selection
	record    any
	// held is what the record has for an edit's inputs, which their controls must be able to send back.
	held forms.Values
	// earlier is what this form has already made.
	earlier  runstore.Made
	values   forms.Values
	problems map[string]string
	preview  *ui.Comparison
}

func (a *actionRequest) openForm() (*actionForm, error) {
	f := &actionForm{actionRequest: a}
	var err error
	if a.token, err = dispatch.ParseToken(a.token); err != nil {
		return nil, err
	}
	if f.earlier, err = a.Dispatcher.Earlier(a.ctx, a.actor.ID, a.token, a.retry); err != nil {
		return nil, err
	}
	f.selection, f.record, err = a.Dispatcher.Targets(a.ctx, a.grant, a.token, a.key, a.retry)
	// After Back, the record may be one that the form's own run has put out of reach.
	if f.earlier.Request() != nil && fault.Merge(err) != nil {
		err = nil
	}
	if err == nil {
		f.held, err = crud.StoredValues(a.grant, f.record)
	}
	return f, err
}

// show renders the form. problem, if not nil, sets the status and is shown in it.
func (f *actionForm) show(problem error) error {
	action := f.grant.Action
	page := ui.ActionForm{
		URL: f.formURL(), Description: action.Description, CancelURL: f.from, Confirm: action.Confirm,
		Submit: ui.Link{Label: f.phrase(), Icon: action.Icon, Danger: action.Danger},
	}
	if action.Work.Current != nil {
		version := storable.Clean(strings.Join(f.values[crud.VersionInput], ""), forms.DefaultLongTextLength)
		page.Hidden, page.Submit = []ui.Hidden{{Name: crud.VersionInput, Value: version}}, ui.Link{Label: "Save changes", Icon: "check"}
	}
	status := http.StatusOK
	page.Preview, page.Previewable = f.preview, action.Previews() && action.Work.Kind != models.Undo
	if action.Work.UndoFor > 0 {
		page.Undo = "This can be undone for " + words.Span(action.Work.UndoFor) + " after it has run."
	}
	if action.Row != nil && f.retry == nil {
		page.Templates, page.Submit.Label = f.templates(), "Check the file"
	}
	if unchecked, ok := errors.AsType[*dispatch.Unchecked](problem); ok {
		if page.Check = f.check(unchecked); unchecked.Ready() {
			page.Submit.Label = words.Title(action.Phrase, unchecked.Plan.Rows, "row", "rows")
		} else {
			status, page.Submit.Label = http.StatusUnprocessableEntity, "Check again"
		}
		page.Check.Ready = unchecked.Ready()
	} else if problem != nil {
		status, page.Notices = f.explain(problem)
	}
	page.Notices = append(page.Notices, f.notices()...)
	page.Approval = f.approvalNote()
	if f.selection != nil {
		page.Targets = f.targets()
	}
	var uploads []ui.Field
	for _, field := range action.Form.Fields {
		shown, err := f.field(field)
		if err != nil {
			return err
		}
		if field.Kind == forms.File {
			uploads = append(uploads, shown)
		} else {
			page.Fields = append(page.Fields, shown)
		}
	}
	// Files come last, so that what was typed has arrived before one is refused.
	page.Fields, page.Multipart = append(page.Fields, uploads...), len(uploads) > 0
	if len(page.Fields) == 0 {
		page.Confirm = cmp.Or(page.Confirm, f.phrase()+"?")
	}
	if action.Work.Kind != models.Inline {
		page.StartAt = new(f.startAtField())
	}

	crumbs := listCrumbs(f.grant.View)
	if f.record != nil {
		resource := f.grant.Resource
		crumbs = append(crumbs,
			ui.Link{Label: resource.Title(f.record), URL: recordURL(f.grant.View, resource.Table.Key(f.record))})
	}
	var err error
	if page.Frame, err = f.frame(f.phrase(), f.grant.Resource.Name, crumbs...); err != nil {
		return err
	}
	return f.render(status, views.ActionFormPage(page))
}

// phrase says what the form's button will do, and to how many.
func (f *actionForm) phrase() string {
	resource, targets := f.grant.Resource, ""
	if f.record != nil {
		targets = resource.Title(f.record)
	} else if f.selection != nil {
		targets = f.count(f.selection.Total)
	}
	return words.Phrase(f.grant.Action.Phrase, targets)
}

func (f *actionForm) count(targets int64) string {
	if f.grant.Action.Row != nil {
		return words.Count(targets, "row", "rows")
	}
	return words.Count(targets, f.grant.Resource.Noun, f.grant.Resource.Nouns)
}

func (f *actionForm) explain(problem error) (int, []ui.Notice) {
	r, text := f.classify(problem)
	safe := fault.Merge(problem)
	if safe == nil || len(safe.Fields) == 0 {
		if r.status == http.StatusInternalServerError {
			text = "Nothing was changed. " + text
		}
		return r.status, []ui.Notice{{Tone: "bad", Text: text}}
	}
	f.problems = message.Strings(safe.Fields)
	text = cmp.Or(safe.Message.String(), "Nothing has been run. Correct what is marked below.")
	for _, name := range slices.Sorted(maps.Keys(safe.Fields)) {
		// An error for a field that this form lacks would otherwise go unseen.
		startsLater := name == dispatch.StartAtField && f.grant.Action.Work.Kind != models.Inline
		if f.grant.Action.Form.Field(name) == nil && !startsLater {
			text += " " + sentence(forms.Humanize(name), safe.Fields[name].String())
		}
	}
	return r.status, []ui.Notice{{Tone: "bad", Text: storable.Clean(text, fault.MaxMessage)}}
}

func sentence(label, problem string) string {
	if problem == "" {
		return ""
	}
	return storable.Clean(label+" "+strings.TrimSuffix(problem, ".")+".", fault.MaxMessage)
}

func (f *actionForm) notices() []ui.Notice {
	switch {
	case f.earlier.Request() != nil:
		return []ui.Notice{{
			Tone: "info", Text: "This form has already been submitted, and will not run again.",
			Link: ui.Link{Label: map[bool]string{true: "See its run", false: "See its request"}[f.earlier.Run != nil], URL: f.madeURL(f.earlier)},
		}}
	case f.retry == nil:
		return nil
	case f.retry.Scope == models.RetryUncertain:
		return []ui.Notice{{Tone: "warn", Text: "These calls may already have had their effect. " +
			"Check with the other side first: making them again could do it twice."}}
	case slices.ContainsFunc(f.grant.Action.Form.Fields, func(field *forms.Field) bool { return field.Secret }):
		return []ui.Notice{{Tone: "info", Text: "Secrets are wiped when a run ends, so they must be entered again."}}
	}
	return nil
}

// approvalNote warns that submitting may only ask.
func (f *actionForm) approvalNote() string {
	var targets int64
	if f.selection != nil {
		targets = f.selection.Total
	} else if f.record != nil {
		targets = 1
	}
	const then = " Unless a remembered rule covers it, submitting sends a request, and nothing runs until that is approved."
	if needed, _ := f.grant.NeedsApproval(targets, nil); needed {
		return "This needs a second person's approval." + then
	}
	if rule := f.grant.Action.Approval; rule != nil && rule.ByInput != nil && f.grant.Subject().Undo {
		return "If the run needed a second person's approval for what was entered, so does its undo."
	} else if rule != nil && rule.ByInput != nil {
		return "Depending on what you enter, this may need a second person's approval."
	}
	return ""
}

func (f *actionForm) targets() *ui.Targets {
	s, count := f.selection, f.count
	titles := make([]string, len(s.Samples))
	for i, sample := range s.Samples {
		titles[i] = sample.Title
	}
	t := &ui.Targets{Count: count(s.Total), Description: s.Description, Samples: strings.Join(titles, ", ")}
	if more := s.Total - int64(len(titles)); more > 0 && len(titles) > 0 {
		t.Samples += " and " + words.Number(more) + " more"
	}
	if s.Unchecked > 0 {
		t.Unchecked = fmt.Sprintf("Permission for the last %s is checked during the run.", count(s.Unchecked))
	}
	if s.Asked == s.Total {
		return t
	}
	t.LeftOut = fmt.Sprintf("%s of the %s selected will be left out. Submitting runs the other %s.",
		words.Number(s.Asked-s.Total), count(s.Asked), words.Number(s.Total))
	// Records that are out of scope are only counted: nothing of them may show.
	notPermitted, notFound := s.Asked-s.Total, int64(0)
	if s.Ticked {
		notPermitted, notFound = s.Refused, s.Asked-s.Total-s.Refused
	}
	if notFound > 0 {
		t.Why = append(t.Why, count(notFound)+" could not be found.")
	}
	if notPermitted > 0 {
		t.Why = append(t.Why, fmt.Sprintf("“%s” is not permitted on %s.", f.grant.Action.Label, count(notPermitted)))
	}
	for _, refusal := range s.Refusals {
		t.Refusals = append(t.Refusals, refusal.Title+": "+refusal.Reason)
	}
	if more := notPermitted - int64(len(s.Refusals)); more > 0 && len(s.Refusals) > 0 {
		t.Refusals = append(t.Refusals, "and "+words.Number(more)+" more")
	}
	return t
}
