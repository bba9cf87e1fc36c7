package records

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// PageRequest asks for one page of a set. At most one of After and Before is set.
type PageRequest struct {
	Sort       string
	Descending bool
	After      string
	Before     string
	Size       int
	// NoRestart gives an empty page past the end. People are shown the first, but a script would never finish.
	NoRestart bool
}

// Page is some records in order, with the cursors of the pages beside it, if there are any.
type Page struct {
	Records  []any
	Next     string
	Previous string
}

// place is where a record sorts. PostgreSQL writes the value as text and
// reads it back, so it is exact for every column type.
type place struct {
	Key   string  `json:"k"`
	Value *string `json:"v"`
}

func (p place) cursor() string {
	encoded, _ := json.Marshal(p) // Two strings always encode.
	return base64.RawURLEncoding.EncodeToString(encoded)
}

var errBadCursor = fault.New(fault.BadRequest, "This link to a page of the list is not valid. Start from the first page.")

func (t *Table) parseCursor(cursor string) (*place, error) {
	if cursor == "" {
		return nil, nil
	}
	var p place
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(decoded, &p) != nil {
		return nil, errBadCursor
	}
	if _, ok := t.ParseKey(p.Key); !ok || (p.Value != nil && !storable.Valid(*p.Value)) {
		return nil, errBadCursor
	}
	return &p, nil
}

// Page reads a page by keyset, which costs the same at any depth.
func (q Query) Page(request PageRequest) (Page, error) {
	backwards, cursor := request.Before != "", request.After
	if backwards {
		cursor = request.Before
	}
	facts, err := q.Table.Facts(q.db)
	if err != nil {
		return Page{}, err
	}
	if q.err == nil && !q.has(facts, request.Sort) {
		return Page{}, fault.New(fault.BadRequest, "The list cannot be sorted by %q, which is not stored in the database.", request.Sort)
	}
	from, err := q.Table.parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	places, err := q.places(request.Sort, request.Descending != backwards, from, request.Size+1)
	if err != nil {
		if from != nil && IsBadValue(err) {
			err = errBadCursor
		}
		return Page{}, err
	}
	if len(places) == 0 && request.NoRestart {
		return Page{}, nil
	}
	more := len(places) > request.Size
	if from != nil && (len(places) == 0 || backwards && !more) {
		// Back at the start, or the rest of the list is gone: show a whole first page.
		request.After, request.Before = "", ""
		return q.Page(request)
	}
	if more {
		places = places[:request.Size]
	}
	if backwards {
		slices.Reverse(places)
	}

	var page Page
	if more || backwards {
		page.Next = places[len(places)-1].cursor()
	}
	if from != nil {
		page.Previous = places[0].cursor()
	}
	keys := make([]string, len(places))
	for i, p := range places {
		keys[i] = p.Key
	}
	byKey, err := q.Targets(keys)
	for _, key := range keys {
		if found := byKey[key]; len(found) > 0 {
			page.Records, byKey[key] = append(page.Records, found[0]), found[1:]
		}
	}
	return page, err
}

// places lists what follows from. NULL sorts as the greatest value, and has a
// query of its own because an OR would keep PostgreSQL off the index.
func (q Query) places(sort string, descending bool, from *place, limit int) ([]place, error) {
	key, column := q.Table.KeyColumn(), q.Table.Column(sort)
	beyond := ">"
	if descending {
		beyond = "<"
	}
	condition := func(sql string, vars ...any) clause.Expr { return clause.Expr{SQL: sql, Vars: vars} }
	var stretches []clause.Expr
	switch {
	case from == nil:
		stretches = append(stretches, condition("TRUE"))
	case column == key:
		stretches = append(stretches, condition("? "+beyond+" ?", key, from.Key))
	case from.Value == nil:
		stretches = append(stretches, condition("? IS NULL AND ? "+beyond+" ?", column, key, from.Key))
		if descending {
			stretches = append(stretches, condition("? IS NOT NULL", column))
		}
	default:
		stretches = append(stretches, condition("(?, ?) "+beyond+" (?, ?)", column, key, *from.Value, from.Key))
		if !descending {
			stretches = append(stretches, condition("? IS NULL", column))
		}
	}

	order := clause.OrderBy{Columns: []clause.OrderByColumn{{Column: column, Desc: descending}}}
	if column != key {
		order.Columns = append(order.Columns, clause.OrderByColumn{Column: key, Desc: descending})
	}
	var places []place
	for _, stretch := range stretches {
		var found []place
		err := q.DB().Select("?::text AS key, ?::text AS value", key, column).
			Where(stretch).Order(order).Limit(limit - len(places)).Scan(&found).Error
		if err != nil {
			return nil, err
		}
		if places = append(places, found...); len(places) == limit {
			break
		}
	}
	return places, nil
}

const (
	// A set is counted in full if its table has at most fullCount rows, and otherwise up to quickCount.
	quickCount = 2_000
	fullCount  = 250_000
)

// BoundedCount counts the set at a bounded cost. If exact is false, the set has more than n records.
func (q Query) BoundedCount() (n int64, exact bool, err error) {
	if q.err != nil {
		return 0, false, q.err
	}
	// A view has no known size. A table that was never analysed counts as small.
	var small bool
	err = q.db.Raw(`SELECT sum(greatest(reltuples, 0)) FILTER (WHERE relkind <> 'p') <= ? IS NOT FALSE AND bool_and(relkind IN ('r', 'p') OR reltuples >= 0)
		FROM pg_class WHERE oid IN (?)`, fullCount, q.Table.family(q.db)).Scan(&small).Error
	if err != nil {
		return 0, false, err
	}
	bound := int64(quickCount)
	if small {
		bound = fullCount
	}
	n, err = q.countOf(q.DB().Select("1").Limit(int(bound) + 1))
	return min(n, bound), n <= bound, err
}
