package web_test

import (
	"strings"
	"testing"
	"time"
)

const (
	remember  = `{"remember":true}`
	rulesPage = "/t/acme/approvals/rules"
)

func TestARuleTakesEffectOnceItsCallHasRunAndClearsWhatItCovers(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	first, larger, colleagues := c.refund("1,2").pending(), c.refund("3,4,5").pending(), s.bearer("colleague").refund("6").pending()
	otherAction := c.waive("7", "large").pending()
	manager.post(first+"/approve", remember).want(202)
	covered := c.refund("8").pending()
	rules := s.signIn("staff").Get(rulesPage).Says("tbody", "Refund up to 2 tickets", "Once its call has run")

	s.work()
	c.until(covered, "execution.state", "completed").is("decided_by", "Manager")
	rules.Reload().Says("tbody", "In force")
	for _, approval := range []string{larger, colleagues, otherAction} {
		manager.get(approval).is("state", "pending")
	}
	c.ended(c.refund("9,10").is("status", "accepted").execution(), "completed")
	c.refund("3,4,5").pending()
	s.wantTouched("1", "2", "8", "9", "10")
}

func TestARuleForInputsCoversOnlyTheSameInputs(t *testing.T) {
	t.Parallel()
	_, c, manager := newGatedSite(t)
	manager.post(c.waive("1,2,3", "x").pending()+"/approve", remember).want(200)
	c.waive("4,5,6", "y").want(200)
	manager.post(c.waive("1", "large").pending()+"/approve", remember).want(200)
	c.waive("2", "large").want(200)
	c.waive("2", "larger").pending()
	c.waive("2,3", "large").pending()
}

func TestARuleEndsWhenRevokedExpiredOrItsMakerNoLongerApproves(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	approval := c.waive("1", "large").pending()
	manager.post(approval+"/approve", `{"remember":true,"remember_for_ms":99999999999}`).refused(400, "90 days")
	for _, end := range []func(){
		func() { s.signIn("manager").Get(rulesPage).Confirm("Revoke…").Follow().Says("main", "No rules") },
		func() { s.exec("UPDATE rundesk.approval_rules SET expires_at = now()") },
		func() { s.exec("UPDATE rundesk.memberships SET role = 'staff' WHERE role = 'manager'") },
	} {
		manager.post(approval+"/approve", remember).want(200)
		c.waive("1", "large").want(200)
		end()
		approval = c.waive("1", "large").pending()
	}
}

func TestACallThatDidNotCompleteLeavesNoRule(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 1")
	manager.post(c.waive("1", "large").pending()+"/approve", remember).is("execution.state", "failed")
	c.waive("2", "large").pending()
	s.signIn("manager").Get(rulesPage).Says("main", "No rules")
}

func TestWhatOnlyARuleApprovedDoesNotOutliveIt(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	manager.post(c.refund("1").pending()+"/approve", remember).want(202)
	s.exec("UPDATE rundesk.approval_rules SET in_force = true")
	afterItsEnd := time.Now().AddDate(0, 1, 0).UTC().Format(time.RFC3339)
	later := c.call("refund", onIDs("3"), because("why"), `"start_at":"`+afterItsEnd+`"`, `"timeout_ms":5000`).pending()
	manager.get(later).is("start_at", afterItsEnd, "timeout_ms", "5000")

	queued := c.refund("2").is("status", "accepted").execution()
	s.signIn("manager").Get(rulesPage).Confirm("Revoke…").Want(303)
	s.work()
	if problem := c.ended(queued, "failed").at("error"); !strings.Contains(problem, "revoked") {
		t.Errorf("the run failed with %q", problem)
	}
	equal(t, "changes to its target", s.texts("SELECT succeeded FROM rundesk.runs WHERE rule_id IS NOT NULL"), []string{"0"})
}

func TestABlankSearchIsNotEveryRecord(t *testing.T) {
	t.Parallel()
	s, c, _ := newGatedSite(t)
	c.call("flag", `"targets":{"q":" \t"}`).refused(422, "are required")
	s.wantNothingMade()
}
