package service_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rundesk/rundesk/internal/frontend/script"
)

// addEntry is an INSERT such as any release makes. It takes a tenant or nil, a resource and a title.
const addEntry = `INSERT INTO rundesk.audit_log (event, tenant_id, tenant_name, actor_id, actor_name, origin, resource, action, title,
	total, succeeded, failed, missing, unauthorized, uncertain, outcome, detail) VALUES ('run.submitted', ?, '', '', '', '', ?, '', ?, 0, 0, 0, 0, 0, 0, '', '')`

// follower reads the feed as a script would.
type follower struct {
	*world
	token, after string
}

func (w *world) follow(tenant string) *follower {
	f := &follower{world: w, token: w.token("ada", tenant)}
	f.after = f.page("?after=now").Next
	return f
}

func (f *follower) page(query string) (page script.Events) {
	f.t.Helper()
	check(f.t, json.Unmarshal(f.callJSON(f.token, http.MethodGet, "/v1/events"+query, "").Want(http.StatusOK).Body, &page))
	return page
}

// news reads to the end, three events at a time.
func (f *follower) news() (events []script.Event) {
	f.t.Helper()
	for more := true; more; {
		page := f.page("?limit=3&after=" + f.after)
		events, f.after, more = append(events, page.Events...), page.Next, page.More
	}
	return events
}

func (f *follower) titles() (titles []string) {
	f.t.Helper()
	for _, event := range f.news() {
		titles = append(titles, event.Title)
	}
	return titles
}

func TestTheFeedNeitherSkipsNorWaitsForAnEntryThatCommitsLate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	f := w.follow("acme")
	slow, undone := w.db.Begin(), w.db.Begin()
	defer slow.Rollback()
	check(t, slow.Exec(addEntry, "1", "orders", "slow").Error)
	check(t, undone.Exec(addEntry, "1", "orders", "rolled back").Error)
	w.exec(addEntry, "1", "orders", "quick")
	equal(t, "while an earlier entry is open", f.titles(), []string{"quick"})
	check(t, undone.Rollback().Error)
	check(t, slow.Commit().Error)
	equal(t, "after its commit", f.titles(), []string{"slow"})
	equal(t, "after that", f.titles(), nil)
}

func TestRacingWritersAndReadersAgreeOnOneOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	log := must(w.as("ada").AuditLog())(t)
	const writers, each = 4, 60
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				if err := w.db.Exec("WITH added AS ("+addEntry+" RETURNING 1) SELECT pg_sleep(random() / 200) FROM added", "1", "orders", "x").Error; err != nil {
					t.Error(err)
				}
			}
		})
	}
	written := make(chan struct{})
	var readers sync.WaitGroup
	var seen [3][]int64
	for i := range seen {
		readers.Go(func() {
			for after, last := int64(0), false; ; {
				select {
				case <-written:
					last = true
				default:
				}
				page, err := log.Events(after, 7)
				if err != nil {
					t.Error(err)
					return
				}
				for _, entry := range page.Entries {
					seen[i] = append(seen[i], entry.ID)
				}
				if after = page.Next; last && !page.More {
					return
				}
			}
		})
	}
	group.Wait()
	close(written)
	readers.Wait()
	equal(t, "the other readers", seen[1:], [][]int64{seen[0], seen[0]})
	equal(t, "events and distinct events", []int{len(seen[0]), len(slices.Compact(slices.Sorted(slices.Values(seen[0]))))}, []int{writers * each, writers * each})
}

func TestTheFeedShowsATenantWhatItsAuditLogDoesFromBeforeTheFeedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	write := func(age string) {
		w.exec(addEntry, "1", "orders", age+" acme")
		w.exec(addEntry, "2", "orders", age+" globex")
		w.exec(addEntry, nil, "orders", age+" outside")
		w.exec(addEntry, nil, "", age+" account")
	}
	acme, all := w.follow("acme"), w.follow("")
	write("old")
	w.exec("TRUNCATE rundesk.unplaced_events, rundesk.feed")
	w.exec("UPDATE rundesk.feed_state SET history_end = last, last_place = last FROM (SELECT max(id) FROM rundesk.audit_log) AS log (last)")
	write("new")
	equal(t, "acme", acme.titles()[1:], []string{"old acme", "old account", "new acme", "new account"}) // First comes the other's token.
	equal(t, "every tenant", strings.Join(all.titles(), ","), "old acme,old globex,old outside,old account,new acme,new globex,new outside,new account")
}

func TestAnEventDescribesItsRunAndHoldsNoInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	f := w.follow("acme")
	id := w.finished(w.as("nora"), "note", "1,2")
	events := f.news()
	equal(t, "events", len(events), 2)
	equal(t, "the ending", events[1], script.Event{
		ID: w.texts("SELECT max(id) FROM rundesk.audit_log")[0], Type: "run.ended", At: events[1].At, Title: "Note 2 orders",
		TenantID: "1", Tenant: "Acme", ActorID: "1", Actor: "Nora", Origin: "go", Action: "orders.note", ExecutionID: id,
		Outcome: "completed_with_errors", Counts: &script.Counts{Total: 2, Succeeded: 1, Failed: 1},
	})
	f.callJSON(f.token, http.MethodGet, "/v1/events", "").Want(http.StatusOK).Omits(privateInput)
	last, _ := strconv.Atoi(f.after)
	for _, query := range []string{"after=x", "after=-1", "after=" + strconv.Itoa(last+1), "limit=0", "after=now&type=run.ended"} {
		f.callJSON(f.token, http.MethodGet, "/v1/events?"+query, "").Want(http.StatusBadRequest)
	}
}

func TestPlacesExpireWithTheirEntriesAndAReaderGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	f := w.follow("acme")
	for range 5 {
		w.exec(addEntry, "1", "orders", "expired")
	}
	runs := w.engine.Dispatcher.Runs
	must(runs.PlaceEvents(t.Context()))(t)
	check(t, runs.ExpireAudit(t.Context(), 0))
	w.exec(addEntry, "1", "orders", "kept")
	equal(t, "events", f.titles(), []string{"kept"})
	check(t, runs.SweepFeed(t.Context()))
	equal(t, "places", w.texts("SELECT count(*) FROM rundesk.feed"), []string{"1"})
}
