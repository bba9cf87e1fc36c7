package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// formPage builds the page of an action's form, once its targets are found.
type formPage struct {
	*actionRequest
	service.Targets
	// values fill the inputs, and problems are shown at them.
	values   forms.Values
	problems map[string]message.Text
	preview  *ui.Comparison
	// previewed is what preview was made from.
	previewed *service.Preview
	// changedEntries is set if the form was used, and has been sent with other values. replaces is what it made, if this is a new form.
	changedEntries bool
	replaces       *service.Receipt
}

// openForm finds the form's targets, and begins its page.
func (a *actionRequest) openForm() (*formPage, error) {
	targets, err := a.form.Targets()
	return &formPage{actionRequest: a, Targets: targets}, err
}

// show renders the form. problem, if not nil, sets the status and is shown in it.
func (f *formPage) show(problem error) error {
	action := f.form.Action
	summed, summaryNote := f.summedUp(f.phrase(), f.form.Summary(f.Targets))
	title := cmp.Or(summed, f.phrase())
	page := ui.ActionForm{
		URL: f.postURL(), Description: f.lang.Label(action.Description), CancelURL: f.from, Confirm: f.lang.Label(action.Confirm),
		Submit: ui.Link{Label: title, Icon: action.Icon, Danger: action.Danger},
	}
	if action.Work.Updates {
		page.Submit = ui.Link{Label: f.lang.Say("Save changes"), Icon: "check"}
	}
	if f.IsEmpty() {
		page.Submit.Label = f.lang.Say("Create the schedule")
	}
	page.Hidden = f.hiddenInputs()
	status := http.StatusOK
	page.Preview, page.Previewable = f.preview, action.Previews() && !f.IsEmpty()
	if f.form.Undoable() {
		page.Undo = f.lang.Say("This can be undone for %s after it has run.", message.Span(action.Work.UndoFor))
	}
	if action.Row != nil && !f.isFollowUp() {
		page.Templates, page.Submit.Label = f.templates(), f.lang.Say("Check the file")
	}
	if unchecked, ok := errors.AsType[*service.SheetCheck](problem); ok {
		page.Check = f.check(unchecked)
		if unchecked.Ready() {
			page.Submit.Label = f.lang.Text(message.Title(action.Phrase, unchecked.Plan.Rows, "row", "rows"))
		} else {
			status, page.Submit.Label = http.StatusUnprocessableEntity, f.lang.Say("Check again")
		}
		page.Check.Ready = unchecked.Ready()
		if err := f.addChanges(page.Check, unchecked); err != nil {
			return err
		}
	} else if problem != nil {
		status, page.Notices = f.explain(problem)
	}
	page.Notices = append(page.Notices, f.notices()...)
	for _, note := range f.form.Notes() {
		page.Notices = append(page.Notices, ui.Notice{Tone: "info", Text: f.lang.Text(note)})
	}
	if summaryNote != "" {
		page.Notices = append(page.Notices, ui.Notice{Tone: "warn", Text: summaryNote})
	}
	page.Approval, page.Cascade = f.approvalNote(), f.cascade()
	if f.Selection != nil {
		page.Targets = f.targets()
	}
	var err error
	if page.Groups, err = f.groups(); err != nil {
		return err
	}
	page.Multipart = slices.ContainsFunc(action.Form.Fields, func(field *forms.Field) bool { return field.Kind == forms.File })
	if len(page.Groups) == 0 && !f.IsEmpty() {
		page.Confirm = cmp.Or(page.Confirm, f.question())
	}
	if f.canStartLater() {
		page.StartAt = new(f.startAtField())
	}
	if f.offersTrial() {
		page.TryFirst = new(f.tryFirstField())
	}
	if page.Repeat, err = f.repeat(); err != nil {
		return err
	}

	page.FocusFirst()
	status = f.markUsed(&page, status)

	crumbs := listCrumbs(f.lang, f.form.View)
	if f.Record != nil {
		resource := f.form.Resource
		crumbs = append(crumbs,
			ui.Link{Label: f.lang.Text(resource.TitleText(f.Record)), URL: recordURL(f.form.View, resource.Table.Key(f.Record))})
	}
	if page.Frame, err = frameOf(f.request, title, f.form.Resource.Name, crumbs...); err != nil {
		return err
	}
	if f.query.Has(checkParam) {
		status = http.StatusOK // Whatever a worker found, this request has not failed.
	}
	if page.Closed {
		return f.renderKept(status, views.ClosedFormPage(page))
	}
	return f.renderKept(status, views.ActionFormPage(page))
}

// zoneField names the time zone that a form's page has told its reader to type in.
const zoneField = "_zone"

// hiddenInputs returns what the form must remember of how it opened.
func (f *formPage) hiddenInputs() []ui.Hidden {
	hidden := append(f.keptInDraft(f.draftInputs()...), ui.Hidden{Name: zoneField, Value: f.form.Actor.Zone.String()})
	hidden = append(hidden, f.typedIn()...)
	remember := func(name string) {
		hidden = append(hidden, ui.Hidden{Name: name, Value: storable.Clean(strings.Join(f.values[name], ""), forms.DefaultLongTextLength)})
	}
	if f.form.Action.Work.Updates {
		remember(service.VersionField)
	}
	if f.values[service.SeenField] != nil {
		remember(service.SeenField)
	}
	return hidden
}

// groups returns the form's controls in order, with those of each nested struct under its title.
func (f *formPage) groups() ([]ui.FieldGroup, error) {
	var groups []ui.FieldGroup
	var uploads ui.FieldGroup
	var current *forms.Group
	for _, field := range f.form.Action.Form.Fields {
		shown, err := f.field(field)
		if err != nil {
			return nil, err
		}
		if f.form.IsOptional(field.Group) && field.Required {
			shown.Required, shown.Plain = false, true
		}
		if field.Kind == forms.File {
			shown.Label = f.lang.Text(field.LabelText())
			uploads.Fields = append(uploads.Fields, shown)
			continue
		}
		if len(groups) == 0 || field.Group != current {
			current = field.Group
			groups = append(groups, f.emptyGroup(current))
		}
		last := &groups[len(groups)-1]
		last.Fields = append(last.Fields, shown)
	}
	// Files come last, so that what was typed has arrived before one is refused.
	if len(uploads.Fields) > 0 {
		groups = append(groups, uploads)
	}
	return groups, nil
}

// emptyGroup begins the controls of a group, or with nil of the inputs that are in none.
func (f *formPage) emptyGroup(group *forms.Group) ui.FieldGroup {
	if group == nil {
		return ui.FieldGroup{}
	}
	shown := ui.FieldGroup{Title: f.lang.Label(group.Label), Help: f.lang.Label(group.Help)}
	if f.form.IsOptional(group) {
		shown.Help = strings.TrimSpace(shown.Help + " " + f.lang.Say("Fill this in to add one, or leave all of it empty."))
	}
	return shown
}

// phrase says what the form's button will do, and to how many.
func (f *formPage) phrase() string {
	resource, targets := f.form.Resource, message.Text{}
	if f.Record != nil {
		targets = resource.TitleText(f.Record)
	} else if f.Selection != nil && !f.IsEmpty() {
		targets = f.countText(f.Selection.Total)
	}
	return f.lang.Text(message.Phrase(f.form.Action.Phrase, targets))
}

// question is what a form with no inputs asks.
func (f *formPage) question() string {
	if f.form.Action.Work.Joins && f.form.Parent != nil {
		return f.lang.Say("%s from %s?", f.phrase(), f.form.ParentTitle())
	}
	return f.lang.Say("%[1]s?", f.phrase())
}

// countText words a number of the form's targets.
func (f *formPage) countText(targets int64) message.Text {
	noun, nouns := f.form.TargetNouns()
	return message.Count(targets, noun, nouns)
}

// explain returns the status and the notice for a problem, and marks the inputs that it names.
func (f *formPage) explain(problem error) (int, []ui.Notice) {
	refusal, safe := f.Refuse(problem), fault.Merge(problem)
	text := f.lang.Text(refusal.Text)
	if safe == nil || len(safe.Fields) == 0 {
		if refusal.Status == http.StatusInternalServerError {
			text = f.lang.Say("Nothing was changed. %s", text)
		}
		return refusal.Status, []ui.Notice{{Tone: "bad", Text: text}}
	}
	f.problems = safe.Fields
	text = cmp.Or(f.lang.Text(safe.Message), f.lang.Say("Nothing has been run. Correct what is marked below."))
	for _, name := range slices.Sorted(maps.Keys(safe.Fields)) {
		// An error for a field that this form lacks would otherwise go unseen.
		onForm := f.form.Action.Form.Field(name) != nil || name == service.StartAtField && f.canStartLater() ||
			name == service.TryFirstField && f.offersTrial() || strings.HasPrefix(name, service.RepeatPrefix)
		if !onForm {
			text += " " + problemSentence(f.lang, f.lang.Label(forms.Humanize(name)), safe.Fields[name])
		}
	}
	return refusal.Status, []ui.Notice{{Tone: "bad", Text: storable.Clean(text, fault.MaxMessage)}}
}

func (f *formPage) canStartLater() bool {
	return f.form.DefaultExecution() != models.Sync && !f.IsEmpty()
}

// offersTrial reports whether the run could pause with some of its targets left.
func (f *formPage) offersTrial() bool {
	return f.form.CanTryFirst() && (f.Count() > 1 || f.form.Action.Row != nil)
}

// problemSentence puts an input's translated label before its problem.
func problemSentence(lang *locale.Language, label string, problem message.Text) string {
	if problem.IsZero() {
		return ""
	}
	return storable.Clean(lang.Text(message.Sentence(message.Literal(label), problem)), fault.MaxMessage)
}

// notices lists what to say above the form of a retry.
func (f *formPage) notices() []ui.Notice {
	switch {
	case !f.isFollowUp():
		return nil
	case f.form.RetryScope() == models.RetryUncertain:
		return []ui.Notice{{Tone: "warn", Text: f.lang.Say("These calls may already have had their effect. " +
			"Check with the other side first: making them again could do it twice.")}}
	case slices.ContainsFunc(f.form.Action.Form.Fields, func(field *forms.Field) bool { return field.Secret }):
		return []ui.Notice{{Tone: "info", Text: f.lang.Say("Secrets are wiped when a run ends, so they must be entered again.")}}
	}
	return nil
}

// approvalNote warns that submitting may only ask.
func (f *formPage) approvalNote() string {
	if needed, _ := f.form.NeedsApproval(f.Count(), nil); needed {
		return f.lang.Say("This needs a second person's approval. " +
			"Unless a remembered rule covers it, submitting sends a request, and nothing runs until that is approved.")
	}
	switch rule := f.form.Action.Approval; {
	case rule == nil || rule.ByInput == nil:
		return ""
	case f.form.Subject().Undo:
		return f.lang.Say("If the run needed a second person's approval for what was entered, so does its undo.")
	}
	return f.lang.Say("Depending on what you enter, this may need a second person's approval.")
}

// targets describes the frozen selection, and what was left out of it.
func (f *formPage) targets() *ui.Targets {
	s, count := f.Selection, f.countText
	titleOf := func(key, title string) string {
		return f.lang.Text(catalog.TitleAsText(f.form.Resource.Noun, key, title))
	}
	titles := make([]string, len(s.Samples))
	for i, sample := range s.Samples {
		titles[i] = titleOf(sample.Key, sample.Title)
	}
	t := &ui.Targets{Count: f.lang.Text(count(s.Total)), Description: f.lang.Text(s.DescriptionText), Samples: strings.Join(titles, ", ")}
	if more := s.Total - int64(len(titles)); more > 0 && len(titles) > 0 {
		t.Samples = f.lang.Plural(more, "%s and %s more", "%s and %s more", t.Samples, message.Number(more))
	}
	if s.Unchecked > 0 {
		t.Unchecked = f.lang.Say("Permission for the last %s is checked during the run.", count(s.Unchecked))
	}
	switch {
	case f.IsEmpty():
		t.LeftOut = f.lang.Say("There is nothing to run this on now. A schedule takes whatever matches later.")
	case s.Asked == s.Total:
		return t
	default:
		t.LeftOut = f.lang.Plural(s.Asked-s.Total,
			"%s of the %s selected will be left out. Submitting runs the other %s.",
			"%s of the %s selected will be left out. Submitting runs the other %s.",
			message.Number(s.Asked-s.Total), count(s.Asked), message.Number(s.Total))
	}
	// Records that are out of scope are only counted: nothing of them may show.
	notPermitted, notFound := s.Asked-s.Total, int64(0)
	if s.Ticked {
		notPermitted, notFound = s.Refused, s.Asked-s.Total-s.Refused
	}
	if notFound > 0 {
		t.Why = append(t.Why, f.lang.Plural(notFound, "%s could not be found.", "%s could not be found.", count(notFound)))
	}
	if notPermitted > 0 {
		t.Why = append(t.Why, f.lang.Say("“%s” is not permitted on %s.", f.form.Action.LabelText(), count(notPermitted)))
	}
	for _, refusal := range s.Refusals {
		t.Refusals = append(t.Refusals, f.lang.Say("%s: %s", titleOf(refusal.Key, refusal.Title), refusal.ReasonText))
	}
	if more := notPermitted - int64(len(s.Refusals)); more > 0 && len(s.Refusals) > 0 {
		t.Refusals = append(t.Refusals, f.lang.Plural(more, "and %s more", "and %s more", message.Number(more)))
	}
	return t
}
