package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// This file is where admins see the deliveries of webhooks, and send them again.

const webhooksSection = "-webhooks"

func (p place) webhooksURL() string { return p.root + "/-/webhooks" }

// webhookLinks is the entry of the navigation, if there is a webhook and the reader may see it.
func webhookLinks(c *request, section string) []ui.Link {
	if webhooks, err := c.caller.Webhooks(); err != nil || webhooks.Host == "" {
		return nil
	}
	return []ui.Link{{Label: c.lang.Say("Webhooks"), URL: c.webhooksURL(), Icon: "send", Current: section == webhooksSection}}
}

func webhookTabs(c *request) []ui.Link {
	tab := func(label string, state service.DeliveryState) ui.Link {
		return ui.Link{Label: label, URL: withQuery(c.webhooksURL(), url.Values{"state": {string(state)}}), Current: c.query.Get("state") == string(state)}
	}
	return []ui.Link{
		tab(c.lang.Say("All"), ""), tab(c.lang.Say("Waiting"), service.DeliveryWaiting),
		tab(c.lang.Say("Failed"), service.DeliveryFailed), tab(c.lang.Say("Delivered"), service.Delivered),
	}
}

func showWebhooks(c *request) error {
	webhooks, err := c.caller.Webhooks()
	if err != nil {
		return err
	}
	tabs, state := webhookTabs(c), service.DeliveryState(c.query.Get("state"))
	below, err := strconv.ParseInt("0"+c.query.Get("after"), 10, 64)
	if err != nil || !slices.ContainsFunc(tabs, func(tab ui.Link) bool { return tab.Current }) {
		return fault.New(fault.BadRequest, "This link to a page of the list is not valid. Start from the first page.")
	}
	deliveries, err := webhooks.List(state, below, pageSize+1)
	if err != nil {
		return err
	}
	inTab := firstValues(c.query, "state")
	page := ui.Webhooks{
		Tabs: tabs, ResendURL: withQuery(c.webhooksURL()+"/resend", inTab),
		Empty:   ui.Empty{Icon: "send", Title: c.lang.Say("No deliveries"), Text: c.lang.Say("Each entry of the audit log is sent as it is recorded, and listed here for 30 days.")},
		Headers: append(c.withTenantHeader(c.lang.Say("Event"), c.lang.Say("Status"), c.lang.Say("Last try")), ui.Header{Label: c.lang.Say("Change")}),
	}
	if webhooks.Host == "" {
		page.Empty.Text = c.lang.Say("Whoever runs this application can have its events sent to another system, by setting RUNDESK_WEBHOOK_URL.")
	} else {
		page.Intro = c.lang.Say("Events are sent to %s. One that is not taken is tried again for three days.", webhooks.Host)
	}
	if len(deliveries) > pageSize {
		deliveries = deliveries[:pageSize]
		page.Pager.Next = withQuery(c.webhooksURL(), withParam(inTab, "after", strconv.FormatInt(deliveries[pageSize-1].ID, 10)))
	}
	if below > 0 {
		page.Pager.First = withQuery(c.webhooksURL(), inTab)
	}
	shown := int64(len(deliveries))
	page.Pager.Summary = c.lang.Plural(shown, "%s delivery on this page", "%s deliveries on this page", message.Number(shown))
	for _, delivery := range deliveries {
		page.Rows = append(page.Rows, deliveryRow(c, delivery))
	}
	if state == service.DeliveryFailed && shown > 0 {
		page.Controls = []ui.Link{{Label: c.lang.Say("Send all failed again"), Icon: "retry", URL: c.webhooksURL() + "/resend-failed"}}
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Webhooks"), webhooksSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.WebhooksPage(page))
}

func deliveryRow(c *request, d service.WebhookDelivery) ui.Delivery {
	row := ui.Delivery{ID: strconv.FormatInt(d.ID, 10)}
	var status, last ui.Cell
	note := d.Problem
	switch {
	case d.Sending:
		status, row.ID = ui.Cell{Text: c.lang.Say("Sending"), Tone: "info"}, ""
	case d.State == service.Delivered:
		status = ui.Cell{Text: c.lang.Say("Delivered"), Tone: "good"}
	case d.State == service.DeliveryFailed:
		status = ui.Cell{Text: c.lang.Say("Failed"), Tone: "bad"}
	default:
		status = ui.Cell{Text: c.lang.Say("Waiting"), Tone: "neutral"}
		note = message.Join(" ", note, message.New("Next try: %s", c.when(d.DueAt, minuteLayout)))
		if !d.Problem.IsZero() {
			status.Tone = "warn"
		}
	}
	status.Note, status.Wrap = c.lang.Text(note), true
	if d.TriedAt != nil {
		last = ui.Cell{Text: c.when(*d.TriedAt, minuteLayout), Note: c.lang.Plural(int64(d.Tries), "%s try", "%s tries", message.Number(d.Tries))}
	}
	event := ui.Cell{Text: c.lang.Text(d.Title), Note: string(d.Event) + " · " + d.MessageID, Wrap: true}
	row.Cells = c.withTenantCell(d.TenantName, event, status, last)
	return row
}

func resendWebhook(c *request) error {
	webhooks, err := c.caller.Webhooks()
	if err != nil {
		return err
	}
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	id, _ := strconv.ParseInt(form.Get("id"), 10, 64) // No delivery has the id 0.
	// The only conflict is that it is being sent, as it is for the second of two clicks.
	if err := webhooks.Resend(id); err != nil && !fault.Is(err, fault.Conflict) {
		return err
	}
	c.flash("good", c.lang.Say("The event is being sent again."))
	return c.redirect(withQuery(c.webhooksURL(), firstValues(c.query, "state")))
}

func resendFailedWebhooks(c *request) error {
	webhooks, err := c.caller.Webhooks()
	if err != nil {
		return err
	}
	count, err := webhooks.ResendFailed()
	if err != nil {
		return err
	}
	c.flash("good", c.lang.Plural(int64(count), "%s event is being sent again.", "%s events are being sent again.", message.Number(count)))
	return c.redirect(c.webhooksURL())
}
