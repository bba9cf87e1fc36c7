package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// The one search gives up on a part after searchPartLimit, and on all that are left after searchLimit. It takes at most
// searchConnections of the pages' pool.
const (
	searchPartLimit   = time.Second
	searchLimit       = 3 * time.Second
	searchConnections = 3
)

// ErrSearchTooSlow is the Err of a part of a search that was given up.
var ErrSearchTooSlow = errors.New("the search took too long")

// SearchPart is what a search has found of one kind.
type SearchPart[T any] struct {
	Items []T
	// More is set if Items are only the first.
	More bool
	// Err is why there are none. The other parts of the search hold.
	Err error
}

// FoundRecord is a record as a search names it.
type FoundRecord struct{ Key, Title, Subtitle string }

// FoundRecords is what a search has found in one resource.
type FoundRecords struct {
	View *catalog.View
	SearchPart[FoundRecord]
}

// SearchResults has a part for each resource that the caller can open, and one for runs.
type SearchResults struct {
	Resources []*FoundRecords
	Runs      SearchPart[*Run]
}

// Search finds up to limit records in each resource of the caller's portal, as its list or its picker would, and as many runs.
func (c *Caller) Search(text string, limit int) (*SearchResults, error) {
	if err := matching.CheckWords(text); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, searchLimit)
	defer cancel()
	results := &SearchResults{}
	var parts []func()
	if c.portal.HasRuns {
		parts = append(parts, func() {
			results.Runs = searchPart(ctx, c, limit, func(c *Caller) ([]*Run, error) { return c.Runs().Search(text, limit+1) })
		})
	}
	for _, resource := range c.portal.Resources {
		view, refusal := c.Open(resource.Name)
		if refusal != nil || !resource.Table.HasKey() && len(resource.Search) == 0 {
			continue
		}
		part := &FoundRecords{View: view}
		results.Resources = append(results.Resources, part)
		parts = append(parts, func() {
			part.SearchPart = searchPart(ctx, c, limit, func(c *Caller) ([]FoundRecord, error) { return c.Records(view).find(text, limit+1) })
		})
	}

	var searching sync.WaitGroup
	connections := make(chan struct{}, searchConnections)
	for _, part := range parts {
		connections <- struct{}{}
		searching.Go(func() {
			defer func() { <-connections }()
			part()
		})
	}
	searching.Wait()
	return results, c.ctx.Err()
}

// searchPart runs one part of a search in its own time. find returns one more than limit, if there are more.
func searchPart[T any](ctx context.Context, c *Caller, limit int, find func(*Caller) ([]T, error)) SearchPart[T] {
	ctx, cancel := context.WithTimeout(ctx, searchPartLimit)
	defer cancel()
	hurried := *c
	hurried.ctx, hurried.db = ctx, c.db.WithContext(ctx)
	var items []T
	err := fault.Catch(func() (err error) {
		items, err = find(&hurried)
		return err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return SearchPart[T]{Err: ErrSearchTooSlow}
	case err != nil:
		return SearchPart[T]{Err: err}
	}
	return SearchPart[T]{Items: items[:min(len(items), limit)], More: len(items) > limit}
}

func (rs Records) find(text string, limit int) ([]FoundRecord, error) {
	records, err := rs.Suggest(text, limit)
	var found []FoundRecord
	for _, record := range records {
		found = append(found, FoundRecord{rs.view.Resource.Table.Key(record), rs.view.Title(record), rs.view.Subtitle(record)})
	}
	return found, err
}
