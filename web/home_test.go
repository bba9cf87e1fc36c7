package web_test

import "testing"

func TestHomeShowsWhatRunsWaitsAndHasEndedInTheTenant(t *testing.T) {
	t.Parallel()
	s, requester, _ := newGatedSite(t)
	v := s.signIn("staff")
	v.Get("/").Follow().Says("#active", "Nothing is running").Says("#waiting", "No request").Says("#ended", "No run has ended").Has(0, "[data-poll]")

	startClosing(v, "1", "2")
	requester.refund("3").pending()
	home := v.Get("/t/acme").Says("#active", "Close 2 tickets", "Queued").Says("#waiting", "Refund 1 ticket")
	s.signIn("manager").Get("/t/acme").Says("#waiting", "Refund 1 ticket")
	s.signIn("viewer").Get("/t/acme").Says("#active", "Close 2 tickets").Omits("Refund 1 ticket")
	s.signIn("colleague").Get("/inbox/acme").Want(200).Omits("Close 2 tickets")
	s.signIn("outsider").Get("/t/globex").Want(200).Omits("Close 2 tickets", "Refund 1 ticket")

	s.work()
	home.Until("#ended", "Completed")
	home.Poll().Says("#ended", "Close 2 tickets").Has(0, "[data-poll]")
}
