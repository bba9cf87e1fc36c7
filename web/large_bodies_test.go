package web_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
)

// repeated joins that many of an entry with commas.
func repeated(entry string, count int) string { return strings.Repeat(entry+",", count-1) + entry }

func numbered(format string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

func allocatedBy(work func()) (megabytes uint64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

// Not parallel: it measures the whole process.
func TestTooManyValuesAreRefusedBeforeTheyFillTheMemory(t *testing.T) {
	s := newSite(t)
	c, v := s.bearer("staff"), s.signIn("staff")
	many, names := repeated("1234567", 2_000_000), numbered(`"n%d":1,`, 1_000_000)+`"last":1`
	const mostMB = 30
	for field, member := range map[string]string{
		"targets.ids":    onIDs(many),
		"targets.except": `"targets":{"filter":{},"except":[` + repeated("["+repeated("1", 1000)+"]", 2000) + `]}`,
		"targets.filter": `"targets":{"filter":{` + names + `}}`,
		"tags":           `"tags":[` + repeated(`"a"`, 2_000_000) + `]`,
		"input":          `"input":{"reason":[` + many + `]}`,
		"sheet":          `"sheet":{` + names + `}`,
	} {
		body := callJSON("close", member)
		if used := allocatedBy(func() { c.post(callPath, body).refused(413, field) }); used > mostMB {
			t.Errorf("refusing %s allocated %d MB", field, used)
		}
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	for what, body := range map[string]string{"values": strings.Repeat("ids=123&", 2_000_000), "fields": numbered("n%d=1&", 1_000_000)} {
		used := allocatedBy(func() {
			v.Do("POST", tickets+"/actions/close/select", header, strings.NewReader(body)).Want(413).Says("main", what)
		})
		if used > mostMB {
			t.Errorf("refusing a form's %s allocated %d MB", what, used)
		}
	}
	s.wantNothingMade()
}

func TestListsAtTheirLimitsAreTaken(t *testing.T) {
	t.Parallel()
	type long struct {
		Codes []int `form:"codes,items=150000"`
	}
	s := newSite(t, withResource("count", ix.ExecuteResource(func(_ context.Context, r *ix.Run[long]) (ix.Result, error) {
		return ix.Value(len(r.Input.Codes)), nil
	})))
	c := s.bearer("staff")
	c.call("close", onIDs(repeated("1", 100_000)), because("x")).want(202)
	c.call("close", onIDs(repeated("1", 100_001)), because("x")).refused(413, "100,000", "filter")
	c.call("count", `"input":{"codes":[`+numbered("%d,", 149_999)+`-1]}`).want(200).is("result", "150000")
}
