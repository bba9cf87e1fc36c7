package dispatch

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

const (
	// MaxTicked is the most records that can be ticked, or unticked, one by one.
	MaxTicked = 100_000
	// TargetsField is the name under which a faulty Exact choice is reported.
	TargetsField = "targets"
	// maxCheckedOnOpen is how many records are put to the action's When as its form opens. The run checks them all.
	maxCheckedOnOpen = 10_000
	// maxReadForExamples takes its place where SQL decides about them all, and records are read only to name some.
	maxReadForExamples = 1000
	// A form names up to maxSamples of its targets, and maxRefusals of the records left out.
	maxSamples  = 8
	maxRefusals = 50
	// few is the most targets that are frozen, or summed up, on the pages' pool.
	few = 1000
)

// Choice is which records someone chose: those ticked, or with Match, all
// that match but for those unticked.
type Choice struct {
	Ticked   []string
	Match    *matching.Match
	Unticked []string
	// Exact refuses the choice if a ticked record would be left out. It is for callers who see no form to say so.
	Exact bool
	// Sort is the order of an export, as a list names it: a column, after "-" for descending. Other work goes by key.
	Sort string
	// MayBeEmpty keeps a selection that has no record, for a form that can make a schedule. It can never be run.
	MayBeEmpty bool
}

// candidates are the records that were asked for and are in scope.
type candidates struct {
	set records.Query
	// listed is how many were asked for by key, or 0 if by a match.
	listed int64
	// exact is [Choice.Exact].
	exact bool
	// sort is [Choice.Sort].
	sort string
	// mayBeEmpty is [Choice.MayBeEmpty].
	mayBeEmpty bool
	// match is set for records with no key. It is stored in place of keys.
	match       *matching.Match
	description message.Text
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
	if choice.Match == nil && len(choice.Ticked) <= few {
		return d.DB
	}
	return d.slowPool()
}

// slowPool is the pool for what may take long in a request.
func (d *Dispatcher) slowPool() *gorm.DB { return cmp.Or(d.InlineDB, d.DB) }

// inSnapshot runs a transaction with one snapshot, so that the records asked about are the records frozen.
func inSnapshot(ctx context.Context, pool *gorm.DB, work func(tx *gorm.DB) error) error {
	return database.RetryContended(func() error {
		return pool.WithContext(ctx).Transaction(work, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	})
}

// candidateQuery returns the candidates as a query in the transaction that freezes them.
type candidateQuery func(tx *gorm.DB) (candidates, error)

// candidates checks the size of a choice, and returns the query for its records.
func (choice Choice) candidates(grant *access.Grant) (candidateQuery, error) {
	resource := grant.Resource
	switch {
	case !resource.Table.HasKey() && (choice.Match == nil || len(choice.Unticked) > 0):
		return nil, fault.New(fault.Invalid, "%s have no key, so they cannot be chosen one by one. Use a search or a filter.", message.Label(resource.Label))
	case len(choice.Ticked) > MaxTicked || len(choice.Unticked) > MaxTicked:
		return nil, fault.New(fault.TooLarge,
			"At most %s %s can be ticked one by one. Use a filter, and select all matching.", message.Number(MaxTicked), message.Label(resource.Nouns))
	case choice.Match == nil && len(choice.Ticked) == 0:
		return nil, fault.New(fault.Invalid, "No %s are selected. Tick at least one, then choose “%s”.",
			message.Label(resource.Nouns), grant.Action.LabelText())
	}
	return func(tx *gorm.DB) (candidates, error) {
		if choice.Match == nil {
			set := grant.Records(tx)
			keys, malformed := resource.Table.ParseKeys(choice.Ticked)
			return candidates{
				set: set.Where(resource.Table.KeyIn(keys)), listed: int64(len(keys) + malformed),
				description: message.New("Chosen one by one"), exact: choice.Exact, sort: choice.Sort,
			}, nil
		}
		set, description, err := matching.Select(grant.View, tx, *choice.Match)
		if err != nil {
			return candidates{}, err
		}
		if !resource.Table.HasKey() {
			return candidates{set: set, description: description, match: choice.Match, mayBeEmpty: choice.MayBeEmpty}, nil
		}
		unticked, _ := resource.Table.ParseKeys(choice.Unticked)
		if len(unticked) > 0 {
			set = without(set, unticked)
			description = message.New("%s, except %s", description, message.Number(len(unticked)))
		}
		return candidates{set: set, description: description, sort: choice.Sort, mayBeEmpty: choice.MayBeEmpty}, nil
	}, nil
}

// without leaves some keys out of a query.
func without(set records.Query, keys []string) records.Query {
	return set.Where(clause.Expr{SQL: "NOT (?)", Vars: []any{set.Table.KeyIn(keys)}})
}

// freeze stores the candidates as a selection, in a transaction of its own on pool.
func (d *Dispatcher) freeze(ctx context.Context, pool *gorm.DB, grant *access.Grant, retry *Retry, choose candidateQuery) (selection *runstore.Selection, err error) {
	if err := d.CheckAsyncEnabled(grant); err != nil {
		return nil, err
	}
	err = inSnapshot(ctx, pool, func(tx *gorm.DB) (err error) {
		selection, err = d.freezeIn(tx, grant, retry, choose)
		return err
	})
	return selection, err
}

// freezeIn stores the candidates as a selection in tx, which must have one snapshot throughout.
func (d *Dispatcher) freezeIn(tx *gorm.DB, grant *access.Grant, retry *Retry, choose candidateQuery) (*runstore.Selection, error) {
	chosen, err := choose(tx)
	if err != nil {
		return nil, err
	}
	selection := &runstore.Selection{ID: uuid.NewString(), Subject: selectionSubject(grant, retry), DescriptionText: chosen.description, Ticked: chosen.listed > 0}
	if chosen.match != nil {
		return selection, storeMatch(tx, grant, chosen, selection)
	}
	if err := d.storeKeys(tx, grant, chosen, selection); err != nil {
		return nil, err
	}
	if chosen.exact && selection.Total < selection.Asked {
		return nil, errSomeLeftOut(grant, selection)
	}
	if err := chosen.checkSize(grant, selection); err != nil {
		return nil, err
	}
	return selection, runstore.SaveSelection(tx, selection)
}

// storeKeys stores the keys of the candidates that the action permits, and fills in the selection's counts and samples.
func (d *Dispatcher) storeKeys(tx *gorm.DB, grant *access.Grant, chosen candidates, s *runstore.Selection) error {
	limit, hasRule := maxCheckedOnOpen, grant.Action.When != nil || grant.Action.WhenSQLDecides
	byMatch := chosen.listed == 0
	decidedInSQL := byMatch && grant.Action.WhenSQLDecides
	switch {
	case !hasRule:
		limit = maxSamples
	case decidedInSQL:
		limit = maxReadForExamples
	}
	first, err := chosen.set.First(limit)
	if err != nil {
		return err
	}
	refused, err := d.checkRecords(tx, grant, first, s)
	if err != nil {
		return err
	}

	set := chosen.set
	if len(refused) > 0 {
		set = without(set, refused)
	}
	if byMatch {
		set = grant.Eligible(set)
	}
	if s.Total, err = packInOrder(tx, grant, s.ID, set, chosen.sort); err != nil {
		return err
	}
	s.Refused = int64(len(refused))
	s.Asked = max(chosen.listed, s.Total+s.Refused)
	if hasRule && !decidedInSQL && len(first) == limit {
		s.Unchecked = max(0, s.Total-int64(len(first)-len(refused)))
	}
	if byMatch && grant.Action.WhenSQL != nil {
		s.Asked, err = chosen.set.Count()
	}
	return err
}

// checkRecords puts records to the action's When, and returns the keys that it refuses.
// It adds the first of each sort to the selection's Samples and Refusals.
func (d *Dispatcher) checkRecords(tx *gorm.DB, grant *access.Grant, records []any, s *runstore.Selection) (refused []string, err error) {
	resource := grant.Resource
	refusalOf, err := grant.Refusals(tx, resource.Table.KeysOf(records...))
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		refusal := refusalOf(record)
		if refusal == nil {
			if len(s.Samples) < maxSamples {
				s.Samples = append(s.Samples, runstore.ListedRecord{Key: resource.Table.Key(record), Title: resource.Title(record)})
			}
			continue
		}
		key := resource.Table.Key(record)
		refused = append(refused, key)
		if len(s.Refusals) < maxRefusals {
			reason := fault.Describe(d.Log, refusal)
			s.Refusals = append(s.Refusals, runstore.ListedRecord{Key: key, Title: resource.Title(record), ReasonText: reason, Reason: reason.String()})
		}
	}
	return refused, nil
}

func titleOf(grant *access.Grant, listed runstore.ListedRecord) message.Text {
	return catalog.TitleAsText(grant.Resource.Noun, listed.Key, listed.Title)
}

// errSomeLeftOut refuses an Exact choice, and says why records were left out.
func errSomeLeftOut(grant *access.Grant, s *runstore.Selection) error {
	var notFound, refused message.Text
	if count := s.Asked - s.Total - s.Refused; count > 0 {
		notFound = message.Plural(count, "%s could not be found", "%s could not be found", message.Number(count))
	}
	if s.Refused > 0 {
		refused = message.Plural(s.Refused, "%s is not permitted (%s: %s)", "%s are not permitted (%s: %s)",
			message.Number(s.Refused), titleOf(grant, s.Refusals[0]), s.Refusals[0].ReasonText)
	}
	return fault.AtField(fault.Invalid, TargetsField, message.New("name %s, of which %s; to run on the rest, set skip_unavailable",
		message.Count(s.Asked, grant.Resource.Noun, grant.Resource.Nouns), message.And(notFound, refused)))
}

// checkSize refuses a selection of the candidates that cannot be stored.
func (c candidates) checkSize(grant *access.Grant, s *runstore.Selection) error {
	if c.mayBeEmpty && s.Total == 0 {
		return nil
	}
	return checkSize(grant, s)
}

// checkSize refuses a selection that is empty, or larger than inline work takes.
func checkSize(grant *access.Grant, s *runstore.Selection) error {
	resource, action := grant.Resource, grant.Action
	switch {
	case s.Total == 0 && len(s.Refusals) > 0:
		return nothingMatched{fault.New(fault.Invalid, "“%s” cannot run on any of the selected %s. %s: %s",
			action.LabelText(), message.Label(resource.Nouns), titleOf(grant, s.Refusals[0]), s.Refusals[0].ReasonText)}
	case s.Total == 0:
		return nothingMatched{fault.New(fault.Invalid, "None of the selected %s is available, so there is nothing to run.", message.Label(resource.Nouns))}
	case action.Work.Traits().RunsInRequest && s.Total > int64(action.Work.MaxTargets):
		return fault.New(fault.Invalid, "“%s” takes at most %s at a time, and %s are selected.",
			action.LabelText(), message.Count(action.Work.MaxTargets, resource.Noun, resource.Nouns), message.Number(s.Total))
	}
	return nil
}

// selectionSubject ties a selection to who froze it and for what, so that its id is of no use to anyone else.
func selectionSubject(grant *access.Grant, retry *Retry) string {
	encoded, _ := json.Marshal(grant.Subject()) // Strings always encode.
	if retry != nil {
		return fmt.Sprintf("%s retry %s %s", encoded, retry.Of.ID, retry.Scope)
	}
	return string(encoded)
}
