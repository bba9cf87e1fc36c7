package dispatch

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	// MaxTicked is the most records that can be ticked, or unticked, one by one.
	MaxTicked = 100_000
	// TargetsField is the name under which a faulty Exact choice is reported.
	TargetsField = "targets"
	// The predicate is asked about this many records when a form opens.
	checkedOnOpen = 10_000
	namedSamples  = 8
	namedRefusals = 50
)

// Choice is which records someone chose: those ticked, or with Match, all
// that match but for those unticked.
type Choice struct {
	Ticked   []string
	Match    *matching.Match
	Unticked []string
	// Exact refuses the choice if a ticked record would be left out. It is for callers who see no form to say so.
	Exact bool
}

// candidates are the records that were asked for and are in scope.
type candidates struct {
	set records.Query
	// listed is how many were asked for by key, or 0 if by a match.
	listed      int64
	exact       bool
	description string
}

// Freeze fixes which records a bulk action will run on, so that the count on
// its form is the set that runs.
func (d *Dispatcher) Freeze(ctx context.Context, grant *access.Grant, choice Choice) (*runstore.Selection, error) {
	choose, err := choice.candidates(grant)
	if err != nil {
		return nil, err
	}
	return d.freeze(ctx, d.poolFor(choice), grant, nil, choose)
}

// poolFor keeps a freeze that may be large off the pages' pool.
func (d *Dispatcher) poolFor(choice Choice) *gorm.DB {
	const few = 1000
	if choice.Match == nil && len(choice.Ticked) <= few {
		return d.DB
	}
	return d.slowPool()
}

func (d *Dispatcher) slowPool() *gorm.DB { return cmp.Or(d.InlineDB, d.DB) }

// inSnapshot runs a transaction with one snapshot, so that the records asked about are the records frozen.
func inSnapshot(ctx context.Context, pool *gorm.DB, work func(tx *gorm.DB) error) error {
	return database.Uncontended(func() error {
		return pool.WithContext(ctx).Transaction(work, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	})
}

type chooser func(tx *gorm.DB) (candidates, error)

func (choice Choice) candidates(grant *access.Grant) (chooser, error) {
	resource := grant.Resource
	switch {
	case len(choice.Ticked) > MaxTicked || len(choice.Unticked) > MaxTicked:
		return nil, fault.New(fault.TooLarge,
			"At most %s %s can be ticked one by one. Use a filter, and select all matching.", words.Number(MaxTicked), resource.Nouns)
	case choice.Match == nil && len(choice.Ticked) == 0:
		return nil, fault.New(fault.Invalid, "No %s are selected. Tick at least one, then choose “%s”.", resource.Nouns, grant.Action.Label)
	}
	return func(tx *gorm.DB) (candidates, error) {
		if choice.Match == nil {
			keys, malformed := resource.Table.ParseKeys(choice.Ticked)
			return candidates{
				set: grant.Records(tx).Where(resource.Table.KeyIn(keys)), listed: int64(len(keys) + malformed),
				description: "Chosen one by one", exact: choice.Exact,
			}, nil
		}
		set, err := matching.Records(grant.View, tx, *choice.Match)
		description := matching.Describe(grant.View, *choice.Match)
		if keys, _ := resource.Table.ParseKeys(choice.Unticked); len(keys) > 0 {
			set = without(set, keys)
			description += ", except " + words.Number(len(keys))
		}
		return candidates{set: set, description: description}, err
	}, nil
}

func without(set records.Query, keys []string) records.Query {
	return set.Where(clause.Expr{SQL: "NOT (?)", Vars: []any{set.Table.KeyIn(keys)}})
}

func (d *Dispatcher) freeze(ctx context.Context, pool *gorm.DB, grant *access.Grant, retry *Retry, choose chooser) (selection *runstore.Selection, err error) {
	if err := d.Available(grant); err != nil {
		return nil, err
	}
	err = inSnapshot(ctx, pool, func(tx *gorm.DB) (err error) {
		selection, err = d.freezeIn(tx, grant, retry, choose)
		return err
	})
	return selection, err
}

func (d *Dispatcher) freezeIn(tx *gorm.DB, grant *access.Grant, retry *Retry, choose chooser) (*runstore.Selection, error) {
	chosen, err := choose(tx)
	if err != nil {
		return nil, err
	}
	selection := &runstore.Selection{ID: uuid.NewString(), Subject: binding(grant, retry), Description: chosen.description, Ticked: chosen.listed > 0}
	if err := d.pack(tx, grant, chosen, selection); err != nil {
		return nil, err
	}
	if chosen.exact && selection.Total < selection.Asked {
		return nil, errInexact(grant, selection)
	}
	if err := checkSize(grant, selection); err != nil {
		return nil, err
	}
	return selection, runstore.SaveSelection(tx, selection)
}

func (d *Dispatcher) pack(tx *gorm.DB, grant *access.Grant, chosen candidates, s *runstore.Selection) error {
	limit := checkedOnOpen
	if grant.Action.When == nil {
		limit = namedSamples
	}
	first, err := chosen.set.First(limit)
	if err != nil {
		return err
	}
	var refused []string
	for _, record := range first {
		named := func() runstore.Named {
			return runstore.Named{Key: grant.Resource.Table.Key(record), Title: grant.Resource.Title(record)}
		}
		refusal := grant.Refusal(record)
		if refusal == nil {
			if len(s.Samples) < namedSamples {
				s.Samples = append(s.Samples, named())
			}
			continue
		}
		refused = append(refused, grant.Resource.Table.Key(record))
		if len(s.Refusals) < namedRefusals {
			entry := named()
			entry.Reason = fault.Describe(d.Log, refusal).String()
			s.Refusals = append(s.Refusals, entry)
		}
	}

	set := chosen.set
	if len(refused) > 0 {
		set = without(set, refused)
	}
	if chosen.listed == 0 {
		set = grant.Eligible(set)
	}
	if s.Total, err = runstore.Pack(tx, s.ID, set); err != nil {
		return err
	}
	s.Refused = int64(len(refused))
	s.Asked = max(chosen.listed, s.Total+s.Refused)
	if grant.Action.When != nil && len(first) == limit {
		s.Unchecked = max(0, s.Total-int64(len(first)-len(refused)))
	}
	if chosen.listed == 0 && grant.Action.WhenSQL != nil {
		s.Asked, err = chosen.set.Count()
	}
	return err
}

func errInexact(grant *access.Grant, s *runstore.Selection) error {
	var causes []string
	if notFound := s.Asked - s.Total - s.Refused; notFound > 0 {
		causes = append(causes, words.Number(notFound)+" could not be found")
	}
	if s.Refused > 0 {
		causes = append(causes, fmt.Sprintf("%s not permitted (%s: %s)",
			words.Count(s.Refused, "is", "are"), s.Refusals[0].Title, s.Refusals[0].Reason))
	}
	return &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{TargetsField: message.New(
		"name %s, of which %s; to run on the rest, set skip_unavailable",
		words.Count(s.Asked, grant.Resource.Noun, grant.Resource.Nouns), strings.Join(causes, " and "))}}
}

func checkSize(grant *access.Grant, s *runstore.Selection) error {
	resource, action := grant.Resource, grant.Action
	switch {
	case s.Total == 0 && len(s.Refusals) > 0:
		return fault.New(fault.Invalid, "“%s” cannot run on any of the selected %s. %s: %s",
			action.Label, resource.Nouns, s.Refusals[0].Title, s.Refusals[0].Reason)
	case s.Total == 0:
		return fault.New(fault.Invalid, "None of the selected %s is available, so there is nothing to run.", resource.Nouns)
	case action.Work.Traits().RunsInRequest && s.Total > int64(action.Work.MaxTargets):
		return fault.New(fault.Invalid, "“%s” takes at most %s at a time, and %s are selected.",
			action.Label, words.Count(action.Work.MaxTargets, resource.Noun, resource.Nouns), words.Number(s.Total))
	}
	return nil
}

// binding ties a selection to who froze it and for what, so that its id is of no use to anyone else.
func binding(grant *access.Grant, retry *Retry) string {
	encoded, _ := json.Marshal(grant.Subject()) // Strings always encode.
	if retry != nil {
		return fmt.Sprintf("%s retry %s %s", encoded, retry.Of.ID, retry.Scope)
	}
	return string(encoded)
}
