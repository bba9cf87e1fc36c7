package web

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// The session remembers from which list, with its search, filters, sort and page, the reader came to a record, a run or a
// request. Those pages so keep addresses that can be passed on.

const (
	waysBackKey = "ways_back"
	// The latest are kept, up to both limits.
	maxWaysBack      = 20
	maxWaysBackBytes = 32 << 10
)

// wayBack leads from the page at a path to the list that the reader came from.
type wayBack struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

func (c *request) waysBack() (ways []wayBack) {
	_ = json.Unmarshal([]byte(c.sessions.GetString(c.ctx, waysBackKey)), &ways) // There may be none.
	return ways
}

// wayBackFrom returns the way back from the first of some pages that has one.
func (c *request) wayBackFrom(paths ...string) ui.Link {
	ways := c.waysBack()
	for _, path := range paths {
		if i := slices.IndexFunc(ways, func(way wayBack) bool { return way.From == path }); i >= 0 {
			return ui.Link{Label: ways[i].Label, URL: ways[i].To}
		}
	}
	return ui.Link{}
}

// setWayBack remembers where a page leads back to, or with no URL that it leads nowhere. It writes only a change.
func (c *request) setWayBack(from string, to ui.Link) {
	if c.wayBackFrom(from).URL == to.URL {
		return
	}
	ways := slices.DeleteFunc(c.waysBack(), func(way wayBack) bool { return way.From == from })
	if to.URL != "" {
		ways = append(ways, wayBack{from, to.URL, to.Label})
	}
	encoded, _ := json.Marshal(ways) // Strings always encode.
	for len(ways) > maxWaysBack || len(encoded) > maxWaysBackBytes {
		ways = ways[1:]
		encoded, _ = json.Marshal(ways)
	}
	c.sessions.Put(c.ctx, waysBackKey, string(encoded))
}

// referrer is the page that the request came from, if it is a route of this application's with one of the names.
func (c *request) referrer(routeNames ...string) string {
	from, err := url.Parse(c.R.Referer())
	// Behind a proxy the host may differ, so only the browser can tell another site.
	if err != nil || from.Path == "" || c.R.Header.Get("Sec-Fetch-Site") == "cross-site" {
		return ""
	}
	return c.ownURL(from.RequestURI(), routeNames...)
}

func pathOf(address string) string {
	path, _, _ := strings.Cut(address, "?")
	return path
}

// noteListOf remembers the list that a record's page has been opened from.
func (c *request) noteListOf(view *catalog.View, key string) {
	switch from := c.referrer(pageRoute); {
	case from == listURL(view):
		c.setWayBack(recordURL(view, key), ui.Link{})
	case pathOf(from) == listURL(view):
		c.setWayBack(recordURL(view, key), ui.Link{URL: withoutReply(from)})
	}
}

// crumbsAsLeft has a crumb lead to its list as the reader left it.
func (c *request) crumbsAsLeft(crumbs []ui.Link) []ui.Link {
	if len(crumbs) == 0 {
		return nil
	}
	left := []string{c.ownURL(c.query.Get("return_to"), pageRoute), c.wayBackFrom(c.R.URL.EscapedPath(), crumbs[len(crumbs)-1].URL).URL}
	for i, crumb := range crumbs {
		if at := slices.IndexFunc(left, func(address string) bool { return pathOf(address) == crumb.URL }); at >= 0 {
			crumbs[i].URL = left[at]
		}
	}
	return crumbs
}

// listLeft is the list that the action was chosen on, or that its record was opened from.
func (a *actionRequest) listLeft() ui.Link {
	view := a.form.View
	back := ui.Link{Label: a.lang.Say("Back to %s", message.Label(view.Resource.Nouns)), URL: a.from}
	switch {
	case a.isFollowUp():
		return a.wayBackFrom(a.from)
	case a.form.Key != nil && a.from == recordURL(view, *a.form.Key):
		back.URL = cmp.Or(a.wayBackFrom(a.from).URL, listURL(view))
	case pathOf(a.from) != listURL(view):
		back.Label = a.lang.Say("Back")
	}
	return back
}

// wayBackFromRun also finds the list that a run's request was made on.
func (c *request) wayBackFromRun(run *service.Run) ui.Link {
	if run.ApprovalID == nil {
		return c.wayBackFrom(c.runURL(run.ID))
	}
	return c.wayBackFrom(c.runURL(run.ID), c.approvalURL(*run.ApprovalID))
}
