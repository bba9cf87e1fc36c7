package matching

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// search looks for some terms in a resource's columns, and in those of the resources that it links to.
type search struct {
	db    *gorm.DB
	reads reading
	// terms are words, the longest first, or one phrase. in returns, for each, the condition that a column holds it.
	terms []string
	in    func(records.Searched) ([]clause.Expr, error)
}

// conditions returns, for each term, the condition that one of some columns holds it. Those that the actor may not see hold nothing.
func (s search) conditions(v *catalog.View, names []string) ([]clause.Expr, error) {
	own, links := sortByLink(v, names)
	set := v.Records(s.db)
	var places [][]clause.Expr
	for _, name := range own {
		column, err := set.Searched(name, v.Resource.SQLOf(name))
		if err != nil {
			return nil, err
		}
		inColumn, err := s.in(column)
		if err != nil {
			return nil, err
		}
		places = append(places, inColumn)
	}
	for _, link := range links {
		inLinked, err := s.through(set, link)
		if err != nil {
			return nil, err
		}
		places = append(places, inLinked)
	}
	conditions := make([]clause.Expr, len(s.terms))
	for i := range s.terms {
		var either []clause.Expr
		for _, place := range places {
			either = append(either, place[i])
		}
		conditions[i] = records.AnyOf(either)
	}
	return conditions, nil
}

// searchedLink is a link, with the columns to search at its other end.
type searchedLink struct {
	catalog.Step
	names []string
}

// sortByLink parts the names that the actor may see into the resource's own, and those of each link.
func sortByLink(v *catalog.View, names []string) (own []string, links []searchedLink) {
	for _, name := range names {
		if !v.CanSee(name) {
			continue
		}
		if !v.Resource.IsJoined(name) {
			own = append(own, name)
			continue
		}
		step, _ := v.Follow(name)
		i := slices.IndexFunc(links, func(l searchedLink) bool { return l.Resource == step.Resource && slices.Equal(l.Columns, step.Columns) })
		if i < 0 {
			i, links = len(links), append(links, searchedLink{Step: step})
		}
		links[i].names = append(links[i].names, step.Rest)
	}
	return own, links
}
