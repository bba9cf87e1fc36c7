package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const (
	shownEvents   = 30
	shownLogLines = 20
	// refreshSeconds is how often a live page reloads where scripts are off.
	refreshSeconds = 2
)

func (c *request) visibleRuns() *gorm.DB { return access.VisibleRuns(c.portal, c.db, c.actor) }

func onRun(handle func(*request, *models.Run) error) handler {
	return func(c *request) error {
		run, err := runstore.Find(c.visibleRuns(), c.param("run"))
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}

const privateText = "Its inputs, result and errors are shown only to the person who started it, to admins, " +
	"and to those who may run the action."

// inspecting serves a route for those who may read a run's inputs, result and errors.
func inspecting(handle func(*request, *models.Run) error) handler {
	return onRun(func(c *request, run *models.Run) error {
		if !c.Dispatcher.Access.MayInspect(c.actor, run) {
			return fault.New(fault.Forbidden, "This part of the run is not available to you. %s", privateText)
		}
		return handle(c, run)
	})
}

func controlling(change func(ctx context.Context, runID string, by runstore.By) error) handler {
	return onRun(func(c *request, run *models.Run) error {
		if !access.MayControl(c.actor, run) {
			return access.ErrNotController
		}
		if err := change(c.ctx, run.ID, c.decider().By()); err != nil {
			return err
		}
		return c.redirect(c.runURL(run.ID))
	})
}

func showRun(c *request, run *models.Run) error {
	page, err := c.runPage(run)
	if err != nil {
		return err
	}
	if c.Dispatcher.Access.MayInspect(c.actor, run) {
		if page.Inputs, err = c.inputs(run.ShownInput, page.URL); err != nil {
			return err
		}
	}
	// Before the frame, which counts what is unseen.
	if err := c.noteSeen(run); err != nil {
		return err
	}
	frame, err := c.frame(page.Title, runsSection)
	if err != nil {
		return err
	}
	if run.Active() {
		frame.Refresh = refreshSeconds
	}
	return c.render(http.StatusOK, views.RunPage(frame, page))
}

// noteSeen records that a run's page has been shown, with any result that it has on it.
func (c *request) noteSeen(run *models.Run) error {
	if result := c.result(run); result != nil && result.Download.URL == "" && c.Dispatcher.Access.MayInspect(c.actor, run) {
		if err := c.Dispatcher.Runs.MarkRead(c.ctx, run, c.decider().By()); err != nil {
			return err
		}
	}
	return runstore.MarkSeen(c.db, run, c.actor.ID)
}

func pollRun(c *request, run *models.Run) error {
	page, err := c.runPage(run)
	if err != nil {
		return err
	}
	// A poll writes nothing, and its tab may be hidden: the script says when the ending has been seen.
	if page.Unseen {
		page.SeenURL = page.URL + "/seen"
	}
	return c.renderFragment(views.RunFragment(page))
}

func markSeen(c *request, run *models.Run) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	if form.Has("return_to") {
		err = runstore.MarkSeen(c.db, run, c.actor.ID) // Dismissed from a banner, which shows no result.
	} else {
		err = c.noteSeen(run)
	}
	if err != nil {
		return err
	}
	if to := c.ownURL(form.Get("return_to"), pageRoute); to != "" {
		return c.redirect(to)
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (c *request) runPage(run *models.Run) (ui.Run, error) {
	mayInspect := c.Dispatcher.Access.MayInspect(c.actor, run)
	page := ui.Run{
		RunSummary: c.summary(run), Headline: c.headline(run), Percent: percentOf(run), Pace: paceOf(run),
		Counts: countsOf(run), Notices: c.runNotices(run, mayInspect), Facts: c.runFacts(run, mayInspect),
	}
	if run.Active() {
		page.PollURL = page.URL + "/progress"
	}
	if c.portal.HasRuns {
		page.Crumbs = []ui.Link{{Label: "Runs", URL: c.root + "/runs"}}
	}
	history, err := runstore.Events(c.db, run.ID, shownEvents)
	if err != nil {
		return page, err
	}
	page.Timeline = c.timeline(run, history)
	if err := c.addControls(&page, run); err != nil || !mayInspect {
		return page, err
	}
	page.Result = c.result(run)
	if page.Changes, err = c.changesSection(run); err != nil {
		return page, err
	}
	if page.Failures, err = c.failureSections(run); err != nil || run.LogLines == 0 {
		return page, err
	}
	lines, err := runstore.LogLines(c.db, run.ID, shownLogLines)
	for _, line := range lines {
		page.Log = append(page.Log, ui.Moment{Text: line.Line, When: c.when(line.At, time.TimeOnly)})
	}
	if run.LogLines > shownLogLines {
		page.LogMore = ui.Link{
			Label: "Download the latest " + words.Number(min(run.LogLines, runstore.MaxLogLines)) + " lines", URL: page.URL + "/log",
		}
	}
	return page, err
}

func (c *request) runNotices(run *models.Run, mayInspect bool) []ui.Notice {
	var notices []ui.Notice
	if run.Error != "" {
		notice := ui.Notice{Tone: statusOf(run).Tone, Text: run.Error}
		if mayInspect && run.ErrorDetail != "" {
			notice.Text += " " + run.ErrorDetail
		}
		notices = append(notices, notice)
	}
	if wait := runstore.WaitOf(run); wait.Reason != "" {
		if !wait.Since.IsZero() {
			wait.Reason += " It has waited since " + c.when(wait.Since, secondLayout) + ", and will carry on by itself."
		}
		notices = append(notices, ui.Notice{Tone: "info", Text: wait.Reason})
	}
	if !mayInspect {
		notices = append(notices, ui.Notice{Tone: "neutral", Text: privateText})
	}
	return notices
}

type factList []ui.Fact

// add skips a fact with no text.
func (l *factList) add(label, text, url string) {
	if text != "" {
		*l = append(*l, ui.Fact{Label: label, Cells: []ui.Cell{{Text: text, URL: url}}})
	}
}

func (c *request) runFacts(run *models.Run, mayInspect bool) []ui.Fact {
	var facts factList
	add := facts.add
	add("Started by", run.InitiatorName, "")
	add("Submitted", c.when(run.CreatedAt, secondLayout), "")
	if run.ScheduledAt != nil {
		add("Set for", c.when(*run.ScheduledAt, secondLayout), "")
	}
	if !c.portal.Tenanted() {
		add("Tenant", run.TenantName, "")
	}
	if view, err := c.portal.View(c.actor, run.Resource); err == nil {
		add("On", view.Resource.Label, listURL(view))
	} else {
		add("On", words.Capitalize(run.Nouns), "")
	}
	if mayInspect {
		add("Selection", run.Description, "")
	}
	if run.Total > 1 && run.Kind != models.Inline && run.Kind != models.Opaque {
		add("On a failure", policyWords[run.OnFailure], "")
	}
	if run.Origin != "form" {
		add("From", origins[run.Origin], "")
	}
	add("Tags", strings.Join(run.Tags, ", "), "")
	if run.ApprovalID != nil && mayInspect {
		// Others who may read the run cannot always open its request.
		request := ""
		if access.MayControl(c.actor, run) || c.Dispatcher.Access.IsApproverOf(c.actor, run) {
			request = c.approvalURL(*run.ApprovalID)
		}
		add("Approval", "Approved on request", request)
	}
	if run.RuleID != nil && run.ApprovalID == nil {
		add("Approval", "Covered by a rule", "")
	}
	c.addLineage(&facts, &run.Request)
	if until := run.UndoUntil(); until != nil {
		add("Undo open until", c.when(*until, secondLayout), "")
	}
	return facts
}

func (c *request) addLineage(facts *factList, r *models.Request) {
	if r.UndoOf != nil {
		facts.add("Undo of", "An earlier run", c.runURL(*r.UndoOf))
	}
	if retried := r.Retried(); retried != nil {
		facts.add("Retry of", "An earlier run", c.runURL(*retried))
	}
}

// inputs lists what was entered for the run or the approval at an address.
func (c *request) inputs(shownInput json.RawMessage, address string) ([]ui.Fact, error) {
	var shown []forms.Shown
	err := json.Unmarshal(shownInput, &shown)
	facts := make([]ui.Fact, len(shown))
	for i, input := range shown {
		var cells []ui.Cell
		for _, file := range input.Files {
			link := fileLink(address, models.ResultFile(file))
			cells = append(cells, ui.Cell{Text: link.Label, URL: link.URL})
		}
		switch {
		case input.Secret:
			cells = []ui.Cell{{Text: "Secret, not shown"}}
		case len(cells) > 0:
		case len(input.Text) == 0:
			cells = []ui.Cell{{}}
		default:
			for _, text := range input.Text {
				cells = append(cells, ui.Cell{Text: text})
			}
		}
		facts[i] = ui.Fact{Label: input.Label, Cells: cells}
	}
	return facts, err
}

func fileLink(address string, file models.ResultFile) ui.Link {
	return ui.Link{
		Label: file.Name + " (" + forms.FormatSize(file.Size) + ")", Icon: "download",
		URL: address + "/files/" + file.ID,
	}
}

func (c *request) result(run *models.Run) *ui.Result {
	if run.Result == nil {
		return nil
	}
	result := ui.Result{Message: run.Result.Message}
	var indented bytes.Buffer
	// A plain string reads better without its quotes.
	if json.Unmarshal(run.Result.Value, &result.Value) != nil && json.Indent(&indented, run.Result.Value, "", "  ") == nil {
		result.Value = indented.String()
	}
	if run.Result.File != nil {
		result.Download = fileLink(c.runURL(run.ID), *run.Result.File)
	}
	if result == (ui.Result{}) {
		return nil
	}
	return &result
}
