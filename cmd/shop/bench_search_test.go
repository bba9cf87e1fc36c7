//go:build unix

package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// BenchmarkSearch times the whole request for a list of 1,000,000 orders, with the indexes that check prints.
func BenchmarkSearch(b *testing.B) {
	r := newRig(b, 1_000_000)
	check := r.start("check", "check")
	if check.ExitCode(b) != 0 || strings.Contains(check.Output(), "CREATE INDEX") {
		b.Fatalf("the sample's migrations do not satisfy check:\n%s", check.Output())
	}
	measure := func(name, query string) {
		report(name, "median %.1f ms", ms(r.medianOf(name, 9, func() time.Duration { return r.time(acmeOrders+"?"+query, "", http.StatusOK) })))
	}
	for _, searches := range []struct {
		kind  string
		texts []string
	}{
		{"A key", []string{"765432", "Order 19000"}},
		{"Absent", []string{"nosuchthing", "no such thing", "Zoë Müller", "tanaka kowalski", "gift neighbour"}},
		{"One word", []string{"kavya.xu", "gift", "Tanaka", "example", "sen", "mar"}},
		{"Several words", []string{"Kowalski Jonas", "gift wrap", "Leave with a neighbour", "gift tanaka", "example tanaka", "kavya xu", "tanaka mar"}},
		{"Beside a word that over 10,000 customers have", []string{"gift mar", "mar ara", "mar example"}},
		{"Two letters", []string{"gift xu", "zq"}},
	} {
		for _, text := range searches.texts {
			measure(searches.kind+": “"+text+"”", "q="+url.QueryEscape(text))
		}
	}
	measure("Beside a filter with no index: “example”", "q=example&status=refunded")
	measure("Beside a filter with no index: “mar”", "q=mar&status=refunded")
	measure("A picked customer", "customer_id=777")
	measure("The picker of customers, searched", "_pick=customer_id&_find=tanaka")
}
