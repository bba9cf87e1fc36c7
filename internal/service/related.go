package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Related is a resource that is listed under a record.
type Related struct {
	// View holds that record's own.
	View *catalog.View
	// Join is the same for the join table of a many-to-many relation, and otherwise nil.
	Join *catalog.View
}

// Related opens the resources that are listed under one of the records, for those that the caller may open. A join table
// comes only with the relation that goes through it.
func (rs Records) Related(record any) []Related {
	resource := rs.view.Resource
	var related []Related
	for _, child := range rs.view.Portal.Resources {
		view, refusal := rs.view.OpenResource(child.Name)
		if parent := child.Parent(resource.Name); refusal == nil && parent != nil && view.CanNest(parent) {
			view.Parent = &catalog.ParentRecord{Parent: parent, Key: resource.Table.Key(record), Title: resource.Title(record)}
			related = append(related, Related{View: view})
		}
	}
	var joins []*catalog.View
	for i, relation := range related {
		join := slices.IndexFunc(related, func(r Related) bool { return r.View.Resource.Name == relation.View.Parent.Through })
		if join >= 0 {
			related[i].Join = related[join].View
			joins = append(joins, related[join].View)
		}
	}
	return slices.DeleteFunc(related, func(r Related) bool { return slices.Contains(joins, r.View) })
}

// Glimpse is the first few of a view's records.
type Glimpse struct {
	RecordPage
	// Cells has a row for each record.
	Cells [][]Cell
}

// Glimpse reads some columns of the first records in the view's own order. It returns nil if that has not been done by
// deadline, as on a large table with no index for the parent: the page that it is for matters more.
func (rs Records) Glimpse(columns []*catalog.Column, size int, deadline time.Time) (*Glimpse, error) {
	ctx, cancel := context.WithDeadline(rs.caller.ctx, deadline)
	defer cancel()
	hurried := *rs.caller
	// One parent may have a thousand times the records of another, so each gets a plan of its own.
	hurried.ctx, hurried.db = ctx, records.WithoutPlanCache(rs.caller.db.WithContext(ctx))
	rs.caller = &hurried

	var glimpse Glimpse
	var err error
	sort, descending := strings.CutPrefix(rs.view.Order(), "-")
	glimpse.RecordPage, err = rs.List(matching.Match{}, PageRequest{Sort: sort, Descending: descending, Size: size})
	if err == nil {
		glimpse.Cells, err = rs.Cells(columns, glimpse.Items)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, nil
	}
	return &glimpse, err
}
