package records

import (
	"cmp"
	"crypto/rand"
	"iter"
	"slices"
	"strconv"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// This file reads the records of a table or a view with no key.

// maxOffset is the furthest that a list with no key is paged. Each page reads all the rows before it.
const maxOffset = 1_000_000

// pageByOffset is Page for records with no key. A cursor is the offset of its page.
func (q Query) pageByOffset(info *TableInfo, request PageRequest) (page Page, err error) {
	offset, err := strconv.Atoi(cmp.Or(request.After, request.Before, "0"))
	if err != nil || offset < 0 || offset > maxOffset {
		return page, errBadCursor
	}
	page.Records, err = q.find(q.DB().Order(q.totalOrder(info, request)).Offset(offset).Limit(request.Size + 1))
	if err != nil {
		return page, err
	}
	if len(page.Records) == 0 && offset > 0 && !request.NoRestart {
		request.After, request.Before = "", ""
		return q.pageByOffset(info, request)
	}
	if len(page.Records) > request.Size {
		page.Records, page.Next = page.Records[:request.Size], strconv.Itoa(offset+request.Size)
	}
	if offset > 0 {
		page.Previous, page.Preceding = strconv.Itoa(max(0, offset-request.Size)), offset
	}
	return page, nil
}

// totalOrder sorts by the request's column, and then by each other, so that rows tie only if they look the same.
func (q Query) totalOrder(info *TableInfo, request PageRequest) clause.OrderBy {
	direction := ""
	if request.Descending {
		direction = " DESC"
	}
	var terms []clause.Expr
	if request.Sort != "" {
		terms = append(terms, gorm.Expr("?"+direction, q.Table.Column(request.Sort)))
	}
	for _, column := range q.Table.columns {
		stored := info.Column(column.Name)
		if stored == nil || column.Name == request.Sort || slices.Contains(request.Hidden, column.Name) {
			continue
		}
		// Some other types, such as json, have no order.
		term := "?::text"
		if slices.Contains([]string{Booleans, Times, Enums, Numbers, Strings}, stored.Category) {
			term = "?"
		}
		terms = append(terms, gorm.Expr(term+direction, column))
	}
	if len(terms) == 0 {
		return clause.OrderBy{}
	}
	return clause.OrderBy{Expression: joinExprs(", ", terms)}
}

// Batches yields the set's records, size at a time, through a cursor. The set's handle must be in a transaction.
func (q Query) Batches(size int) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		selected, err := q.selectStored(q.DB())
		if err != nil {
			yield(nil, err)
			return
		}
		// A name of its own, since the driver remembers the columns of each statement by its text.
		cursor := clause.Table{Name: "rundesk_" + rand.Text()}
		if err := q.db.Exec("DECLARE ? NO SCROLL CURSOR FOR ?", cursor, selected).Error; err != nil {
			yield(nil, err)
			return
		}
		for {
			batch, err := q.scan(q.db.Raw("FETCH "+strconv.Itoa(size)+" FROM ?", cursor))
			if err == nil && len(batch) == 0 || !yield(batch, err) || err != nil {
				return
			}
		}
	}
}
