//go:build unix

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// job is one form that the suite has filled in.
type job struct {
	jobInput
	kind  *kind
	first int64
	// undoes is the run that an undo takes back.
	undoes string
	// undone is the job of a journaled undo's run. before and after are what the tables held around a journaled job.
	undone        *job
	before, after journaledRows
	// location is where its form led, which for background work ends in its run's id.
	location string
}

// total is how many targets the job's run has.
func (j *job) total() int64 {
	if j.undone == nil {
		return j.kind.targets
	}
	good, _ := j.undone.split()
	return int64(len(good))
}

// runsOfJob is the condition for a job's runs, with runArguments. A delete has no input to name its job.
const runsOfJob = "(undo_of IS NULL AND strpos(input::text, @job) > 0 OR undo_of::text = @undoes OR id::text = @id)"

func (j *job) runArguments() map[string]any {
	return map[string]any{"job": j.Job, "undoes": j.undoes, "id": path.Base(j.location)}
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

// jobList is every job so far.
type jobList struct {
	mu  sync.Mutex
	all []*job
	// kinds finds a job's kind by its name, and by its run's id once that is known.
	kinds sync.Map
}

func (l *jobList) add(k *kind, random *rand.Rand) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := &job{jobInput: jobInput{fmt.Sprintf("job-%d-", len(l.all)), k.failEvery}, kind: k, first: 1 + random.Int64N(items-k.targets)}
	l.all = append(l.all, j)
	l.kinds.Store(j.Job, k)
	return j
}

// of returns the job that a text names, or nil.
func (l *jobList) of(text string) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := jobPattern.FindString(text)
	if i := slices.IndexFunc(l.all, func(j *job) bool { return j.Job == name }); i >= 0 {
		return l.all[i]
	}
	return nil
}

// kindOf returns "" for a run whose id has not yet reached its submitter.
func (l *jobList) kindOf(s statement) string {
	for _, key := range []string{s.job, s.run} {
		if k, ok := l.kinds.Load(key); ok {
			return k.(*kind).name
		}
	}
	return ""
}

// shuffledKinds yields the kinds that are wanted in rounds, each round in a new order, until ctx ends.
func (c *cluster) shuffledKinds(ctx context.Context, random *rand.Rand, of submitter) func(func(*kind) bool) {
	return func(yield func(*kind) bool) {
		for {
			for _, i := range random.Perm(len(kinds)) {
				if ctx.Err() != nil || kinds[i].submitter == of && c.wantsJobsOf(kinds[i]) && !yield(kinds[i]) {
					return
				}
			}
			sleepUpTo(ctx, random, 100*time.Millisecond)
		}
	}
}

const activeRuns = "SELECT count(*) FROM rundesk.runs WHERE state IN ('pending', 'running', 'paused')"

// awaitEnd waits for a run to end. A run that has had its turn waits behind new ones, which keep coming
// until ctx ends, so the time that it is allowed counts from then.
func awaitEnd(ctx context.Context, t *testing.T, what string, ended func() bool) {
	t.Helper()
	for !ended() {
		select {
		case <-ctx.Done():
			await.Until(t, what, ended)
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// submitBackground keeps about as many runs active as there are slots.
func (c *cluster) submitBackground(ctx context.Context, t *testing.T, random *rand.Rand) {
	for k := range c.shuffledKinds(ctx, random, backgroundSubmitter) {
		await.Until(t, "a run ends", func() bool { return ctx.Err() != nil || queryValue[int](t, c, activeRuns) <= workers*slots })
		c.submit(t, c.jobs.add(k, random))
	}
}

func (c *cluster) submitInline(ctx context.Context, t *testing.T, random *rand.Rand) {
	for k := range c.shuffledKinds(ctx, random, inlineSubmitter) {
		c.submit(t, c.jobs.add(k, random))
		sleepUpTo(ctx, random, time.Second)
	}
}

// submitUndos edits items of its own and undoes that. They begin with the undo's name, so each that is put back shows as its update.
func (c *cluster) submitUndos(ctx context.Context, t *testing.T, random *rand.Rand) {
	for first := int64(items + 1); sleepUpTo(ctx, random, time.Second); first += undoKind.targets {
		if !c.wantsJobsOf(undoKind) {
			continue
		}
		edit, undo := c.jobs.add(editKind, random), c.jobs.add(undoKind, random)
		edit.first, undo.first, edit.FailEvery = first, first, 0
		queryValue[[]int64](t, c, "INSERT INTO items SELECT generate_series(?::int, ?::int), ? ON CONFLICT DO NOTHING RETURNING id",
			first, first+undoKind.targets-1, undo.Job)
		undo.undoes = c.submit(t, edit)
		awaitEnd(ctx, t, "the edit ends", func() bool {
			return queryValue[bool](t, c, "SELECT finished_at IS NOT NULL FROM rundesk.runs WHERE id = ?", undo.undoes)
		})
		form := c.post(t, "/admin/runs/"+undo.undoes+"/undo", nil, http.StatusSeeOther)
		c.jobs.kinds.Store(path.Base(c.post(t, form, nil, http.StatusSeeOther)), undoKind)
	}
}

// submit returns the id of a background job's run.
func (c *cluster) submit(t *testing.T, j *job) string {
	action := "/admin/items/actions/" + j.kind.name
	form := action + "?form=" + uuid.NewString()
	filled := url.Values{"job": {j.Job}, "fail_every": {strconv.FormatInt(j.FailEvery, 10)}}
	if j.kind.sheet != nil {
		c.upload(t, form, j, filled)
	} else if j.kind.targets > 0 {
		ticked := url.Values{}
		for _, id := range j.ids() {
			ticked.Add("ids", strconv.FormatInt(id, 10))
		}
		form = c.post(t, action+"/select", ticked, http.StatusSeeOther)
	}
	want := http.StatusSeeOther
	if j.kind.submitter == inlineSubmitter && j.FailEvery > 0 {
		want = http.StatusUnprocessableEntity
	}
	j.location = c.post(t, form, filled, want)
	c.jobs.kinds.Store(path.Base(j.location), j.kind)
	return path.Base(j.location)
}

// firstRow is the number of the row after a sheet's header.
const firstRow = 2

// upload sends a job's sheet with its form, and adds to filled what the check page would send on.
func (c *cluster) upload(t *testing.T, address string, j *job, filled url.Values) {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name := range filled {
		must(t, parts.WriteField(name, filled.Get(name)))
	}
	sheet, err := parts.CreateFormFile("file", "items.csv")
	must(t, err)
	j.kind.sheet(sheet, j)
	must(t, parts.Close())
	var reply []byte
	if j.kind == upsertKind || j.kind == upsertLanesKind {
		location, _ := c.send(t, address, parts.FormDataContentType(), body.Bytes(), http.StatusSeeOther)
		reply = c.awaitCheck(t, location, j)
	} else {
		_, reply = c.send(t, address, parts.FormDataContentType(), body.Bytes(), http.StatusOK)
	}
	page, err := goquery.NewDocumentFromReader(bytes.NewReader(reply))
	must(t, err)
	for _, input := range page.Find("#action input[type=hidden], #action input[checked], #action select").EachIter() {
		filled.Set(input.AttrOr("name", ""), input.AttrOr("value", input.Find("[selected]").AttrOr("value", "")))
	}
}

// post returns where the reply to a form leads.
func (c *cluster) post(t *testing.T, address string, form url.Values, want int) (location string) {
	location, _ = c.send(t, address, "application/x-www-form-urlencoded", []byte(form.Encode()), want)
	return location
}

// send sends a form again after no answer or a 503, as the pages tell people to.
func (c *cluster) send(t *testing.T, address, contentType string, form []byte, want int) (location string, body []byte) {
	await.Until(t, "the form at "+address+" is taken", func() bool {
		reply, err := c.browser.Post(*c.webURL.Load()+address, contentType, bytes.NewReader(form))
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		if body, err = io.ReadAll(reply.Body); err != nil {
			return false
		}
		if location = reply.Header.Get("Location"); reply.StatusCode != want && reply.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("%s answered %s, want %d or 503: %.3000s", address, reply.Status, want, body[max(0, bytes.Index(body, []byte("<main"))):])
			return reply.StatusCode < http.StatusInternalServerError
		}
		return reply.StatusCode == want
	})
	return location, body
}
