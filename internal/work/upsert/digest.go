package upsert

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// A check stores a digest of each change that it shows, and the run makes no other.

// digestOfNew is the digest of a row that creates a record.
const digestOfNew = 1

// digest stands for which record a decision updates, in which columns, and what those hold. It is never 0.
func (b *Batch) digest(made *decision) int64 {
	if made.creates {
		return digestOfNew
	}
	return b.digestOf(made.key, made.before, slices.Collect(maps.Keys(made.values)))
}

// digestOfProblem stands for the record of a row with a problem, and what that holds in all of the file's columns.
func (b *Batch) digestOfProblem(key string, record any) int64 {
	var columns []string
	for name, binding := range b.grant.Action.Bindings {
		if b.file.Sheet.Plan.Choices.Columns[name] > 0 {
			columns = append(columns, binding.Columns...)
		}
	}
	return b.digestOf(key, record, columns)
}

func (b *Batch) digestOf(key string, record any, columns []string) int64 {
	replaced := appendSized(make([]byte, 0, 128), key)
	slices.Sort(columns)
	for _, column := range columns {
		replaced = appendSized(replaced, column)
		// In UTC, since the run may be in another process.
		if text := b.textOf(record, column, time.UTC); text != nil {
			replaced = appendSized(append(replaced, '='), *text)
		}
	}
	sum := sha256.Sum256(replaced)
	return int64(binary.BigEndian.Uint64(sum[:])>>1) | 2
}

// appendSized puts its length before text, so that no two lists of texts give the same bytes.
func appendSized(to []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint64(to, uint64(len(text))), text...)
}

// holdToCheck refuses a change that is not the one which the run's check showed. A row that had a problem then
// may create a record if it matched none, or update the one that it matched if that is still as it was.
func (b *Batch) holdToCheck(r *row, made *decision) error {
	shown, listed := b.checked[r.Number]
	if b.checked == nil || listed && shown == b.digest(made) {
		return nil
	}
	noun := message.Label(b.grant.Resource.Noun)
	switch matchedNone := listed && shown == 0; {
	case matchedNone && made.creates, !made.creates && shown == b.digestOfProblem(made.key, made.before):
		return nil
	case matchedNone:
		return fault.New(fault.Conflict, "The check matched this row to no %s, so the one that it matches now was left as it is. Check the file again to change it.", noun)
	case made.creates:
		return fault.New(fault.Conflict, "The %s that this row matched when the file was checked is no longer there. Check the file again to add it.", noun)
	case shown == digestOfNew:
		return fault.New(fault.Conflict, "This %s has been added since the file was checked, so it was left as it is. Check the file again to change it.", noun)
	}
	return fault.New(fault.Conflict, "This %s has changed since the file was checked, so it was left as it is. Check the file again to change it.", noun)
}
