package access

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file says on which of the records in scope an action may run.

// Refusal asks the action's When about a record. Any error, or a panic, refuses it.
// Where the action's work may be InSQL, use [Grant.Refusals].
func (g *Grant) Refusal(record any) error {
	if g.Action.When == nil {
		return nil
	}
	return fault.Catch(func() error { return g.Action.When(g.Actor, record) })
}

// Refusals returns [Grant.Refusal] for the records of some keys. Where WhenSQL decides, it also refuses those that
// do not meet it, as db sees them now.
func (g *Grant) Refusals(db *gorm.DB, keys []string) (func(record any) error, error) {
	if !g.Action.WhenSQLDecides {
		return g.Refusal, nil
	}
	eligible, err := g.Eligible(g.Records(db)).Resolve(keys)
	return func(record any) error {
		if refusal := g.Refusal(record); refusal != nil {
			return refusal
		}
		// A key that several rows have is for the run to fail.
		if found, shared := eligible.Has(g.Resource.Table.Key(record)); !found && shared == nil {
			return g.errIneligible()
		}
		return nil
	}, err
}

// Eligible narrows a query by the action's WhenSQL, if it has one.
func (g *Grant) Eligible(query records.Query) records.Query {
	if g.Action.WhenSQL == nil {
		return query
	}
	return catalog.ApplyScopes(query, g.Actor, g.Action.WhenSQL).DeletedAsIn(query)
}

// errIneligible is the reason of a record that WhenSQL refuses, if When gives none.
func (g *Grant) errIneligible() error {
	return fault.New(fault.Forbidden, "The %s does not meet the conditions of this action.", message.Label(g.Resource.Noun))
}

// Permitted is what the scope and WhenSQL make of some keys.
type Permitted struct {
	// InScope has the rows that the actor can reach, and Eligible those of them that WhenSQL keeps.
	InScope, Eligible records.Resolved

	grant *Grant
	// refused has the records that are in scope and not eligible, if there is a When to give their reasons.
	refused map[string]any
}

// Resolve asks the scope and WhenSQL about some keys, in SQL. The only records that it loads are refused ones.
func (g *Grant) Resolve(db *gorm.DB, keys []string) (*Permitted, error) {
	set := g.Records(db)
	eligible, err := g.Eligible(set).Resolve(keys)
	p := &Permitted{InScope: eligible, Eligible: eligible, grant: g}
	if err != nil || eligible.HasAll() || g.Action.WhenSQL == nil {
		return p, err
	}
	if p.InScope, err = set.Resolve(keys); err != nil || g.Action.When == nil {
		return p, err
	}
	var refused []string
	for _, key := range keys {
		if found, _ := eligible.Has(key); !found {
			refused = append(refused, key)
		}
	}
	p.refused, err = set.Load(refused)
	return p, err
}

// Refusal returns why the action may not run on a key that is in scope, or nil if it may.
func (p *Permitted) Refusal(key string) error {
	if found, err := p.Eligible.Has(key); found || err != nil {
		return err
	}
	if record := p.refused[key]; record != nil {
		if refusal := p.grant.Refusal(record); refusal != nil {
			return refusal
		}
	}
	return p.grant.errIneligible()
}
