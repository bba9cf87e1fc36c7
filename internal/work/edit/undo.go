package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// BeforeAndAfter returns the values that some records had before their changes, and after.
func BeforeAndAfter(changes []records.Change) (before, after Writes) {
	before, after = make(Writes, len(changes)), make(Writes, len(changes))
	for _, change := range changes {
		before[change.Key], after[change.Key] = change.Before, change.After
	}
	return before, after
}

// UndoPlan is what taking back some changes would do.
type UndoPlan struct {
	// Restored holds the records as they would be, if the actor could then reach them. It is
	// these that are authorized: the change may be just what put a record out of scope, or made When refuse it.
	Restored records.ByKey

	editor *Editor
	noun   message.Text
	before Writes
	// edited has the keys of the records in which a changed column has been changed again.
	edited map[string]bool
}

// PlanUndo works out how to take changes back, and writes nothing.
func (e *Editor) PlanUndo(db *gorm.DB, view *catalog.View, changes []records.Change) (*UndoPlan, error) {
	before, after := BeforeAndAfter(changes)
	restored, err := view.Restrict(e.Simulate(db, before)).LoadAll(before.keys())
	if err != nil {
		return nil, err
	}
	edited, err := e.editedSince(db, after)
	if err != nil {
		return nil, err
	}
	// One that has been edited since is no longer where the run put it, so only the scope as it is can show it.
	reachable, err := view.Restrict(e.Current(db, before)).Load(slices.Collect(maps.Keys(edited)))
	maps.DeleteFunc(restored, func(key string, _ []any) bool { return edited[key] && reachable[key] == nil })
	return &UndoPlan{Restored: restored, editor: e, noun: message.Label(view.Resource.Noun), before: before, edited: edited}, err
}

// editedSince returns the keys of the records that no longer hold the values that were written to them.
func (e *Editor) editedSince(db *gorm.DB, written Writes) (map[string]bool, error) {
	differs := []string{"FALSE"}
	for _, c := range e.writtenColumns(written) {
		// As text, since some types have no equality; read again first, since this session may write times in another zone.
		differs = append(differs, fmt.Sprintf(`%s IS NOT NULL AND %s::text COLLATE "C" IS DISTINCT FROM %s::%s::text`,
			e.newValue(asJSON, c), e.qualified(c), e.newValue(asText, c), c.BaseType))
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS %s, %s WHERE %s AND (%s)",
		e.keyText, e.name, e.alias, writesFromItem("$1"), e.isTargetSQL("$2"), strings.Join(differs, " OR "))
	rows, err := queryTexts(db, 1, query, written.json(), records.ArrayLiteral(written.keys()))
	if err != nil {
		return nil, err
	}
	edited := map[string]bool{}
	for _, row := range rows {
		edited[*row[0]] = true
	}
	return edited, nil
}

// Values returns the old values to write back to a record, or a fault that says why it is left alone.
func (u *UndoPlan) Values(key string) (records.Values, error) {
	for _, name := range Columns(u.before[key]) {
		if u.editor.column(name) == nil {
			return nil, fault.New(fault.Conflict, "“%s” is no longer stored, so the %s was left alone.", labelOf(name), u.noun)
		}
	}
	if u.edited[key] {
		return nil, fault.New(fault.Conflict, "What the run changed in the %s has been edited since, so it was left alone.", u.noun)
	}
	return u.before[key], nil
}
