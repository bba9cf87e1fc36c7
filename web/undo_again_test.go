package web_test

import (
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"
)

// This file is about a run that has several undos, or retries to undo with it.

func runPageOf(execution string) string { return runs + "/" + path.Base(execution) }

func undoOnly(ids string) string { return `{"targets":{"ids":[` + ids + `]}}` }

func TestAScheduledOrCancelledUndoIsNotCalledDone(t *testing.T) {
	t.Parallel()
	s, c, run := newPartlyRenamed(t)
	v := s.signIn("staff")
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(time.RFC3339)
	first := c.post(run+"/undo", `{"start_at":"`+tomorrow+`"}`).want(http.StatusAccepted).execution()
	v.Get(runPageOf(run)).Says("#progress", "An undo of this run is scheduled for", "Nothing has been put back.").
		Omits("has been undone").Has(0, "#control-undo").Has(0, "#control-retry")
	c.get(run).is("undo.state", "pending", "undo.execution_id", path.Base(first), "undo.put_back", "0", "undo.available", "false")
	equal(t, "a second request", c.post(run+"/undo", "").execution(), first)

	c.post(first+"/cancel", "").want(http.StatusOK)
	v.Get(runPageOf(run)).Says("#progress", "An undo of this run was cancelled.", "Nothing has been put back.").
		Has(1, "#control-undo").Has(1, "#control-retry")
	s.work()
	c.ended(c.post(run+"/retry", "").want(http.StatusAccepted).execution(), "completed")
	s.wantSubjects("ASubject 1", "ASubject 2")

	second := c.post(run+"/undo", "").want(http.StatusAccepted).execution()
	c.ended(second, "completed").is("undo_of", path.Base(run), "counts.total", "2")
	s.wantSubjects("Subject 1", "Subject 2")
	v.Get(runPageOf(run)).Says("#progress", "This run has been undone.").Has(0, "#control-undo")
	v.Get(runPageOf(first)).Has(0, "#control-retry")
	equal(t, "a request once all is back", c.post(run+"/undo", "").execution(), second)
	c.post(first+"/retry", "").refused(http.StatusConflict, "Nothing is left")
}

func TestARunAndItsRetriesAreUndoneTogetherFromAnyOfThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	c, v := s.bearer("staff"), s.signIn("staff")
	s.exec("UPDATE tickets SET status = 'stuck'")
	run := c.call("rename", onIDs("1,2,3"), prefixed("A")).execution()
	c.ended(run, "completed_with_errors")
	c.post(run+"/undo", "").refused(http.StatusConflict, "changed nothing")
	s.exec("UPDATE tickets SET status = 'open' WHERE id = 2")
	middle := c.post(run+"/retry", "").execution()
	c.ended(middle, "completed_with_errors")
	s.exec("UPDATE tickets SET status = 'open' WHERE id = 1")
	last := c.post(middle+"/retry", `{`+prefixed("B")+`}`).execution()
	c.ended(last, "completed_with_errors")
	s.wantSubjects("BSubject 1", "ASubject 2", "Subject 3")

	c.post(middle+"/undo", `{"preview":true}`).is("preview.total", "2", "preview.records.0.id", "1", "preview.records.1.id", "2",
		"preview.notes.0", "The run has had 2 retries. They are undone together, the newest change first.")
	undo := v.Get(runPageOf(run)).Press("Undo…", nil).Follow().Says("#action", "2 retries", "undone together").Submit(nil).Follow()
	undo.Ends("Completed")
	s.wantSubjects("Subject 1", "Subject 2", "Subject 3")
	for _, member := range []string{run, middle, last} {
		v.Get(runPageOf(member)).Says("#progress", "This run has been undone.").Has(0, "#control-undo").Has(0, "#control-retry")
		equal(t, "asked again", path.Base(c.post(member+"/undo", "").execution()), path.Base(undo.Path))
	}
	c.post(last+"/retry", "").refused(http.StatusConflict, "has been undone")
}

func TestAnUndoNeedsApprovalIfARetrysInputsDid(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, withRename)
	run := partlyRenamed(s, c, func() string { return c.call("rename", onIDs("1,2"), prefixed("A")).execution() })
	s.work()
	c.ended(manager.post(c.post(run+"/retry", `{`+prefixed("!")+`}`).pending()+"/approve", "").execution(), "completed")

	asked := c.post(run+"/undo", undoOnly("2")).pending()
	c.get(run).is("undo.requested", "true", "undo.approval_id", path.Base(asked), "undo.available", "false")
	s.signIn("staff").Get(runPageOf(run)).Says("#progress", "waiting for approval").Has(0, "#control-undo").Click("See the request")
	equal(t, "the same request", c.post(run+"/undo", undoOnly("2")).pending(), asked)
	c.post(run+"/undo", "").refused(http.StatusConflict, "request to undo this run is open")
	c.ended(manager.post(asked+"/approve", "").execution(), "completed")
	s.wantSubjects("ASubject 1", "Subject 2")
	c.ended(manager.post(c.post(run+"/undo", "").pending()+"/approve", "").execution(), "completed")
	s.wantSubjects("Subject 1", "Subject 2")
}

func TestChosenRecordsAreUndoneUntilNoneIsLeft(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	c := s.bearer("staff")
	run := c.call("rename", onIDs("1,2,3,4"), prefixed("A")).execution()
	s.workUntil(func() { c.ended(run, "completed") })

	for ids, problem := range map[string]string{
		"1,7,9001": `include "7", "9001", which this run did not change`,
		`1,"x"`:    `include "x", which this run did not change`,
	} {
		c.post(run+"/undo", undoOnly(ids)).want(http.StatusUnprocessableEntity).is("fields.targets", problem)
	}
	for _, none := range []string{undoOnly(""), `{"targets":{}}`} {
		c.post(run+"/undo", none).refused(http.StatusUnprocessableEntity, "No tickets are chosen")
	}
	c.post(run+"/undo", `{"preview":true,"targets":{"ids":[3,"3"]}}`).is("preview.total", "1", "preview.records.0.id", "3")
	s.wantRuns(1)

	first := c.post(run+"/undo", undoOnly("1,3")).execution()
	equal(t, "a repeat", c.post(run+"/undo", undoOnly("3,1")).execution(), first)
	c.post(run+"/undo", undoOnly("1,2")).refused(http.StatusConflict, "has not ended")
	c.post(run+"/undo", "").refused(http.StatusConflict, "has not ended")
	s.work()
	c.ended(first, "completed")
	s.wantSubjects("Subject 1", "ASubject 2", "Subject 3", "ASubject 4")
	equal(t, "a repeat once it has ended", c.post(run+"/undo", undoOnly("1,3")).execution(), first)
	c.post(run+"/undo", undoOnly("1,2")).is("fields.targets", `include "1", which an undo has already put back`)
	c.get(run).is("undo.changed", "4", "undo.put_back", "2", "undo.available", "true")
	c.get(run+"/changes").is("changes.0.put_back", "true", "changes.2.put_back", "true")

	v := s.signIn("staff")
	page := v.Get(runPageOf(run)).Says("#progress", "Undo has put back 2 of 4 tickets.").Says("#changes", "Put back")
	equal(t, "what can be ticked", page.Attrs("[name=ids]", "value"), []string{"2", "4"})
	page.Press("Undo the ticked ones…", nil).Follow().Says("main", "No tickets are chosen")
	page.Press("Undo the ticked ones…", url.Values{"ids": {"1", "2"}}).Follow().Says("main", `"1", which an undo has already put back`)
	rest := page.Press("Undo the rest…", nil).Follow().Says("#targets", "2 tickets")
	one := page.Press("Undo the ticked ones…", form("ids", "4")).Follow()
	one.Submit(nil).Follow().Ends("Completed")
	one.Submit(nil).Follow().Says("main", "had already been submitted")
	rest.Submit(nil).Want(http.StatusConflict).Says("main", "Another undo of this run has ended since")
	page.Press("Undo the rest…", nil).Follow().Says("#targets", "1 ticket").Submit(nil).Follow().Ends("Completed")
	s.wantSubjects("Subject 1", "Subject 2", "Subject 3", "Subject 4")
	page.Reload().Says("#progress", "This run has been undone.").Has(0, "[name=ids]")
	s.signIn("colleague").Post(runPageOf(run)+"/undo?chosen", form("ids", "1")).Want(http.StatusForbidden)
	s.wantRuns(4)
}

func TestOfTwoUndosSentTogetherOneIsMade(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	c := s.bearer("staff")
	run := c.call("rename", onIDs("1,2"), prefixed("A")).execution()
	s.workUntil(func() { c.ended(run, "completed") })
	undo := func(body string) func() answer { return func() answer { return c.post(run+"/undo", body) } }
	answers := s.collide("SELECT pg_advisory_xact_lock(hashtextextended('rundesk retry "+path.Base(run)+"', 0))",
		undo(undoOnly("1")), undo(undoOnly("1")), undo(undoOnly("2")))
	equal(t, "the same request's run", answers[1].execution(), answers[0].execution())
	answers[2].refused(http.StatusConflict, "has not ended")
	s.wantRuns(2)
}

func TestWhatAnUndoPassesOverIsLeftAloneAndNotAFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	c, v := s.bearer("staff"), s.signIn("staff")
	run := c.call("rename", onIDs("1,2,3"), prefixed("A")).execution()
	c.ended(run, "completed")
	s.exec("UPDATE tickets SET subject = 'Mine' WHERE id = 2; DELETE FROM tickets WHERE id = 3")
	c.post(run+"/undo", `{"preview":true}`).is("preview.records.1.outcome", "failed", "preview.records.1.left_alone", "true")
	v.Get(runPageOf(run)).Press("Undo…", nil).Follow().Press("Preview", nil).Says("#preview", "Would be left alone").Omits("Would fail", "Missing")

	undo := c.post(run+"/undo", "").execution()
	c.ended(undo, "completed_with_errors").is("left_alone", "2", "counts.failed", "1", "counts.missing", "1")
	c.get(undo+"/failures").is("failures.1.disposition", "failed", "failures.1.left_alone", "true")
	v.Get(tickets).Says("main", "Completed, 2 left alone", "1 of 3 put back").Omits("with errors")
	v.Get(runs).Says("tbody tr:first-child", "Completed, 2 left alone")
	v.Get(runPageOf(undo)).Says("#outcome", "Completed, 2 left alone").Says("#progress", "Put back 1 of 3 tickets. 2 were left alone.").
		Says("#failures", "What was left alone", "Left alone", "edited since").Omits("Failed", "Missing", "with errors", "not succeed").
		Click("List them all").Says("h1", "What was left alone").Omits("Failed", "Missing")
	s.signIn("admin").Get("/admin/audit").Says("tbody tr:first-child", "Completed, 2 left alone", "1 put back.").Omits("with errors")
	if file := string(v.Get(runPageOf(undo) + "/failures.csv").Body); !strings.Contains(file, "reference,left_alone") || strings.Count(file, ",yes") != 2 || !strings.Contains(file, "2,failed,") {
		t.Errorf("the download is %q", file)
	}
	v.Get(tickets+"/1").Says("#recent-runs tbody tr:first-child", "Put back")
	v.Get(tickets+"/2").Says("#recent-runs tbody tr:first-child", "Left alone")

	s.exec("UPDATE tickets SET subject = 'ASubject 2' WHERE id = 2")
	c.ended(c.post(run+"/undo", "").execution(), "completed_with_errors").is("counts.total", "2", "left_alone", "1")
	s.wantSubjects("Subject 1", "Subject 2")
}

func TestARecordsHistoryHasAnUndoWhosePacksOverlap(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	s.addTickets(11, 2400)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id % 2 = 0")
	c, v := s.bearer("staff"), s.signIn("staff")
	run := c.call("rename", `"targets":{"filter":{}}`, prefixed("A")).execution()
	c.ended(run, "completed_with_errors")
	s.exec("UPDATE tickets SET status = 'open'")
	c.ended(c.post(run+"/retry", "").execution(), "completed")
	c.ended(c.post(run+"/undo", "").execution(), "completed")
	for _, id := range []int{1, 2, 1201, 1202, 2399, 2400} {
		v.Get(tickets+"/"+strconv.Itoa(id)).Says("#recent-runs tbody tr:first-child", "Put back")
	}
}
