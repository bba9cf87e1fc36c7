package web_test

import (
	"net/http"
	"strings"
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

func TestOtherEntriesInAUsedFormAreKeptByAPreviewToo(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	opened := s.signIn("staff").Get(tickets + "/1").Click("Rename")
	opened.Submit(form("prefix", "first")).Follow()
	opened.Press("Preview", form("prefix", "first")).Says("#action", "will not run again").Has(0, "#action input")
	opened.Press("Preview", form("prefix", "second")).Want(http.StatusConflict).Says("#action", "has not been saved").Has(1, "[name=prefix][value=second]")
	s.wantRuns(1)
}

func TestTheFormThatReplacesAUsedOneClosesInItsTurn(t *testing.T) {
	t.Parallel()
	v := newSite(t).signIn("staff")
	asBrowser := func(path, reason string) string {
		header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Mode": {"navigate"}}
		return v.Do(http.MethodPost, path, header, strings.NewReader(form("reason", reason).Encode())).Want(303).Location()
	}
	opened := v.Get(tickets + "/1").Click("Annotate")
	asBrowser(opened.Path, "first")
	kept := asBrowser(opened.Path, "second")
	asBrowser(v.Get(kept).Says("#action", "has not been saved").Attrs("#action", "action")[0], "second")
	v.Get(kept).Follow().Says("#action", "will not run again")
}
