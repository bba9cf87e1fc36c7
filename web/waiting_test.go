package web_test

import "testing"

func TestARunsPageSaysWhichRecordItWaitsForAndSinceWhen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	holder := s.db.Begin()
	defer holder.Rollback()
	if err := holder.Exec("SELECT FROM tickets WHERE id = 3 FOR UPDATE").Error; err != nil {
		t.Fatal(err)
	}
	run := startClosing(s.signIn("staff"), "1", "2", "3", "4")
	s.work()
	run.Until("main", "Waiting for Ticket 3, which another transaction has locked. It has waited since ").
		Says("#outcome", "Waiting").Says("main", "2 of 4").Omits("s left", " Since 2")
	holder.Rollback()
	run.Ends("Completed").Omits("Waiting for Ticket")
}
