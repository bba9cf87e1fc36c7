package web_test

import (
	"net/http"
	"testing"
)

func TestAFormThatHasBeenSubmittedIsClosedAndLeadsToANewOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	opened := s.signIn("staff").Get(tickets + "/1").Click("Annotate")
	opened.Submit(form("reason", "first")).Follow()

	closed := opened.Reload().Says("#action", "already been submitted").Has(0, "#action input, #action button")
	closed.Click("Open a new form").Submit(form("reason", "second")).Follow().Says("#flash", "Noted: second")
	s.wantTouched("1", "1")
}

func TestOtherEntriesInAUsedFormAreKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	opened := v.Get(tickets + "/1").Click("Annotate")
	opened.Submit(form("reason", "first")).Follow()
	opened.Submit(form("reason", "first")).Follow().Says("#flash", "nothing new was started")

	again := opened.Submit(form("reason", "second")).Want(http.StatusConflict).Says("#action", "has not been saved")
	s.wantTouched("1")
	again.Submit(nil).Follow().Says("#flash", "Noted: second")
	s.wantTouched("1", "1")

	// A selection makes one run, so its form can only show what was typed.
	bulk := choose(v, "Close", "2", "3")
	bulk.Submit(form("reason", "first")).Follow()
	bulk.Submit(form("reason", "second")).Want(http.StatusConflict).Says("#action", "has not been saved").
		Has(1, "[name=reason][value=second]").Has(0, "#action button").Click("Choose again")
	s.wantRuns(3)
}
