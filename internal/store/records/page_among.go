package records

import "gorm.io/gorm/clause"

// This file pages a search that no index serves. It looks through a bounded stretch of a wider set that an index does
// give in order, so a page costs the same in a table of any size. The sort column must be NOT NULL.

// Stretch is a page of a search, which may be short or empty though it has a Next.
type Stretch struct {
	Page
	// StoppedAt is the key of the last record looked at, if the search stopped at its depth before the page was full.
	StoppedAt string
}

// PageAmong is Page that looks no further than depth records of wider.
func (q Query) PageAmong(wider Query, depth int, request PageRequest) (Stretch, error) {
	if request.Before != "" {
		within, full, err := q.stretchBefore(wider, depth, request)
		if err != nil {
			return Stretch{}, err
		}
		if full {
			page, err := within.Page(request)
			return Stretch{Page: page}, err
		}
		request.After, request.Before = "", ""
	}
	from, err := q.Table.parseCursor(request.After)
	if err != nil {
		return Stretch{}, err
	}
	within, last, err := q.cutAfter(wider.sortedBy(request), request.Descending, from, depth)
	if err != nil {
		return Stretch{}, err
	}
	request.NoRestart = true
	page, err := within.Page(request)
	if err != nil || last == nil || page.Next != "" {
		return Stretch{Page: page}, err
	}
	page.Next = last.cursor()
	return Stretch{Page: page, StoppedAt: last.Key}, nil
}

// AmongFirst narrows the set to the first depth records of wider, in an order. stoppedAt is empty if wider has no more.
func (q Query) AmongFirst(wider Query, depth int, order PageRequest) (within Query, stoppedAt string, err error) {
	within, last, err := q.cutAfter(wider.sortedBy(order), order.Descending, nil, depth)
	if last != nil {
		stoppedAt = last.Key
	}
	return within, stoppedAt, err
}

// stretchBefore narrows the set to the stretch that ends at a request's Before. full is set if that holds more than a page.
func (q Query) stretchBefore(wider Query, depth int, request PageRequest) (within Query, full bool, err error) {
	from, err := q.Table.parseCursor(request.Before)
	if err != nil {
		return q, false, err
	}
	within, _, err = q.cutAfter(wider.sortedBy(request), !request.Descending, from, depth)
	if err != nil {
		return q, false, err
	}
	positions, err := within.sortedBy(request).positionsAfter(!request.Descending, from, request.Size+1)
	return within, len(positions) > request.Size, err
}

// cutAfter drops from the set what lies more than depth records of wider beyond a position.
// last is the last position that it keeps, or nil if there was nothing to drop.
func (q Query) cutAfter(wider sortedSet, descending bool, from *sortPosition, depth int) (within Query, last *sortPosition, err error) {
	if _, err := q.Table.Info(q.db); err != nil {
		return q, nil, err
	}
	columns := q.Table.keyColumns()
	if wider.column != columns[0] {
		columns = append([]clause.Column{wider.column}, columns...)
	}
	// Made text outside the subquery, or that would be done for every record that is passed over.
	beside := wider.DB().Select("?", columnList(columns)).Where(wider.rangesAfter(descending, from)[0]).
		Order(orderBy(columns, descending)).Offset(depth - 1).Limit(2)
	var edge []sortPosition
	err = q.Table.FromSubquery(q.db, beside).DB().Select("? AS key, ?::text AS value", q.Table.KeyText(), wider.column).
		Order(orderBy(columns, descending)).Scan(&edge).Error
	if from != nil && IsBadValue(err) {
		return q, nil, errBadCursor
	}
	if err != nil || len(edge) < 2 {
		return q, nil, err
	}
	return q.Where(wider.rangesAfter(!descending, &edge[1])[0]), &edge[0], nil
}
