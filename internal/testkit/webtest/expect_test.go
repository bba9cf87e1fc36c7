package webtest_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// recorder notes a failure in place of failing the test.
type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestOmitsFailsOnTheTextOrOnAnErrorPageThatWasNotWanted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
		_, _ = w.Write([]byte(`<p title="in markup">Shown</p>`))
	}))
	defer server.Close()

	for _, test := range []struct {
		status        int
		wanted, fails bool
		text          string
	}{
		{status: 200, text: "absent"},
		{status: 200, text: "Shown", fails: true},
		{status: 200, text: "in markup", fails: true},
		{status: 400, text: "absent", fails: true},
		{status: 500, text: "absent", fails: true},
		{status: 404, wanted: true, text: "absent"},
		{status: 404, wanted: true, text: "Shown", fails: true},
	} {
		result := &recorder{TB: t}
		page := webtest.NewVisitor(result, server.URL).Get("/" + strconv.Itoa(test.status))
		if test.wanted {
			page.Want(test.status)
		}
		page.Omits(test.text)
		if result.failed != test.fails {
			t.Errorf("%+v: Omits failed: %t", test, result.failed)
		}
	}
}
