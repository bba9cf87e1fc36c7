package matching

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// Listing is a page of the records that match, with how many match in all.
type Listing struct {
	records.Page
	// Count stops at a bound, and Exact is then false.
	Count int64
	Exact bool
}

// List reads a page of the view's records that match.
func List(v *catalog.View, db *gorm.DB, match Match, request records.PageRequest) (Listing, error) {
	found, err := apply(v, db, match, readsFirst)
	if err != nil {
		return Listing{}, err
	}
	weighs, err := found.canWeigh(db)
	if err != nil {
		return Listing{}, err
	}
	if weighs {
		return found.weighAndList(v, db, request)
	}
	page, err := found.page(v, db, request)
	if err != nil || page.Next == "" && page.Previous == "" {
		return Listing{Page: page, Count: int64(len(page.Records)), Exact: true}, err
	}
	count, exact, err := found.set.BoundedCount()
	return Listing{Page: page, Count: count, Exact: exact}, err
}

// weighAndList counts first, where List counts last.
func (m *matched) weighAndList(v *catalog.View, db *gorm.DB, request records.PageRequest) (Listing, error) {
	bound, err := m.set.CountBound()
	if err != nil {
		return Listing{}, err
	}
	n, err := m.weigh(bound)
	if err != nil {
		return Listing{}, err
	}
	page, err := m.page(v, db, request)
	return Listing{Page: page, Count: min(n, bound), Exact: n <= bound}, err
}

// Suggest returns the first records that a picker offers for a search. Without Search columns, it looks in the key's.
func Suggest(v *catalog.View, db *gorm.DB, text string, limit int) ([]any, error) {
	db = records.WithoutPlanCache(db)
	// A picker's search is in no address, so it is in the language of whoever asks.
	found, table := matched{set: v.Records(db), typedIn: forms.NotationOf(locale.From(db.Statement.Context))}, v.Resource.Table
	found.filtered = found.set
	columns := v.Resource.Search
	if len(columns) == 0 {
		columns = slices.DeleteFunc(table.KeyNames(), func(name string) bool { return !table.Searchable(name) })
	}
	// An error would take the form around the picker with it.
	if len(splitWords(text)) > MaxWords {
		return nil, nil
	}
	if text != "" {
		if err := found.searchIn(v, db, columns, text, readsFirst); err != nil {
			return nil, err
		}
	}
	weighs, err := found.canWeigh(db)
	if weighs {
		_, err = found.weigh(maxFew)
	}
	if err != nil {
		return nil, err
	}
	request := inDefaultOrder(v)
	request.Size = limit
	page, err := found.page(v, db, request)
	return page.Records[:min(len(page.Records), limit)], err
}

func inDefaultOrder(v *catalog.View) records.PageRequest {
	column, descending := strings.CutPrefix(v.Order(), "-")
	return records.PageRequest{Sort: column, Descending: descending}
}

// page reads a page of the set. In the default order, the record whose key was searched for stands above the first
// page, and outside the paging, so that no cursor can lead to it again.
func (m *matched) page(v *catalog.View, db *gorm.DB, request records.PageRequest) (records.Page, error) {
	if usual := inDefaultOrder(v); m.exact == nil || request.Sort != usual.Sort || request.Descending != usual.Descending {
		return v.Page(db, m.set, request)
	}
	page, err := v.Page(db, m.set.Where(gorm.Expr("? IS NOT TRUE", *m.exact)), request)
	if err != nil || page.Previous != "" && page.Preceding == 0 {
		return page, err
	}
	exact, err := m.filtered.Where(*m.exact).First(request.Size)
	if page.Previous == "" {
		page.Records = append(exact, page.Records...)
	} else {
		page.Preceding += len(exact)
	}
	return page, err
}
