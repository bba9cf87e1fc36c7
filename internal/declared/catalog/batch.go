package catalog

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Batch is the targets of one call of batched work, and those that the work has failed by name.
type Batch struct {
	Table *records.Table
	Keys  []string
	// Records are what PerBatch work is handed, in the order of Keys.
	Records []any
	// Rows are what the query of InSQL work is held to. Versions loads them as they were before the
	// call and as they are now, and is called only to conceal their restricted values in a failure.
	Rows     records.Resolved
	Versions func() ([]any, error)

	// Failed has the reason of each target that the work has named, by key. Named are the records that it named them by.
	Failed map[string]error
	Named  []any
	// FailedLate is set if one was named after the work may have written something, which may have been for that one.
	FailedLate bool

	mu sync.Mutex
	// keyOf has the key of each of Records, which the work may have changed since, and of each key.
	keyOf map[any]string
}

// Query returns a query on db that is held to the targets that have not been failed.
func (b *Batch) Query(db *gorm.DB) *gorm.DB {
	return b.Rows.Hold(db, func() []string {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.Failed) == 0 {
			return b.Keys
		}
		return slices.DeleteFunc(slices.Clone(b.Keys), func(key string) bool { return b.Failed[key] != nil })
	})
}

// Written loads the targets as tx has them now. After a failed statement tx can read nothing, and there are none.
func (b *Batch) Written(tx *gorm.DB) []any {
	found, _ := b.Table.All(tx).WithDeleted().LoadAll(b.Keys)
	return found.Records()
}

// Fail gives one of the targets a reason, unless it has one. late is as in FailedLate.
func (b *Batch) Fail(record any, reason error, late bool) error {
	if reflect.TypeOf(record) != reflect.PointerTo(b.Table.Model()) || reflect.ValueOf(record).IsNil() {
		return fmt.Errorf("it takes a record of type %s, and was given %T or nil", b.Table.Model(), record)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	key, found := b.find(record)
	if !found {
		return fmt.Errorf("the record with the key %q is not among those that the work was handed", b.Table.Key(record))
	}
	if b.Failed[key] == nil {
		b.Failed[key], b.Named = reason, append(b.Named, record)
		b.FailedLate = b.FailedLate || late
	}
	return nil
}

// find returns the key of the target that a record is, or is a copy of.
func (b *Batch) find(record any) (key string, found bool) {
	if b.keyOf == nil {
		b.Failed, b.keyOf = map[string]error{}, make(map[any]string, len(b.Keys)+len(b.Records))
		for _, key := range b.Keys {
			b.keyOf[key] = key
		}
		for i, handed := range b.Records {
			b.keyOf[handed] = b.Keys[i]
		}
	}
	if key, found = b.keyOf[record]; !found {
		key, found = b.keyOf[b.Table.Key(record)]
	}
	return key, found
}
