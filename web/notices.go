package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

const (
	noticesSection = "-notices"
	// mostCounted is the highest count in the navigation, and shownNotices how many the list has.
	mostCounted  = 99
	shownNotices = 100
	shownToasts  = 3
)

func (p place) noticesURL() string { return p.root + "/-/notices" }

var newsIcons = map[string]string{"good": "check", "bad": "alert", "warn": "alert", "info": "play", "neutral": "info"}

func newsOf(p place, notice service.Notice) ui.News {
	news := ui.News{
		ID: notice.SubjectID, Key: notice.SubjectID + "-" + strconv.FormatInt(notice.At.UnixMicro(), 10), Unread: notice.Unread,
		Title: p.lang.Text(notice.Title), Text: p.lang.Text(notice.Text), When: p.when(notice.At, minuteLayout),
	}
	switch {
	case notice.Schedule != nil:
		news.URL, news.Tone = p.scheduleURL(notice.SubjectID), "bad"
	case notice.Run != nil:
		news.URL, news.Tone = p.runURL(notice.SubjectID), p.statusOf(notice.Run).Tone
	default:
		news.URL, news.Tone = p.approvalURL(notice.SubjectID), p.approvalStatus(notice.Approval).Tone
	}
	switch notice.Kind {
	case service.RunHeldUp:
		news.Icon, news.Tone = "pause", "warn"
	case service.RequestWaiting:
		news.Icon = "shield"
	default:
		news.Icon = newsIcons[news.Tone]
	}
	return news
}

func showNotices(c *request) error {
	notices, err := c.caller.Notices().List(shownNotices)
	if err != nil {
		return err
	}
	page := ui.NewsPage{
		ReadURL: c.noticesURL() + "/read", Note: c.lang.Say("A notice goes once you have read it, unless something still waits."),
		Empty: ui.Empty{Icon: "bell", Title: c.lang.Say("You are up to date"), Text: c.lang.Say("You are told here when a run of yours ends or is held up, and of requests for approval.")},
	}
	if len(notices) == shownNotices {
		page.Note = c.lang.Say("The first %s. More follow as you read them.", message.Number(shownNotices))
	}
	for _, notice := range notices {
		page.News = append(page.News, newsOf(c.place, notice))
	}
	if slices.ContainsFunc(notices, func(n service.Notice) bool { return n.Unread }) {
		page.Controls = []ui.Link{{Label: c.lang.Say("Mark all as read"), Icon: "check", URL: page.ReadURL}}
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Notices"), noticesSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.NewsPage(page))
}

// markNoticesRead marks those about the run or the request in the field id, or with no such field all.
func markNoticesRead(c *request) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	if form.Has("id") {
		err = c.caller.Notices().MarkRead(form.Get("id"))
	} else {
		err = c.caller.Notices().MarkAllRead()
	}
	switch {
	case err != nil:
		return err
	case c.isFragment():
		c.W.WriteHeader(http.StatusNoContent)
		return nil
	}
	return c.redirect(c.noticesURL())
}

// pulseURL is what a page that is loaded now will ask. about is the id of its run or request, if it has one.
func pulseURL(c *request, about string) string {
	return withQuery(c.root+"/-/pulse", url.Values{"since": {strconv.FormatInt(time.Now().UnixMicro(), 10)}, "about": {about}})
}

// countInbox marks those of some links that count what waits for the reader, and returns the pulse that keeps them so.
func countInbox(c *request, links []ui.Link) (ui.Pulse, error) {
	inbox, err := c.caller.Inbox(mostCounted + 1)
	for i, link := range links {
		switch link.URL {
		case c.noticesURL():
			links[i].Count, links[i].CountMeans = countOf(inbox.Notices), c.lang.Say("unread")
		case c.root + "/approvals":
			links[i].Count, links[i].CountMeans = countOf(inbox.Approvals), c.lang.Say("waiting for you")
		}
	}
	return ui.Pulse{URL: pulseURL(c, ""), ReadURL: c.noticesURL() + "/read", Unread: countOf(inbox.Notices)}, err
}

func countOf(n int) string {
	switch {
	case n == 0:
		return ""
	case n > mostCounted:
		return strconv.Itoa(mostCounted) + "+"
	}
	return strconv.Itoa(n)
}

// pollPulse tells an open page what has happened elsewhere. Like any poll, it writes nothing.
func pollPulse(c *request) error {
	since, err := strconv.ParseInt("0"+c.query.Get("since"), 10, 64)
	if err != nil {
		return fault.New(fault.BadRequest, "The parameter since must be a time in microseconds.")
	}
	counts := []ui.Link{{URL: c.noticesURL()}, {URL: c.root + "/approvals"}}
	pulse, err := countInbox(c, counts)
	if err != nil {
		return err
	}
	pulse.URL, pulse.Counts = withQuery(c.root+"/-/pulse", firstValues(c.query, "since", "about")), counts
	if pulse.Activity, err = c.caller.Runs().Activity(); err != nil {
		return err
	}
	var notices []service.Notice
	if pulse.Unread != "" {
		if notices, err = c.caller.Notices().List(shownToasts + 1); err != nil {
			return err
		}
	}
	for _, notice := range notices {
		switch {
		case !notice.Unread:
		case notice.SubjectID == c.query.Get("about"):
			pulse.InSight = notice.SubjectID
		case notice.At.UnixMicro() > since && len(pulse.Fresh) < shownToasts:
			pulse.Fresh = append(pulse.Fresh, newsOf(c.place, notice))
		}
	}
	return c.renderFragment(views.PulseFragment(pulse))
}
