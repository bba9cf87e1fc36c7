package rundesk_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/rundesk/rundesk"
)

// A faulty schedule stops the start, and the error names its field.
func ExampleSchedule() {
	monthEnd := rundesk.Schedule{
		Name: "month-end", When: rundesk.Monthly(31, "23:30"), Zone: "Europe/Lisbon",
		Call: rundesk.Call{Action: "orders.archive", As: "ops@example.com", Filters: map[string]string{"colour": "red"}},
	}
	_, err := rundesk.New(context.Background(), rundesk.Config{Portals: portals, Schedules: []rundesk.Schedule{monthEnd}})
	fmt.Println(err)
	// Output: Config.Schedules[0] ("month-end"): Call.Filters has "colour", which is no filter of orders
}

func ExampleErrNothingMatched() {
	app, t := openApp(rundesk.Config{Portals: portals})
	defer t.Close()
	ctx := t.Context()
	check(app.SaveUser(ctx, rundesk.User{Email: "ops@example.com", Name: "Ops", Password: rundesk.NewPassword(), Admin: true}))

	_, err := app.Dispatch(ctx, nil, rundesk.Call{Action: "orders.archive", As: "ops@example.com", All: true})
	if errors.Is(err, rundesk.ErrNothingMatched) {
		fmt.Println("Nothing to archive today.")
	}
	// Output: Nothing to archive today.
}
