package preview

import (
	"errors"
	"maps"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// This file is a preview's part in batched work. Each step does nothing for any other.

// errNamed has a call rolled back that has failed some records by name. It is then made again without them.
var errNamed = errors.New("the work has failed some records by name")

// openBatch makes the batch of the next call, and returns the permitted records that are in it. It fails the
// lines of the rest: those that the work has named, and for InSQL work those that the run's own check would leave out.
func (p *previewer) openBatch(tx *database.Tx, lines []Line, permitted []any) ([]any, error) {
	traits, table := p.Grant.Action.Work.Traits(), p.Grant.Resource.Table
	if !traits.Batched {
		return permitted, nil
	}
	batch := &catalog.Batch{Table: table}
	if traits.LoadsNoRecords && len(permitted) > 0 {
		resolved, err := p.Grant.Resolve(tx.DB, table.KeysOf(permitted...))
		if err != nil {
			return nil, err
		}
		p.failUnresolved(lines, resolved)
		batch.Rows = resolved.Eligible
	}
	for i := range lines {
		if reason := p.named[lines[i].Key]; reason != nil && lines[i].Disposition == "" {
			p.failLine(&lines[i], models.TargetFailed, reason)
		}
	}
	for _, record := range permitted {
		key := table.Key(record)
		if slices.ContainsFunc(lines, func(l Line) bool { return l.Key == key && l.Disposition == "" }) {
			batch.Keys, batch.Records = append(batch.Keys, key), append(batch.Records, record)
		}
	}
	if traits.LoadsNoRecords {
		batch.Versions = func() ([]any, error) { return batch.Written(tx.DB), nil }
	}
	p.env.Batch = batch
	return batch.Records, nil
}

// failUnresolved fails the lines whose records InSQL work would not be handed.
func (p *previewer) failUnresolved(lines []Line, resolved *access.Permitted) {
	for i := range lines {
		if lines[i].Disposition != "" {
			continue
		}
		switch refusal := resolved.Refusal(lines[i].Key); {
		case errors.Is(refusal, records.ErrSharedKey):
			p.failLine(&lines[i], models.TargetFailed, refusal)
		case refusal != nil:
			p.failLine(&lines[i], models.TargetUnauthorized, refusal)
		}
	}
}

// failureOf returns the failure of a call that has just returned one, or nil. It keeps the reasons that the call gave by name.
func (p *previewer) failureOf(returned error) error {
	if p.env.Batch == nil || len(p.env.Batch.Failed) == 0 {
		return returned
	}
	if p.named == nil {
		p.named = map[string]error{}
	}
	maps.Copy(p.named, p.env.Batch.Failed)
	return errNamed
}
