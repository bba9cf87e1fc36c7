package web

import (
	"net/url"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const bannerRuns = 5

// banner lists the runs against a resource for the index at page, which was
// loaded at a time. A run that has ended since then stays, so that it does not just vanish.
func (c *request) banner(resource string, loaded time.Time, page string) (ui.Banner, error) {
	runs, err := runstore.Notable(c.visibleRuns(), resource, c.actor.ID, loaded, bannerRuns+1)
	banner := ui.Banner{ReturnTo: page}
	if len(runs) > bannerRuns {
		runs, banner.More = runs[:bannerRuns], ui.Link{Label: "See the other runs", URL: c.root + "/runs?resource=" + resource}
	}
	for _, run := range runs {
		summary := c.summary(run)
		if summary.By = "by " + run.InitiatorName; !c.portal.Tenanted() && run.TenantName != "" {
			summary.By += " in " + run.TenantName
		}
		switch {
		case run.Active():
			banner.PollURL = withQuery(c.root+"/runs/banner",
				url.Values{"resource": {resource}, "since": {strconv.FormatInt(loaded.UnixMicro(), 10)}, "page": {page}})
		case run.FinishedAt.After(loaded):
			banner.Reload = page
		}
		if !run.Active() && run.InitiatorID == c.actor.ID && run.Outcome() != models.Outcome(models.Completed) {
			summary.DismissURL = summary.URL + "/seen"
		}
		banner.Runs = append(banner.Runs, summary)
	}
	return banner, err
}

func pollBanner(c *request) error {
	view, err := c.portal.View(c.actor, c.query.Get("resource"))
	if err != nil {
		return err
	}
	since, err := strconv.ParseInt(c.query.Get("since"), 10, 64)
	if err != nil || since < 0 || time.UnixMicro(since).Year() > 9999 {
		return fault.New(fault.BadRequest, "The parameter since must be a time in microseconds.")
	}
	banner, err := c.banner(view.Resource.Name, time.UnixMicro(since), c.ownURL(c.query.Get("page"), pageRoute))
	if err != nil {
		return err
	}
	return c.renderFragment(views.BannerFragment(banner))
}
