//go:build unix

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

// receiverVariable holds the receiver's address. It turns the test binary into the application.
const receiverVariable = "CHAOS_RECEIVER"

type item struct {
	ID  int64
	Job string
}

// jobInput is every job's form. Effects carry the job's name and not the run's
// id, so that two runs of one submission show as a repeat.
type jobInput struct {
	Job       string `form:"job,required"`
	FailEvery int64  `form:"fail_every"`
}

func (o jobInput) fails(id int64) bool { return o.FailEvery > 0 && id%o.FailEvery == 0 }

func application() rundesk.Config {
	items := ix.Resource[item]{Name: "items", Policy: ix.Policy{Name: "all", Scope: ix.Everything}}
	for _, k := range kinds {
		if k.declare != nil {
			k.declare(&items, k.name)
		}
	}
	return rundesk.Config{Portals: []ix.Portal{
		{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{items, ix.Runs()}},
	}}
}

// declaration adds a kind of work to the application.
type declaration func(items *ix.Resource[item], name string)

func inBulk(work func(name string) ix.Work[item]) declaration {
	return func(items *ix.Resource[item], name string) {
		items.Bulk = append(items.Bulk, ix.Action[item]{Name: name, Allow: ix.Admins, Do: work(name)})
	}
}

func inline() declaration {
	return inBulk(func(string) ix.Work[item] {
		return ix.Execute(func(ctx context.Context, r *ix.Run[jobInput], record *item) (ix.Result, error) {
			return ix.Result{}, update(ctx, r, record)
		})
	})
}

func perRecord(policy ix.FailurePolicy, options ...ix.Option) declaration {
	options = append(options, ix.OnFailure(policy))
	return inBulk(func(name string) ix.Work[item] { return ix.Async(ix.PerRecord(name, update, options...)) })
}

func perBatch() declaration {
	return inBulk(func(name string) ix.Work[item] {
		return ix.Async(ix.PerBatch(name, updateAll, ix.OnFailure(ix.Continue)))
	})
}

func inSQL(options ...ix.Option) declaration {
	options = append(options, ix.OnFailure(ix.Continue))
	return inBulk(func(name string) ix.Work[item] {
		return ix.Async(ix.InSQL[item](name, updateHeld, options...))
	})
}

// An undo cannot be slowed, so small chunks give it several.
func undoableEdit() declaration {
	return inBulk(func(name string) ix.Work[item] {
		return ix.Async(ix.Edit(name, change, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour), ix.MaxChunk(10)))
	})
}

// importing is the form of an import, whose rows each name an item.
type importing struct {
	ix.Upload
	jobInput
}

type itemRow struct {
	Item int64 `form:"item,required"`
}

func perRow() declaration {
	work := func(_ context.Context, r *ix.Run[importing], row itemRow) error {
		return updateItem(r.DB, r.Input.jobInput, row.Item)
	}
	return func(items *ix.Resource[item], name string) {
		items.Resource = append(items.Resource,
			ix.Action[ix.NoTarget]{Name: name, Allow: ix.Admins, Do: ix.Async(ix.PerRow(name, work, ix.OnFailure(ix.Continue)))})
	}
}

const concurrency = 4

func external(options ...ix.Option) declaration {
	options = append(options, ix.OnFailure(ix.Continue), ix.Concurrency(concurrency), ix.Retries(20, time.Millisecond))
	return inBulk(func(name string) ix.Work[item] { return ix.Async(ix.External(name, notify, options...)) })
}

func opaque(options ...ix.Option) declaration {
	return func(items *ix.Resource[item], name string) {
		items.Resource = append(items.Resource,
			ix.Action[ix.NoTarget]{Name: name, Allow: ix.Admins, Do: ix.Async(ix.Opaque(name, doSteps, options...))})
	}
}

// Work takes time, so that a run spans several chunks and leaves the processor to others.
const (
	recordTime = 5 * time.Millisecond
	stepTime   = 100 * time.Millisecond
	steps      = 6
)

func update(_ context.Context, r *ix.Run[jobInput], record *item) error {
	return updateItem(r.DB, r.Input, record.ID)
}

// updateItem fails only after it has written.
func updateItem(db *gorm.DB, o jobInput, id int64) error {
	if err := write(db, o.Job, id); err != nil {
		return err
	}
	time.Sleep(recordTime)
	if o.fails(id) {
		return ix.Failf("This item fails.")
	}
	return nil
}

func updateAll(_ context.Context, r *ix.Run[jobInput], records []*item) error {
	ids := make([]int64, len(records))
	for i, record := range records {
		ids[i] = record.ID
	}
	err := r.DB.Exec("UPDATE items SET job = ? WHERE id IN ?", r.Input.Job, ids).Error
	time.Sleep(recordTime * time.Duration(len(ids)) / 4)
	if err == nil && slices.ContainsFunc(ids, r.Input.fails) {
		return ix.Failf("This item fails.")
	}
	return err
}

// updateHeld fails its items by name, where updateAll has its batch split.
func updateHeld(_ context.Context, r *ix.Run[jobInput], items *gorm.DB) error {
	var ids []int64
	if err := items.Pluck("id", &ids).Error; err != nil {
		return err
	}
	for _, id := range ids {
		if r.Input.fails(id) {
			ix.FailRecord(r, &item{ID: id}, ix.Failf("This item fails."))
		}
	}
	err := r.DB.Exec("UPDATE items SET job = ? WHERE id IN (?)", r.Input.Job, items.Select("id")).Error
	time.Sleep(recordTime * time.Duration(len(ids)) / 4)
	return err
}

func change(_ context.Context, r *ix.EditRun[jobInput], record *item) error {
	time.Sleep(recordTime)
	if record.Job = r.Input.Job; r.Input.fails(record.ID) {
		return ix.Failf("This item fails.")
	}
	return nil
}

func write(db *gorm.DB, job string, id int64) error {
	return db.Exec("UPDATE items SET job = ? WHERE id = ?", job, id).Error
}

func notify(ctx context.Context, r *ix.Run[jobInput], record *item, key string) error {
	return call(ctx, r.Input, record.ID, key)
}

// startMarker is the item number under which opaque work reports its start. Its steps follow from 1.
const startMarker = 0

func doSteps(ctx context.Context, r *ix.Run[jobInput]) (ix.Result, error) {
	if err := call(ctx, r.Input, startMarker, ""); err != nil {
		return ix.Result{}, err
	}
	done, err := ix.LastCheckpoint[int64](r)
	for err == nil && done < steps {
		time.Sleep(stepTime)
		done++
		if err = call(ctx, r.Input, done, ""); err == nil {
			err = ix.SaveCheckpoint(ctx, r, done)
		}
	}
	return ix.Flash("%s", r.Input.Job), err
}

// With no idle connections, Go's client never resends a request by itself.
var receiverClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func call(ctx context.Context, o jobInput, id int64, key string) error {
	query := url.Values{"job": {o.Job}, "item": {strconv.FormatInt(id, 10)}, "key": {key}, "refuse": {strconv.FormatBool(o.fails(id))}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv(receiverVariable)+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	reply, err := receiverClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusNoContent:
		return nil
	case http.StatusServiceUnavailable:
		return ix.Temporary(fmt.Errorf("the receiver answered %s", reply.Status))
	}
	return ix.Failf("The receiver refused.")
}
