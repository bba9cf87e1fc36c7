package crud

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// findRelated finds a related record through its own resource's policy, and says whether the actor may write it or, if there is none, make it.
func (f *Form) findRelated(db *gorm.DB, related *catalog.Related, lock Locker) (found catalog.RelatedRecord, writable bool, err error) {
	view, refusal := f.OpenResource(related.Resource.Name)
	if refusal != nil {
		return found, false, nil //nolint:nilerr // Its inputs are then hidden, which is no error.
	}
	found = catalog.RelatedRecord{Related: related, View: view}
	if f.Record == nil {
		isParent := f.Parent != nil && !related.RefersBack && slices.Equal(f.Parent.Columns(), related.Columns)
		return found, !isParent && f.MayCreate(related), nil
	}
	keys, err := relatedKeys(db, f.Resource, f.Record, related)
	if err != nil || len(keys) != 1 {
		return found, len(keys) == 0 && f.MayCreate(related), err
	}
	offered := slices.ContainsFunc(f.Action.Form.Fields, func(field *forms.Field) bool { return field.Group == related.Group })
	if offered {
		if err := lock(related.Resource, keys[0]); err != nil {
			return found, false, err
		}
	}
	reachable := view.Records(db)
	if related.RefersBack {
		// It may have been given to another record while the lock was waited for.
		reachable = reachable.Where(related.Resource.Table.Holds(related.Columns, f.Resource.Table, f.Resource.Table.Key(f.Record)))
	}
	if found.Record, err = reachable.Find(keys[0]); found.Record == nil {
		return found, false, err
	}
	edit := access.Grant{View: view, Action: related.Update}
	return found, offered && edit.Refusal(found.Record) == nil, nil
}

// relatedKeys returns the keys of up to two records that are related to one, in anyone's scope: a
// record that is out of the actor's must not be taken for none, and another made beside it.
func relatedKeys(db *gorm.DB, resource *catalog.Resource, record any, related *catalog.Related) (keys []string, err error) {
	table, other := resource.Table, related.Resource.Table
	if related.RefersBack {
		found, err := other.All(db).Where(other.Holds(related.Columns, table, table.Key(record))).First(2)
		for _, referring := range found {
			keys = append(keys, other.Key(referring))
		}
		return keys, err
	}
	key, set := other.Reference(table, record, related.Columns)
	if !set {
		return nil, nil
	}
	// A field that is no pointer reads NULL as zero, which may also be a key.
	if slices.ContainsFunc(related.Columns, func(name string) bool { return fieldOf(record, table.Field(name)).IsZero() }) {
		if linked, err := other.All(db).WithDeleted().Find(key); linked == nil {
			return nil, err
		}
	}
	return []string{key}, nil
}
