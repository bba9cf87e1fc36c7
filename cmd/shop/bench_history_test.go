//go:build unix

package main

import (
	"net/http"
	"testing"
	"time"
)

// BenchmarkSummary opens the form that sums up a refund of every order that allows one, of 1,000,000.
func BenchmarkSummary(b *testing.B) {
	r := newRig(b, 1_000_000)
	form := r.open("refund", allMatching)
	title := r.staff.Get(form).Says("h1", "€").Words("h1")
	report(title, "median %.0f ms", ms(r.medianOf("summary", 5, func() time.Duration { return r.time(form, "", http.StatusOK) })))
}

// BenchmarkHistory searches 1,000,000 past runs and as many audit entries.
func BenchmarkHistory(b *testing.B) {
	r := newRig(b, 1_000_000)
	measure := func(name, path string, times int) {
		report(name, "median %.1f ms", ms(r.medianOf(name, times, func() time.Duration { return r.time(path, "", http.StatusOK) })))
	}
	r.addPastRuns(r.submit(r.open("per-record", allMatching), nil), 1_000_000)
	r.addPastTargetsAndEntries()
	r.exec("UPDATE rundesk.users SET admin = true")
	day := time.Now().UTC().AddDate(0, 0, -9).Format(time.DateOnly)
	for _, list := range []string{"runs", "audit"} {
		for _, search := range [][2]string{
			{"no search", ""}, {"a common word", "q=orders"}, {"a word that none has", "q=nobody"}, {"a record", "q=order+765432"},
			{"an id", "q=c4ca4238-a0b9-2382-0dcc-509a6f75849b"}, {"an outcome that none has", "outcome=failed"},
			{"a day nine days ago", "from=" + day + "&to=" + day}, {"a word that none has, up to that day", "q=nobody&to=" + day},
		} {
			measure("/"+list+": "+search[0], "/t/acme/"+list+"?"+search[1], 7)
		}
	}
	measure("/runs: sorted by size", "/t/acme/runs?sort=-total", 7)
	measure("A pulse, with 10,000 unread notices", "/t/acme/-/pulse", 200)
	r.staff.Post("/t/acme/-/notices/read", nil).Want(http.StatusSeeOther)
	r.exec("VACUUM rundesk.runs")
	measure("A pulse, with none", "/t/acme/-/pulse", 200)
	r.staff.Client.Timeout = 0
	measure("The export of the whole log as CSV", "/t/acme/audit/export.csv", 1)
}

// addPastTargetsAndEntries gives each past run an entry in the audit log, and the newest 50,000 ten targets each.
func (r *rig) addPastTargetsAndEntries() {
	const newest = "FROM generate_series(1, 50000) AS n"
	r.exec(`INSERT INTO rundesk.selections (id, subject, description, asked, total, refused, unchecked, ticked, samples, refusals)
			SELECT md5(n::text)::uuid, '', '', 10, 10, 0, 0, true, '[]', '[]' `+newest,
		`INSERT INTO rundesk.selection_packs (selection_id, number, int_keys, low_key, high_key)
			SELECT md5(n::text)::uuid, 0, ARRAY(SELECT generate_series(n, n + 900000, 100000)), n, n + 900000 `+newest,
		"UPDATE rundesk.runs SET selection_id = id WHERE id IN (SELECT md5(n::text)::uuid "+newest+")",
		"BEGIN; SET LOCAL rundesk.expiring_audit_log = on; DELETE FROM rundesk.audit_log; COMMIT",
		`INSERT INTO rundesk.audit_log (at, event, tenant_id, tenant_name, actor_id, actor_name, origin, resource, action, title,
				total, succeeded, failed, missing, unauthorized, uncertain, outcome, run_id, detail)
			SELECT created_at, 'run.ended', tenant_id, tenant_name, initiator_id, initiator_name, origin, resource, action, 'Archive 10 orders',
				10, 10, 0, 0, 0, 0, state, id, '' FROM rundesk.runs ORDER BY created_at`,
		"VACUUM ANALYZE rundesk.runs, rundesk.audit_log, rundesk.selection_packs", "CHECKPOINT")
}
