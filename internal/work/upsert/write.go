package upsert

import (
	"maps"
	"slices"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/edit"
)

// Written is the record that a row has created or updated.
type Written struct {
	Key     string
	Created bool
}

// Add decides the row at an index, and keeps what it changes for the next Flush. An error is the row's failure.
func (b *Batch) Add(index int) error {
	made, err := b.decide(b.rows[index])
	if err != nil {
		return b.file.CiteColumns(err)
	}
	if !made.creates && len(made.values) == 0 {
		return nil
	}
	if err := b.holdToCheck(b.rows[index], made); err != nil {
		return err
	}
	b.pending[index] = made
	return nil
}

// Flush writes what has been added since the last one. After an error that must be rolled back, and with several rows it is not known whose it is.
func (b *Batch) Flush() error {
	defer clear(b.pending)
	updates := edit.Writes{}
	var creating []int
	var inserts []records.Values
	for _, index := range slices.Sorted(maps.Keys(b.pending)) {
		if made := b.pending[index]; made.creates {
			creating, inserts = append(creating, index), append(inserts, made.values)
		} else {
			updates[made.key] = made.values
		}
	}
	// Updates go first, since one may give up a unique value that a new record takes.
	if err := b.editor.Write(b.app, updates); err != nil {
		return err
	}
	keys, err := b.editor.Insert(b.app, inserts)
	if err != nil {
		return err
	}
	for i, index := range creating {
		b.pending[index].key = keys[i]
	}
	if err := b.checkInScope(slices.AppendSeq(keys, maps.Keys(updates))); err != nil {
		return err
	}
	for index, made := range b.pending {
		b.written[index] = Written{Key: made.key, Created: made.creates}
	}
	return nil
}

// checkInScope refuses writes that have left a record outside the actor's scope.
func (b *Batch) checkInScope(keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	inScope, err := b.grant.Records(b.own).Resolve(keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		found, err := inScope.Has(key)
		if err != nil {
			return err
		}
		if !found {
			return fault.New(fault.Invalid, "With these values the %s would be outside what you may see, so nothing was saved.", message.Label(b.grant.Resource.Noun))
		}
	}
	return nil
}

// Written returns what the rows have written, by their indexes.
func (b *Batch) Written() map[int]Written { return b.written }

// Forget says that whatever the row at an index wrote has been rolled back.
func (b *Batch) Forget(index int) { delete(b.written, index) }
