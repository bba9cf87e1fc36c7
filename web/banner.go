package web

import (
	"net/url"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const bannerRuns = 5

// bannerOf lists the runs against a resource for the index at page, which was
// loaded at a time. A run that has ended since then stays, so that it does not just vanish.
func bannerOf(c *request, view *catalog.View, loaded time.Time, page string) (ui.Banner, error) {
	resource := view.Resource.Name
	runs, err := c.caller.Runs().ForBanner(view, loaded, bannerRuns+1)
	banner := ui.Banner{ReturnTo: page, WakeURL: withQuery(c.root+"/runs/banner",
		url.Values{"resource": {resource}, "since": {strconv.FormatInt(loaded.UnixMicro(), 10)}, "page": {page}})}
	if len(runs) > bannerRuns {
		runs, banner.More = runs[:bannerRuns], ui.Link{Label: c.lang.Say("See the other runs"), URL: c.root + "/runs?resource=" + resource}
	}
	for _, run := range runs {
		summary := runSummary(c.place, run)
		summary.By = c.lang.Say("by %s", c.person(run.InitiatorName))
		if !c.portal.HasTenants() && run.TenantName != "" {
			summary.By = c.lang.Say("by %s in %s", c.person(run.InitiatorName), run.TenantName)
		}
		switch {
		case run.IsScheduled():
		case run.Active():
			banner.PollURL = banner.WakeURL
		case run.FinishedAt.After(loaded):
			banner.Reload = page
		}
		if banner.TabTitle == "" && run.State == models.Running && run.IsMine() {
			banner.TabTitle = c.tabTitle(run)
		}
		if !run.Active() && run.IsMine() && run.Outcome() != models.Outcome(models.Completed) {
			summary.DismissURL = summary.URL + "/seen"
		}
		banner.Runs = append(banner.Runs, summary)
	}
	return banner, err
}

func pollBanner(c *request) error {
	view, err := c.caller.Open(c.query.Get("resource"))
	if err != nil {
		return err
	}
	since, err := strconv.ParseInt(c.query.Get("since"), 10, 64)
	if err != nil || since < 0 || time.UnixMicro(since).Year() > 9999 {
		return fault.New(fault.BadRequest, "The parameter since must be a time in microseconds.")
	}
	banner, err := bannerOf(c, view, time.UnixMicro(since), c.ownURL(c.query.Get("page"), pageRoute))
	if err != nil {
		return err
	}
	return c.renderFragment(views.BannerFragment(banner))
}
