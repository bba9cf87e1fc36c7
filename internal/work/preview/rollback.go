package preview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/models"
)

// lockWait is how long a preview waits for locks, in all.
const lockWait = 3 * time.Second

// performAndRollBack previews work by doing it in a transaction that is rolled back.
func (p *previewer) performAndRollBack(ctx context.Context, pool *gorm.DB) error {
	resource := p.Grant.Resource
	note := message.New("This was tried and rolled back.")
	if p.journaled == nil {
		note = message.New("This was tried and rolled back. It shows each %s's own fields, and not what changes in other records.", message.Label(resource.Noun))
	}
	p.Notes = append(p.Notes, note)
	tx, err := database.Begin(ctx, pool)
	if err != nil {
		return err
	}
	defer tx.Close()
	tx.GiveWayWhen(func(strain database.LockSample) bool { return strain.Waited >= lockWait || invoke.BlocksOthers(strain) })
	err = tx.GaveWayOr(p.performIn(tx.Context(), tx))
	if errors.Is(err, database.ErrGaveWay) {
		return fault.New(fault.Conflict, "Other work on the database has locked what these %s need. Preview again in a moment.", message.Label(resource.Nouns))
	}
	return err
}

// performIn locks the records and works on them: as one batch if the work takes one and that succeeds, or else one by one.
func (p *previewer) performIn(ctx context.Context, tx *database.Tx) error {
	work := p.Grant.Action.Work
	if work.Traits().IsUndo {
		return p.restoreIn(tx)
	}
	if len(p.Keys) > 0 {
		if err := p.Grant.Resource.Table.Lock(tx.DB, p.Keys); err != nil {
			return err
		}
	}
	p.env.DB = tx.WorkDB
	if work.Traits().RunsInRequest {
		_, err := p.performOn(ctx, tx, p.Keys)
		return err
	}
	if work.Traits().Batched && len(p.Keys) <= work.MaxChunk {
		done, err := p.performOn(ctx, tx, p.Keys)
		if done || err != nil {
			return err
		}
	}
	for i, key := range p.Keys {
		if p.journaled.isFull() {
			p.Tried = int64(i)
			break
		}
		if _, err := p.performOn(ctx, tx, []string{key}); err != nil {
			return err
		}
	}
	return nil
}

// performOn calls the work once for some records, and adds their lines. If there are
// several and it fails, it is not known for which: done is then false, and no line is added.
// Inline work has no second try, so its failure is the error, as when it is submitted.
func (p *previewer) performOn(ctx context.Context, tx *database.Tx, keys []string) (done bool, err error) {
	// Two copies, since the work may change the one that it is given.
	set, table := p.Grant.Records(tx.DB), p.Grant.Resource.Table
	before, err := set.LoadAll(keys)
	if err != nil {
		return false, err
	}
	forWork, err := set.Load(keys)
	if err != nil {
		return false, err
	}
	rows, err := set.SharedKeys(keys)
	if err != nil {
		return false, err
	}
	lines, permitted := make([]Line, len(keys)), []any{}
	for i, key := range keys {
		lines[i] = p.beginLine(key, before)
		if lines[i].Disposition == "" && forWork[key] != nil {
			permitted = append(permitted, forWork[key])
		}
	}
	if permitted, err = p.openBatch(tx, lines, permitted); err != nil {
		return false, err
	}
	failure, err := p.callWork(ctx, tx, permitted)
	if err == nil && p.Grant.Action.Work.Traits().RunsInRequest {
		err = inlineError(failure)
	}
	if err == nil && errors.Is(failure, errNamed) {
		return p.performOn(ctx, tx, keys)
	}
	if err != nil || failure != nil && len(keys) > 1 {
		return false, err
	}
	if failure != nil {
		p.failLine(&lines[0], models.TargetFailed, failure)
	}
	after, err := table.All(tx.DB).Where(table.OnlyIdentified(rows)).Load(keys)
	if err != nil {
		return false, err
	}
	// Those still in scope come with what the scope adds to them.
	inScope, err := set.Load(keys)
	maps.Copy(after, inScope)
	for i, key := range keys {
		p.finishLine(&lines[i], after[key])
	}
	p.Lines = slices.Concat(p.Lines, lines)
	return true, err
}

// inlineError returns the failure of inline work, if any, as a request would.
func inlineError(failure error) error {
	if failure == nil {
		return nil
	}
	return fault.Detach(failure)
}

// errWorkFailed stops the recording of a call that is to be rolled back.
var errWorkFailed = errors.New("the work failed")

// callWork calls the work, and rolls back what it wrote if it fails. What succeeds stays, for the next record to meet.
func (p *previewer) callWork(ctx context.Context, tx *database.Tx, permitted []any) (failure, err error) {
	if len(permitted) == 0 && p.Grant.Action.Placement != catalog.OnResource {
		return nil, nil
	}
	if err := p.openForm(tx, permitted); err != nil {
		return nil, err
	}
	if err := tx.Savepoint(); err != nil {
		return nil, err
	}
	err = p.record(tx, permitted, func() (err error) {
		if failure, err = p.call(ctx, tx, permitted); failure != nil {
			return errWorkFailed
		}
		return err
	})
	switch {
	case errors.Is(err, journal.ErrTooLarge):
		failure = err
	case !errors.Is(err, errWorkFailed):
		return nil, err
	}
	return failure, tx.RollbackToSavepoint()
}

// openForm gives inline work the records that a built-in form writes besides its own.
func (p *previewer) openForm(tx *database.Tx, targets []any) error {
	if !p.Grant.Action.Work.Traits().RunsInRequest {
		return nil
	}
	return invoke.OpenForm(tx, p.Grant, p.Input, targets, p.env, func(resource *catalog.Resource, key string) error {
		return resource.Table.Lock(tx.DB, []string{key})
	})
}

// record makes a call for some records, and keeps what it wrote if the work is journaled.
func (p *previewer) record(tx *database.Tx, targets []any, call func() error) error {
	if p.journaled == nil {
		return call()
	}
	keys := make([]string, len(targets))
	for i, target := range targets {
		keys[i] = p.Grant.Resource.Table.Key(target)
	}
	called := invoke.InlineTargets(keys)
	units, err := invoke.RecordInline(tx, p.Grant.Action.Work.Journal, p.env, called, call)
	if err == nil && len(units) == 0 && p.journaled.numbered {
		units = []journal.Unit{{Targets: called}} // Its one line is made of this.
	}
	p.journaled.add(units...)
	return err
}

// call calls the application's function, and then checks the deferred constraints.
func (p *previewer) call(ctx context.Context, tx *database.Tx, targets []any) (failure, err error) {
	verdict, err := tx.Call(func() error {
		work := p.Grant.Action.Work
		if traits := work.Traits(); !traits.Batched && !traits.RunsInRequest {
			return work.Each(ctx, p.env, targets[0], "")
		}
		_, err := work.Whole(ctx, p.env, targets)
		return err
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	failure = p.failureOf(verdict.Failure)
	if failure == nil {
		failure = tx.CheckDeferred()
	}
	if errors.Is(tx.GaveWayOr(failure), database.ErrGaveWay) {
		return nil, database.ErrGaveWay
	}
	if failure != nil {
		return constraint.Explain(tx.WorkDB, failure), nil
	}
	return nil, nil
}
