package dispatch

import (
	"context"
	"database/sql"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

const (
	summaryLimit     = 5 * time.Second
	maxSummaryLength = 200
)

// Summary is what an action's targets come to, as one reader may know it. The zero Summary says nothing.
type Summary struct {
	// Text is of all the targets. Note stands in for it, if they could not all be summed up.
	Text string
	Note message.Text
}

// Summarize has an action sum up those of its targets that are in a view: a record, or else a selection.
// It never fails, since a form can be submitted, and a request decided, without it.
func (d *Dispatcher) Summarize(ctx context.Context, view *catalog.View, action *catalog.Action, record any, selection *runstore.Selection) Summary {
	if action.Summary == nil || record == nil && selection == nil {
		return Summary{}
	}
	pool, total := d.DB, int64(1)
	if record == nil {
		total = selection.Total
	}
	if total > few {
		pool = d.slowPool()
	}
	limited, cancel := context.WithTimeout(ctx, summaryLimit)
	defer cancel()
	var text string
	var reached int64
	err := pool.WithContext(limited).Transaction(func(tx *gorm.DB) error {
		targets, err := targetsIn(tx, view, record, selection)
		if err != nil {
			return err
		}
		if reached, err = targets.Count(); err != nil || reached == 0 {
			return err
		}
		return fault.Catch(func() (err error) {
			text, err = action.Summary(limited, targets.DB().Session(&gorm.Session{}), view.Actor)
			return err
		})
	}, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})

	resource := view.Resource
	switch text = storable.Clean(text, maxSummaryLength); {
	case err != nil && limited.Err() != nil:
		return Summary{Note: message.New("The %s could not be summed up within %s.", message.Label(resource.Nouns), message.Span(summaryLimit))}
	case err != nil:
		return Summary{Note: message.New("The %s could not be summed up. %s", message.Label(resource.Nouns), fault.Describe(d.Log, err))}
	case reached == 0:
		return Summary{Note: message.New("None of the %s is available to you now, so they are not summed up.", message.Label(resource.Nouns))}
	case reached < total && text != "":
		return Summary{Note: message.New("Only %s of the %s can be summed up for you: %s.",
			message.Number(reached), message.Count(total, resource.Noun, resource.Nouns), text)}
	}
	return Summary{Text: text}
}

// targetsIn returns a record, or else those of a selection, through a view's scope.
func targetsIn(tx *gorm.DB, view *catalog.View, record any, selection *runstore.Selection) (records.Query, error) {
	table := view.Resource.Table
	switch {
	case record != nil:
		return view.Records(tx).Where(table.KeyIn(table.KeysOf(record))), nil
	case table.HasKey():
		return runstore.InSelection(tx, view.Records(tx), selection.ID), nil
	}
	var match matching.Match
	if err := runstore.ReadMatch(tx, selection.ID, &match); err != nil {
		return records.Query{}, err
	}
	return matching.Records(view, tx, match)
}
