package main

import (
	"slices"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

var statusTones = map[string]ix.Tone{"open": ix.Info, "paid": ix.Good, "disputed": ix.Bad, "refunded": ix.Warn}

var (
	errArchived = ix.Failf("The order is archived.")
	errDisputed = ix.Failf("The order has an open dispute.")
)

// statusRefusals say why an action does not take an order with a status.
var statusRefusals = map[string]error{
	"paid":     ix.Failf("The order has already been paid."),
	"shipped":  ix.Failf("The order has already been shipped."),
	"disputed": errDisputed,
	"refunded": errRefunded,
	"archived": errArchived,
}

// unless has an action refuse the orders that have any of some statuses.
func unless(action ix.Action[Order], statuses ...string) ix.Action[Order] {
	action.When = func(_ ix.Actor, o *Order) error {
		if slices.Contains(statuses, o.Status) {
			return statusRefusals[o.Status]
		}
		return nil
	}
	action.WhenSQL = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status NOT IN ?", statuses) }
	return action
}

// unlessArchived gives actions the least that an order's actions refuse.
func unlessArchived(actions ...ix.Action[Order]) []ix.Action[Order] {
	for i, action := range actions {
		actions[i] = unless(action, "archived")
	}
	return actions
}

// noteWith returns an order's note with a line added, so that what staff have written there is kept.
func (o *Order) noteWith(line string) string {
	if o.Note == "" {
		return line
	}
	return o.Note + "\n" + line
}
