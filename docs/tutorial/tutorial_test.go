package main

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestEveryStepWorksOnTheSampleData(t *testing.T) {
	own := config
	own.DatabaseURL = pgtest.URL(t)
	desk := interactiontest.New(t, own)
	app, err := rundesk.New(t.Context(), own)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(addSample(t.Context(), app, nil, io.Discard), app.Close()); err != nil {
		t.Fatal(err)
	}
	var first Member
	desk.DB.Take(&first, "email = ?", "member1@example.com")
	one := []string{first.ID.String()}
	as := func(role string) ix.Actor { return ix.Actor{TenantID: "1", Roles: []string{role}} }
	var mails atomic.Int64
	sendMail = func(context.Context, string, string, string) error { mails.Add(1); return nil }

	for _, step := range []struct {
		call    interactiontest.Call
		refusal string
		holds   func(*interactiontest.Run) bool
	}{
		{
			call:    interactiontest.Call{Action: "members.change-plan", As: as("staff"), IDs: one, Input: url.Values{"plan": {"full"}}},
			refusal: "plan is the one they already have",
		},
		{
			call:  interactiontest.Call{Action: "members.change-plan", As: as("staff"), IDs: one, Input: url.Values{"plan": {"basic"}}},
			holds: func(r *interactiontest.Run) bool { return r.Message == "member1@example.com is now on the basic plan." },
		},
		{
			call:    interactiontest.Call{Action: "members.extend", As: as("staff"), IDs: one, Input: url.Values{"days": {"91"}}},
			refusal: "days can be more than 90 only for the treasurer",
		},
		{
			call:    interactiontest.Call{Action: "members.gift-year", As: as("staff"), IDs: one},
			refusal: "does not have permission",
		},
		{
			call: interactiontest.Call{Action: "members.gift-year", As: as("treasurer"), IDs: one},
			holds: func(*interactiontest.Run) bool {
				after := Member{ID: first.ID}
				return desk.DB.Take(&after).Error == nil && after.PaidUntil.Equal(first.PaidUntil.AddDate(0, 0, 365))
			},
		},
		{
			call: interactiontest.Call{Action: "members.census", As: as("viewer")},
			holds: func(r *interactiontest.Run) bool {
				return string(r.Value) == `{"basic":1667,"full":1666,"honorary":1667}`
			},
		},
		{
			call:  interactiontest.Call{Action: "members.remind", As: as("staff"), All: true, Search: "member499", Input: url.Values{"text": {"Hello"}}},
			holds: func(r *interactiontest.Run) bool { return r.Succeeded == 11 && mails.Load() == 11 },
		},
	} {
		run, err := desk.Submit(step.call)
		switch {
		case step.refusal != "" && (err == nil || !strings.Contains(err.Error(), step.refusal)):
			t.Errorf("%s gave %v, want %q", step.call.Action, err, step.refusal)
		case step.refusal == "" && (err != nil || run.Outcome != "completed" || !step.holds(run)):
			t.Errorf("%s gave %+v, %v", step.call.Action, run, err)
		}
	}
}
