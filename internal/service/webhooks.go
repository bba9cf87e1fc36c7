package service

import (
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// WebhookDelivery is the sending of one event, and DeliveryState says whether it will be tried again.
type (
	WebhookDelivery = runstore.WebhookDelivery
	DeliveryState   = runstore.DeliveryState
)

// The states of a delivery.
const (
	DeliveryWaiting = runstore.DeliveryWaiting
	Delivered       = runstore.Delivered
	DeliveryFailed  = runstore.DeliveryFailed
)

// Webhooks is the deliveries of the events that an admin may read.
type Webhooks struct {
	// Host is the receiver's, or "" if this process has no webhook.
	Host string

	caller *Caller
}

// Webhooks returns the deliveries, if the caller is an admin.
func (c *Caller) Webhooks() (Webhooks, error) {
	if !c.Actor.Admin {
		return Webhooks{}, fault.New(fault.Forbidden, "Webhooks are for admins.")
	}
	if err := c.CheckUnlimited(); err != nil {
		return Webhooks{}, err
	}
	return Webhooks{Host: c.service.webhookHost, caller: c}, nil
}

// List returns those in a state or, with "", in any: newest first, from below an ID or, with 0, from the newest.
func (ws Webhooks) List(state DeliveryState, below int64, limit int) ([]WebhookDelivery, error) {
	return runstore.WebhookDeliveries(records.WithoutPlanCache(ws.caller.db), ws.caller.visibleAudit, state, below, limit)
}

// Resend has one delivery sent again now, however it has gone so far.
func (ws Webhooks) Resend(id int64) error {
	found, err := runstore.HasWebhookDelivery(ws.caller.db, ws.caller.visibleAudit, id)
	if err != nil {
		return err
	}
	if !found {
		return fault.New(fault.NotFound, "There is no such delivery, or it has expired.")
	}
	taken, err := ws.resend(id)
	if err == nil && taken == 0 {
		return fault.New(fault.Conflict, "It is being sent at this moment.")
	}
	return err
}

// ResendFailed has every delivery that has failed sent again, and returns how many there are.
func (ws Webhooks) ResendFailed() (int, error) { return ws.resend(0) }

func (ws Webhooks) resend(id int64) (int, error) {
	c := ws.caller
	return c.service.dispatcher.Runs.ResendWebhooks(c.ctx, runstore.Resend{
		Visible: c.visibleAudit, ID: id, By: c.auditActor(), TenantID: c.Actor.TenantID, TenantName: c.Actor.TenantName,
	})
}
