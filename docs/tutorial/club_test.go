package main

import (
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

func TestExtendSkipsThoseWhoOwe(t *testing.T) {
	desk := interactiontest.New(t, config)
	newYear := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	paid := Member{ID: uuid.New(), ClubID: 1, Plan: "basic", PaidUntil: newYear}
	owing := Member{ID: uuid.New(), ClubID: 1, Plan: "basic", PaidUntil: newYear, Owes: true}
	desk.DB.Create([]Member{paid, owing})

	call := interactiontest.Call{
		Action: "members.extend", All: true, Input: url.Values{"days": {"10"}},
		As: ix.Actor{TenantID: "1", Roles: []string{"staff"}},
	}
	run, err := desk.Submit(call)
	if err != nil {
		t.Fatal(err)
	}
	if run.Outcome != "completed_with_errors" || run.Failures[0].Key != owing.ID.String() {
		t.Errorf("got %+v", run)
	}
	if desk.DB.Take(&paid); paid.PaidUntil.Day() != 11 {
		t.Errorf("paid until %s", paid.PaidUntil)
	}

	call.As.Roles = []string{"viewer"}
	_, err = desk.Submit(call)
	if refusal, ok := errors.AsType[*interactiontest.Refusal](err); !ok || !refusal.Denied {
		t.Errorf("a viewer got %v", err)
	}
}

func TestExtendCanBePreviewedAndUndone(t *testing.T) {
	desk := interactiontest.New(t, config)
	member := Member{ID: uuid.New(), ClubID: 1, Plan: "basic", PaidUntil: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	desk.DB.Create(&member)
	call := interactiontest.Call{Action: "members.extend", All: true, As: ix.Actor{TenantID: "1", Roles: []string{"staff"}}}

	preview, err := interactiontest.Preview[Member](desk, call)
	if err != nil || preview[0].After.PaidUntil.Day() != 31 {
		t.Fatalf("the preview is %+v, %v", preview, err)
	}
	run, err := desk.Submit(call)
	if err != nil {
		t.Fatal(err)
	}
	undo, err := desk.Undo(run, call)
	if err != nil || undo.Changed != 1 {
		t.Fatalf("the undo is %+v, %v", undo, err)
	}
	if desk.DB.Take(&member); member.PaidUntil.Day() != 1 {
		t.Errorf("paid until %s", member.PaidUntil)
	}
}
