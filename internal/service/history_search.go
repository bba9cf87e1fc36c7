package service

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/days"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file is what the searches of runs and of the audit log share.

// How many runs or entries one page of a search looks through. One for a record opens the targets of each.
const (
	SearchDepth       = 50_000
	RecordSearchDepth = 20_000
)

// Found is a page of a search. It may be short, or empty, and still have a Next.
type Found[T any] struct {
	Page[T]
	// SearchedTo is the time at which the search stopped for its depth, or zero if it did not.
	SearchedTo time.Time
}

// Dates is a span of time that includes From and leaves out Before. A zero end is open.
type Dates struct{ From, Before time.Time }

// ParseDates reads the ends of a span, either of which may be empty. Each is a time in RFC 3339, or a whole day in the caller's zone.
func (c *Caller) ParseDates(from, to string) (dates Dates, err error) {
	if dates.From, _, err = c.parseDate(from); err != nil {
		return dates, err
	}
	_, dates.Before, err = c.parseDate(to)
	return dates, err
}

// parseDate returns the first instant of a day or a time, and the first after it.
func (c *Caller) parseDate(text string) (start, end time.Time, err error) {
	if text == "" {
		return start, end, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && day.Year() > 0 {
		return days.Start(day, c.Actor.Zone), days.End(day, c.Actor.Zone), nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.Year() > 0 {
		return at, at.Add(time.Microsecond), nil
	}
	return start, end, fault.New(fault.BadRequest,
		"%q is not a day such as 2030-01-31, nor a time such as 2030-01-31T09:00:00Z.", storable.Clean(text, 50))
}

// narrow keeps the rows whose column is within the dates.
func (d Dates) narrow(set records.Query, column string) records.Query {
	if !d.From.IsZero() {
		set = set.Where(clause.Gte{Column: column, Value: d.From})
	}
	if !d.Before.IsZero() {
		set = set.Where(clause.Lt{Column: column, Value: d.Before})
	}
	return set
}

// eachWord is the condition that every word of a search is found.
func eachWord(search string, has func(word string) clause.Expr) (clause.Expr, error) {
	if !storable.Valid(search) || utf8.RuneCountInString(search) > matching.MaxSearch {
		return clause.Expr{}, fault.New(fault.BadRequest, "A search must be text of at most %d characters.", matching.MaxSearch)
	}
	words := matching.Words(search)
	if len(words) > matching.MaxWords {
		return clause.Expr{}, fault.New(fault.BadRequest, "A search can have at most %d words.", matching.MaxWords)
	}
	if len(words) == 0 {
		return has(search), nil
	}
	conditions := make([]clause.Expr, len(words))
	for i, word := range words {
		conditions[i] = has(word)
	}
	return records.AllOf(conditions), nil
}

// orTranslated widens the condition that a word is found in a title, which is stored as it was declared,
// to the actions whose title has the word in the caller's language.
func (c *Caller) orTranslated(has func(word string) clause.Expr) func(word string) clause.Expr {
	language, titles := locale.From(c.ctx), map[string]string{}
	for _, portal := range c.service.Catalog.Portals {
		for _, resource := range portal.Resources {
			nouns := message.Join(" ", message.Label(resource.Noun), message.Label(resource.Nouns))
			for _, action := range resource.Actions {
				title := message.Join(" ", action.LabelText(), message.Phrase(action.Phrase, nouns))
				if translated := language.Text(title); translated != title.String() {
					titles[resource.Name+"."+action.Name] += " " + records.Fold(strings.ToLower(translated))
				}
			}
		}
	}
	return func(word string) clause.Expr {
		var called []string
		for name, title := range titles {
			if folded := records.Fold(strings.ToLower(word)); folded != "" && strings.Contains(title, folded) {
				called = append(called, name)
			}
		}
		if len(called) == 0 {
			return has(word)
		}
		return records.AnyOf([]clause.Expr{has(word), runstore.OfActions(called)})
	}
}

// namedRecord is a record that a search names. It need not exist any longer.
type namedRecord struct {
	view *catalog.View
	key  string
}

// isInScope reports whether the record exists, and the caller can open it.
func (r namedRecord) isInScope(db *gorm.DB) (bool, error) {
	found, err := r.view.Records(db).Find(r.key)
	if records.IsBadValue(err) {
		return false, nil
	}
	return found != nil, err
}

// views opens each resource that the caller has, once for each name and table. An operator opens them all, and reads no records.
func (c *Caller) views() (views []*catalog.View) {
	portals := c.portals()
	if c.operator {
		portals = c.service.Catalog.Portals
	}
	for _, portal := range portals {
		for _, resource := range portal.Resources {
			view, refusal := portal.View(c.Actor, resource.Name)
			if c.operator {
				view, refusal = &catalog.View{Actor: c.Actor, Portal: portal, Resource: resource}, nil
			}
			isSame := func(v *catalog.View) bool { return v.Resource.Name == resource.Name && v.Resource.SameTable(resource) }
			if refusal == nil && !slices.ContainsFunc(views, isSame) {
				views = append(views, view)
			}
		}
	}
	return views
}

// recordsNamed lists the records that a search may name, as "order 1042" does. Within a resource, the key is enough.
func (c *Caller) recordsNamed(search, resource string) (named []namedRecord) {
	for _, view := range c.views() {
		for _, key := range matching.NamedKeys(view.Resource, search, view.Resource.Name == resource) {
			named = append(named, namedRecord{view, key})
		}
	}
	return named
}

// targetsOf names a record under each resource that offers its table.
func (s *Service) targetsOf(record namedRecord) (targets []runstore.Target) {
	resource := record.view.Resource
	for name, portals := range s.resourcesLike(resource) {
		targets = append(targets, runstore.Target{
			Resource: name, OtherPortals: s.portalsWithOther(name, portals), Key: record.key, IntegerKeys: resource.Table.IntegerKeys(),
		})
	}
	return targets
}

// foundOf turns a stretch of one of Rundesk's own tables into a page. timeColumn tells how far the search went.
func foundOf[Row, Item any](wider records.Query, stretch records.Stretch, timeColumn string, item func(*Row) Item) (Found[Item], error) {
	found := Found[Item]{Page: Page[Item]{Next: stretch.Next, Previous: stretch.Previous}}
	for _, record := range stretch.Records {
		found.Items = append(found.Items, item(record.(*Row)))
	}
	if stretch.StoppedAt == "" {
		return found, nil
	}
	err := wider.DB().Select(timeColumn).Where("id = ?", stretch.StoppedAt).Scan(&found.SearchedTo).Error
	return found, err
}
