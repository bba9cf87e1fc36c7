package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Sides returns the values that some records had before their changes, and after.
func Sides(changes []records.Change) (before, after Writes) {
	before, after = make(Writes, len(changes)), make(Writes, len(changes))
	for _, change := range changes {
		before[change.Key], after[change.Key] = change.Before, change.After
	}
	return before, after
}

// Undoing is what taking back some changes would do.
type Undoing struct {
	// Restored holds the records as they would be, if the actor could then reach them. It is
	// these that are authorized: the change may be just what put a record out of scope, or made When refuse it.
	Restored records.Targets

	shape  *Shape
	noun   string
	before Writes
	edited map[string]bool
}

// Undo works out the undoing of changes, and writes nothing.
func (s *Shape) Undo(db *gorm.DB, view *catalog.View, changes []records.Change) (*Undoing, error) {
	before, after := Sides(changes)
	u := &Undoing{shape: s, noun: view.Resource.Noun, before: before, edited: map[string]bool{}}
	var err error
	if u.Restored, err = view.Restrict(s.Simulate(db, before)).Targets(before.keys()); err != nil {
		return nil, err
	}
	differs := []string{"FALSE"}
	for _, c := range s.written(after) {
		// As text, since some types have no equality; read again first, since this session may write times in another zone.
		differs = append(differs, fmt.Sprintf(`%s IS NOT NULL AND %s::text COLLATE "C" IS DISTINCT FROM %s::%s::text`,
			s.lookUp("->", c), s.of(c), s.lookUp("->>", c), c.Base))
	}
	edited, err := queryTexts(db, 1, fmt.Sprintf("SELECT %s::text FROM %s AS %s, %s WHERE %s AND (%s)",
		s.of(s.key), s.name, s.alias, given("$1"), s.targeted("$2"), strings.Join(differs, " OR ")),
		after.json(), records.ArrayLiteral(after.keys()))
	if err != nil {
		return nil, err
	}
	for _, row := range edited {
		u.edited[*row[0]] = true
	}
	// One that has been edited since is no longer where the run put it, so only the scope as it is can show it.
	reachable, err := view.Restrict(s.Present(db, before)).Load(slices.Collect(maps.Keys(u.edited)))
	maps.DeleteFunc(u.Restored, func(key string, _ []any) bool { return u.edited[key] && reachable[key] == nil })
	return u, err
}

// Values returns what to write to a record, or why it is left alone.
func (u *Undoing) Values(key string) (records.Values, error) {
	for _, name := range Columns(u.before[key]) {
		if u.shape.column(name) == nil {
			return nil, fault.New(fault.Conflict, "“%s” is no longer stored, so the %s was left alone.", forms.Humanize(name), u.noun)
		}
	}
	if u.edited[key] {
		return nil, fault.New(fault.Conflict, "What the run changed in the %s has been edited since, so it was left alone.", u.noun)
	}
	return u.before[key], nil
}
