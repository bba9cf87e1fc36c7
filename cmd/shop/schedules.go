package main

import (
	"net/url"
	"time"

	"github.com/rundesk/rundesk"
)

// weeklySales gives Acme's manager a report of the week before, each Monday morning.
var weeklySales = rundesk.Schedule{
	Name: "weekly-sales", When: rundesk.Weekly(time.Monday, "06:00"), Zone: "Europe/Berlin",
	Call: rundesk.Call{
		Action: "orders.sales-report", As: "manager@acme.example", Tenant: "acme",
		Input: url.Values{"from": {"today-7"}, "to": {"today-1"}},
	},
}
