package web_test

import (
	"context"
	"path"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// partlyRenamed returns a run that can be both undone and retried. Its worker has stopped.
func partlyRenamed(s *site, c caller, start func() string) (run string) {
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	run = start()
	s.workUntil(func() { c.ended(run, "completed_with_errors") })
	s.exec("UPDATE tickets SET status = 'open'")
	return run
}

func (s *site) workUntil(wait func()) {
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- s.app.Work(ctx) }()
	wait()
	stop()
	if err := await.Receive(s.t, "the worker to stop", stopped); err != nil {
		s.t.Fatal(err)
	}
}

func newPartlyRenamed(t *testing.T) (s *site, c caller, run string) {
	s = newSite(t, withRename)
	c = s.bearer("staff")
	return s, c, partlyRenamed(s, c, func() string { return c.call("rename", onIDs("1,2"), prefixed("A")).execution() })
}

func TestOfAnUndoAndARetrySentTogetherOneWins(t *testing.T) {
	t.Parallel()
	for _, order := range []struct{ first, second, refusal string }{
		{"/undo", "/retry", "undo of this run has not ended"},
		{"/retry", "/undo", "retry of this run has not ended"},
	} {
		t.Run(order.first[1:], func(t *testing.T) {
			t.Parallel()
			s, c, run := newPartlyRenamed(t)
			answers := s.collide("SELECT pg_advisory_xact_lock(hashtextextended('rundesk retry "+path.Base(run)+"', 0))",
				func() answer { return c.post(run+order.first, "") }, func() answer { return c.post(run+order.second, "") })
			winner := answers[0].want(202).execution()
			answers[1].refused(409, order.refusal)
			c.post(run+order.second, "").refused(409, order.refusal)
			equal(t, "the winner, asked for again", c.post(run+order.first, "").execution(), winner)
			s.wantRuns(2)
		})
	}
}

func TestAnUndoFormOpenedBeforeARetryIsRefusedAndANewOneIsNot(t *testing.T) {
	t.Parallel()
	s, c, run := newPartlyRenamed(t)
	v, undo := s.signIn("staff"), runs+"/"+path.Base(run)+"/undo"
	opened := v.Post(undo, nil).Follow()
	s.work()
	c.ended(c.post(run+"/retry", "").execution(), "completed")
	opened.Submit(nil).Want(409).Says("main", "retried since")
	s.wantRuns(2)

	v.Post(undo, nil).Follow().Submit(nil).Follow().Ends("Completed")
	s.wantSubjects("Subject 1", "Subject 2")
}

func TestAnOpenRequestHoldsOffItsRival(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, withRename)
	run := partlyRenamed(s, c, func() string {
		return manager.post(c.call("rename", onIDs("1,2"), prefixed("!")).pending()+"/approve", "").execution()
	})
	retry := c.post(run+"/retry", "").pending()
	c.post(run+"/undo", "").refused(409, "request to retry this run is open")
	c.post(retry+"/cancel", "").want(200)
	undo := c.post(run+"/undo", "").pending()
	c.post(run+"/retry", "").refused(409, "request to undo this run is open")

	// An earlier release let both be open. The first to be approved wins.
	s.exec("UPDATE rundesk.approvals SET state = 'pending', closed_at = NULL WHERE id = ?", path.Base(retry))
	answers := s.collide("SELECT pg_advisory_xact_lock(hashtextextended('rundesk retry "+path.Base(run)+"', 0))",
		func() answer { return manager.post(undo+"/approve", "") }, func() answer { return manager.post(retry+"/approve", "") })
	answers[0].want(202)
	answers[1].refused(409, "undo of this run has not ended")
	s.wantRuns(2)
}
