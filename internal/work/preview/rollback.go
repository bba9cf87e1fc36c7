package preview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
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
	p.Notes = append(p.Notes, message.New("This was tried and rolled back. It shows each %s's own fields, and not what changes in other records.", message.Label(resource.Noun)))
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
	if err := p.Grant.Resource.Table.Lock(tx.DB, p.Keys); err != nil {
		return err
	}
	p.env.DB = tx.WorkDB
	work := p.Grant.Action.Work
	if work.Traits().Batched && len(p.Keys) <= work.MaxChunk {
		done, err := p.performOn(ctx, tx, p.Keys)
		if done || err != nil {
			return err
		}
	}
	for _, key := range p.Keys {
		if _, err := p.performOn(ctx, tx, []string{key}); err != nil {
			return err
		}
	}
	return nil
}

// performOn calls the work once for some records, and adds their lines. If there are
// several and it fails, it is not known for which: done is then false, and no line is added.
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
	failure, err := p.callWork(ctx, tx, permitted)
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

// callWork calls the work, and rolls back what it wrote if it fails. What succeeds stays, for the next record to meet.
func (p *previewer) callWork(ctx context.Context, tx *database.Tx, permitted []any) (failure, err error) {
	if len(permitted) == 0 {
		return nil, nil
	}
	if err := tx.Savepoint(); err != nil {
		return nil, err
	}
	verdict, err := tx.Call(func() error {
		work := p.Grant.Action.Work
		if !work.Traits().Batched {
			return work.Each(ctx, p.env, permitted[0], "")
		}
		_, err := work.Whole(ctx, p.env, permitted)
		return err
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	failure = verdict.Failure
	if failure == nil {
		failure = tx.CheckDeferred()
	}
	if errors.Is(tx.GaveWayOr(failure), database.ErrGaveWay) {
		return nil, database.ErrGaveWay
	}
	if failure != nil {
		return constraint.Explain(tx.WorkDB, failure), tx.RollbackToSavepoint()
	}
	return nil, nil
}
