//go:build unix

package chaos

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/await"
)

// job is one form that the suite has filled in.
type job struct {
	order
	kind  *kind
	first int64
	// undoes is the run that an undo takes back.
	undoes string
}

func (j *job) ids() (ids []int64) {
	for id := j.first; id < j.first+j.kind.targets; id++ {
		ids = append(ids, id)
	}
	return ids
}

func (j *job) split() (good, bad []int64) {
	return slices.DeleteFunc(j.ids(), j.fails), slices.DeleteFunc(j.ids(), func(id int64) bool { return !j.fails(id) })
}

// ledger is every job so far.
type ledger struct {
	mu  sync.Mutex
	all []*job
	// kinds finds a job's kind by its name, and by its run's id once that is known.
	kinds sync.Map
}

func (l *ledger) add(k *kind, random *rand.Rand) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := &job{order: order{fmt.Sprintf("job-%d-", len(l.all)), k.failEvery}, kind: k, first: 1 + random.Int64N(items-k.targets)}
	l.all = append(l.all, j)
	l.kinds.Store(j.Job, k)
	return j
}

// kindOf returns "" for a run that has yet to be told to its submitter.
func (l *ledger) kindOf(s statement) string {
	for _, key := range []string{s.job, s.run} {
		if k, ok := l.kinds.Load(key); ok {
			return k.(*kind).name
		}
	}
	return ""
}

// deal yields the kinds in rounds, each round in a new order, until the storm ends.
func deal(storm context.Context, random *rand.Rand, of lane) func(func(*kind) bool) {
	return func(yield func(*kind) bool) {
		for {
			for _, i := range random.Perm(len(kinds)) {
				if storm.Err() != nil || kinds[i].lane == of && !yield(kinds[i]) {
					return
				}
			}
		}
	}
}

const activeRuns = "SELECT count(*) FROM rundesk.runs WHERE state IN ('pending', 'running', 'paused')"

// submitBackground keeps about as many runs active as there are slots.
func (c *cluster) submitBackground(storm context.Context, t *testing.T, random *rand.Rand) {
	for k := range deal(storm, random, backgroundLane) {
		await.Until(t, "a run ends", func() bool { return storm.Err() != nil || ask[int](t, c, activeRuns) <= workers*slots })
		c.submit(t, c.jobs.add(k, random))
	}
}

func (c *cluster) submitInline(storm context.Context, t *testing.T, random *rand.Rand) {
	for k := range deal(storm, random, inlineLane) {
		c.submit(t, c.jobs.add(k, random))
		rest(storm, random, time.Second)
	}
}

// submitUndos edits items of its own and undoes that. They begin with the undo's name, so each that is put back shows as its update.
func (c *cluster) submitUndos(storm context.Context, t *testing.T, random *rand.Rand) {
	for first := int64(items + 1); rest(storm, random, time.Second); first += undoKind.targets {
		edit, undo := c.jobs.add(editKind, random), c.jobs.add(undoKind, random)
		edit.first, undo.first, edit.FailEvery = first, first, 0
		ask[[]int64](t, c, "INSERT INTO items SELECT generate_series(?::int, ?::int), ? ON CONFLICT DO NOTHING RETURNING id",
			first, first+undoKind.targets-1, undo.Job)
		undo.undoes = c.submit(t, edit)
		await.Until(t, "the edit ends", func() bool {
			return ask[bool](t, c, "SELECT finished_at IS NOT NULL FROM rundesk.runs WHERE id = ?", undo.undoes)
		})
		form := c.post(t, "/admin/runs/"+undo.undoes+"/undo", nil, http.StatusSeeOther)
		c.jobs.kinds.Store(path.Base(c.post(t, form, nil, http.StatusSeeOther)), undoKind)
	}
}

// submit returns the id of a background job's run.
func (c *cluster) submit(t *testing.T, j *job) string {
	action := "/admin/items/actions/" + j.kind.name
	form := action + "?form=" + uuid.NewString()
	if j.kind.targets > 0 {
		ticked := url.Values{}
		for _, id := range j.ids() {
			ticked.Add("ids", strconv.FormatInt(id, 10))
		}
		form = c.post(t, action+"/select", ticked, http.StatusSeeOther)
	}
	want := http.StatusSeeOther
	if j.kind.lane == inlineLane && j.FailEvery > 0 {
		want = http.StatusUnprocessableEntity
	}
	to := c.post(t, form, url.Values{"job": {j.Job}, "fail_every": {strconv.FormatInt(j.FailEvery, 10)}}, want)
	c.jobs.kinds.Store(path.Base(to), j.kind)
	return path.Base(to)
}

// post sends a form again after no answer or a 503, as the pages tell people to. It returns where the reply leads.
func (c *cluster) post(t *testing.T, address string, form url.Values, want int) (location string) {
	await.Until(t, "the form at "+address+" is taken", func() bool {
		reply, err := c.browser.PostForm(*c.webURL.Load()+address, form)
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body) // Only for the message.
		if location = reply.Header.Get("Location"); reply.StatusCode != want && reply.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("%s answered %s, want %d or 503: %.3000s", address, reply.Status, want, body)
			return reply.StatusCode < http.StatusInternalServerError
		}
		return reply.StatusCode == want
	})
	return location
}
