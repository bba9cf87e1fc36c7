package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// The limit has a page of its own, since with scripts off a run's page reloads while one types.

// addRateLimit says what the run is limited to, and offers to change that.
func (p runPage) addRateLimit(page *ui.Run) {
	run := p.run
	link := ui.Link{Label: p.lang.Say("Slow down…"), Icon: "clock", URL: page.URL + "/limit"}
	limited := run.RateLimit > 0 && run.Active()
	if limited {
		text := message.New("It is limited to %s a second.", message.Count(run.RateLimit, run.Noun, run.Nouns))
		page.Notices = append(page.Notices, ui.Notice{Tone: "neutral", Text: p.lang.Text(text)})
		link.Label = p.lang.Say("Change the limit…")
	}
	if run.CheckRateLimit() != nil {
		return
	}
	page.Links = append(page.Links, link)
	if limited {
		page.Controls = append(page.Controls, ui.Link{Label: p.lang.Say("Lift the limit"), Icon: "pulse", URL: link.URL + "?lift"})
	}
}

func showRateLimit(c *request, run *service.Run) error {
	if err := run.CheckRateLimit(); err != nil {
		return err
	}
	typed := ""
	if run.RateLimit > 0 {
		typed = strconv.FormatInt(run.RateLimit, 10)
	}
	return renderRateLimit(c, run, http.StatusOK, typed, "")
}

func setRateLimit(c *request, run *service.Run) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	if err := run.CheckRateLimit(); err != nil {
		return afterControl(c, run, "", err)
	}
	typed := form.Get("per_second")
	typedIn, err := c.notationOf(form)
	if err != nil {
		return err
	}
	digits, _ := typedIn.Read(forms.Single("per_second", forms.Integer), []string{typed}) // With a problem there are none.
	perSecond, parseErr := strconv.ParseInt(strings.Join(digits, ""), 10, 64)
	switch {
	case c.query.Has("lift"):
		err = run.LimitRate(0)
	case parseErr != nil || perSecond == 0:
		// Someone who types 0 hardly means full speed.
		err = service.ErrBadRateLimit
	default:
		err = run.LimitRate(perSecond)
	}
	if fault.Is(err, fault.Invalid) {
		return renderRateLimit(c, run, http.StatusUnprocessableEntity, typed, c.lang.Text(fault.Merge(err).Message))
	}
	return afterControl(c, run, "", err)
}

func renderRateLimit(c *request, run *service.Run, status int, typed, problem string) (err error) {
	url := c.runURL(run.ID)
	page := ui.ActionForm{
		URL: url + "/limit", CancelURL: url, Hidden: c.typedIn(), Submit: ui.Link{Label: c.lang.Say("Set the limit"), Icon: "clock"},
		Description: c.lang.Say("The run waits between chunks, and holds no locks while it does. The limit can be changed or lifted at any time."),
		Groups: []ui.FieldGroup{{Fields: []ui.Field{{
			Control: ui.Input, Type: "text", InputMode: "numeric", Short: true, Required: true,
			Name: "per_second", Label: c.lang.Say("%s a second, at most", c.capital(run.Nouns)),
			Value: storable.Clean(typed, forms.DefaultTextLength), Problem: problem,
		}}}},
	}
	page.FocusFirst()
	if page.Frame, err = frameOf(c, c.lang.Say("Slow down"), runsSection, ui.Link{Label: c.titleOf(run), URL: url}); err != nil {
		return err
	}
	return c.render(status, views.ActionFormPage(page))
}
