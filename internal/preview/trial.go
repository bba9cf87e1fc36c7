package preview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/models"
)

// lockWait is how long a preview waits for records that a run has locked.
const lockWait = 3 * time.Second

// try previews work that has a transaction, by doing it in one that is rolled back.
func (p *previewer) try(ctx context.Context, pool *gorm.DB) error {
	resource := p.Grant.Resource
	p.Notes = append(p.Notes, "This was tried and rolled back. It shows each "+resource.Noun+"'s own fields, and not what changes in other records.")
	tx, err := database.Begin(ctx, pool)
	if err != nil {
		return err
	}
	defer tx.Close()
	waiting, stop := context.WithTimeoutCause(ctx, lockWait,
		fault.New(fault.Conflict, "Another run is working on these %s. Preview again when it has moved on.", resource.Nouns))
	defer stop()
	if err := resource.Table.Lock(tx.DB.WithContext(waiting), p.Keys); err != nil {
		return cmp.Or(context.Cause(waiting), err)
	}
	p.env.DB = tx.Lent
	if work := p.Grant.Action.Work; work.Kind == models.PerBatch && len(p.Keys) <= work.MaxChunk {
		if done, err := p.tryTogether(ctx, tx, p.Keys); done || err != nil {
			return err
		}
	}
	for _, key := range p.Keys {
		if _, err := p.tryTogether(ctx, tx, []string{key}); err != nil {
			return err
		}
	}
	return nil
}

// tryTogether adds the lines of some records, unless there are several and the work on them fails.
func (p *previewer) tryTogether(ctx context.Context, tx *database.Tx, keys []string) (done bool, err error) {
	// Two copies, since the work may change the one that it is handed.
	before, err := p.Grant.Records(tx.DB).Load(keys)
	if err != nil {
		return false, err
	}
	handed, err := p.Grant.Records(tx.DB).Load(keys)
	if err != nil {
		return false, err
	}
	lines, admitted := make([]Line, len(keys)), []any{}
	for i, key := range keys {
		if lines[i] = p.admit(key, before[key]); lines[i].Disposition == "" && handed[key] != nil {
			admitted = append(admitted, handed[key])
		}
	}
	failure, err := p.attempt(ctx, tx, admitted)
	if err != nil || failure != nil && len(keys) > 1 {
		return false, err
	}
	if failure != nil {
		p.refuse(&lines[0], models.TargetFailed, failure)
	}
	after, err := p.Grant.Resource.Table.All(tx.DB).Load(keys)
	for i, key := range keys {
		p.conclude(&lines[i], after[key])
	}
	p.Lines = slices.Concat(p.Lines, lines)
	return true, err
}

// attempt does the work, and takes back what it wrote if it fails. What succeeds stays, for the next record to meet.
func (p *previewer) attempt(ctx context.Context, tx *database.Tx, admitted []any) (failure, err error) {
	if len(admitted) == 0 {
		return nil, nil
	}
	if err := tx.Mark(); err != nil {
		return nil, err
	}
	verdict, err := tx.Call(func() error {
		work := p.Grant.Action.Work
		if work.Kind == models.PerRecord {
			return work.Each(ctx, p.env, admitted[0], "")
		}
		_, err := work.Whole(ctx, p.env, admitted)
		return err
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if failure = verdict.Failure; failure == nil {
		failure = tx.CheckDeferred()
	}
	if failure != nil {
		return failure, tx.BackToMark()
	}
	return nil, nil
}
