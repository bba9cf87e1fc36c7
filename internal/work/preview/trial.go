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
	"github.com/rundesk/rundesk/internal/work/inline"
	"github.com/rundesk/rundesk/models"
)

// lockWait is how long a preview waits for locks, in all.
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
	tx.Watch(func(strain database.Strain) bool { return strain.Waited >= lockWait || inline.Hinders(strain) })
	if err = tx.Explain(p.tryIn(tx.Context(), tx)); errors.Is(err, database.ErrGaveWay) {
		return fault.New(fault.Conflict, "Other work on the database has locked what these %s need. Preview again in a moment.", resource.Nouns)
	}
	return err
}

func (p *previewer) tryIn(ctx context.Context, tx *database.Tx) error {
	if err := p.Grant.Resource.Table.Lock(tx.DB, p.Keys); err != nil {
		return err
	}
	p.env.DB = tx.WorkDB
	if work := p.Grant.Action.Work; work.Traits().Batched && len(p.Keys) <= work.MaxChunk {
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
	set, table := p.Grant.Records(tx.DB), p.Grant.Resource.Table
	before, err := set.Targets(keys)
	if err != nil {
		return false, err
	}
	handed, err := set.Load(keys)
	if err != nil {
		return false, err
	}
	rows, err := set.Rows(keys)
	if err != nil {
		return false, err
	}
	lines, admitted := make([]Line, len(keys)), []any{}
	for i, key := range keys {
		if lines[i] = p.admit(key, before); lines[i].Disposition == "" && handed[key] != nil {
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
	after, err := table.All(tx.DB).Where(table.Only(rows)).Load(keys)
	if err != nil {
		return false, err
	}
	// Those still in scope come with what the scope adds to them.
	inScope, err := set.Load(keys)
	maps.Copy(after, inScope)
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
		if !work.Traits().Batched {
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
	if errors.Is(tx.Explain(failure), database.ErrGaveWay) {
		return nil, database.ErrGaveWay
	}
	if failure != nil {
		return constraint.Explain(tx.WorkDB, failure), tx.BackToMark()
	}
	return nil, nil
}
