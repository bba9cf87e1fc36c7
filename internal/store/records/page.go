package records

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// PageRequest asks for one page of a set. At most one of After and Before is set.
type PageRequest struct {
	// Sort is a column's name.
	Sort       string
	Descending bool
	// Derived is the value to sort by, if Sort is not one of the model's columns.
	Derived *Operand
	// Hidden are columns that must have no say in the order.
	Hidden []string
	// Fixed are columns in which all of the set's records have one value, as far as is known.
	Fixed []string
	// After is the Next cursor of a Page, and Before a Previous one.
	After  string
	Before string
	Size   int
	// NoRestart gives an empty page past the end. People are shown the first, but a script would never finish.
	NoRestart bool
	// Locate asks how many records precede the page.
	Locate bool
}

// Page is some records in order, with the cursors of the pages beside it, if there are any.
type Page struct {
	Records  []any
	Next     string
	Previous string
	// Preceding is how many records come before the page. It is 0 if that was not asked for, or is more than maxPreceding.
	Preceding int
}

// maxPreceding bounds the cost of locating a page.
const maxPreceding = 10_000

// sortPosition is where a record sorts: its value of the sort column, then its key. PostgreSQL writes the value as text
// and reads it back, so it is exact for every column type.
type sortPosition struct {
	Key   string  `json:"k"`
	Value *string `json:"v"`
}

// cursor encodes the position for a URL.
func (p sortPosition) cursor() string {
	encoded, _ := json.Marshal(p) // Two strings always encode.
	return base64.RawURLEncoding.EncodeToString(encoded)
}

var errBadCursor = fault.New(fault.BadRequest, "This link to a page of the list is not valid. Start from the first page.")

// parseCursor decodes a cursor from a request. An empty one gives nil.
func (t *Table) parseCursor(cursor string) (*sortPosition, error) {
	if cursor == "" {
		return nil, nil
	}
	var p sortPosition
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(decoded, &p) != nil {
		return nil, errBadCursor
	}
	if _, ok := t.ParseKey(p.Key); !ok || (p.Value != nil && !storable.Valid(*p.Value)) {
		return nil, errBadCursor
	}
	return &p, nil
}

func errNotStored(column string) error {
	return fault.New(fault.BadRequest, "The list cannot be sorted by %q, which is not stored in the database.", column)
}

// Page reads a page by keyset, which costs the same at any depth.
func (q Query) Page(request PageRequest) (Page, error) {
	backwards := request.Before != ""
	cursor := request.After
	if backwards {
		cursor = request.Before
	}
	info, err := q.Table.Info(q.db)
	if err != nil {
		return Page{}, err
	}
	if q.err == nil && request.Derived == nil && !q.hasColumn(info, request.Sort) {
		return Page{}, errNotStored(request.Sort)
	}
	if !q.Table.HasKey() {
		return q.pageByOffset(info, request)
	}
	from, err := q.Table.parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	positions, err := q.sortedBy(request).positionsAfter(request.Descending != backwards, from, request.Size+1)
	if from != nil && IsBadValue(err) {
		return Page{}, errBadCursor
	}
	if err != nil {
		return Page{}, err
	}
	if len(positions) == 0 && request.NoRestart {
		return Page{}, nil
	}
	more := len(positions) > request.Size
	if from != nil && (len(positions) == 0 || backwards && !more) {
		// Back at the start, or the rest of the list is gone: show a whole first page.
		request.After, request.Before = "", ""
		return q.Page(request)
	}
	if more {
		positions = positions[:request.Size]
	}
	if backwards {
		slices.Reverse(positions)
	}

	var page Page
	if more || backwards {
		page.Next = positions[len(positions)-1].cursor()
	}
	if from != nil {
		page.Previous = positions[0].cursor()
	}
	if from != nil && request.Locate {
		preceding, err := q.sortedBy(request).countAfter(!request.Descending, &positions[0], maxPreceding+1)
		if err != nil {
			return Page{}, err
		}
		if preceding == 0 {
			page.Previous = ""
		} else if preceding <= maxPreceding {
			page.Preceding = preceding
		}
	}
	page.Records, err = q.recordsAt(positions)
	return page, err
}

// recordsAt loads a record for each position, in their order. It leaves out those that have gone in the meantime.
func (q Query) recordsAt(positions []sortPosition) (ordered []any, err error) {
	keys := make([]string, len(positions))
	for i, p := range positions {
		keys[i] = p.Key
	}
	byKey, err := q.LoadAll(keys)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		// A key that several rows share has a position for each.
		if found := byKey[key]; len(found) > 0 {
			ordered = append(ordered, found[0])
			byKey[key] = found[1:]
		}
	}
	return ordered, nil
}
