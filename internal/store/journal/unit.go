package journal

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Target is a record, or a row of a file, that work was called for.
type Target struct {
	Position int64
	Key      string
}

// Unit is all that was done for a target. It comes back whole or not at all. It has several
// targets if one call did for them what cannot be told apart.
type Unit struct {
	Targets []Target
	// Changes has one entry for each row, however often that was written.
	Changes []Change
}

// Change is what became of one row. Before is nil for an insert, and After for a delete.
// Of an update, only the key and the columns that differ are kept.
type Change struct {
	Table         *Layout
	Before, After Image
	// via are the values that its constrained columns held in between, latest first. An undo may have to go back the same way.
	via []Image
}

// Values returns the columns that are kept, by name. One of the two is nil for an insert or a delete.
func (c Change) Values() (before, after records.Values) {
	return c.Table.values(c.Before), c.Table.values(c.After)
}

func (l *Layout) values(image Image) records.Values {
	if image == nil {
		return nil
	}
	values := records.Values{}
	for i, value := range image {
		switch value {
		case unknown:
		case null:
			values[l.Columns[i].Name] = nil
		default:
			values[l.Columns[i].Name] = &value
		}
	}
	return values
}

// RecordKey returns the key that a model gives to a row of the table, and false if the image lacks a part of it.
func (l *Layout) RecordKey(model *records.Table, image Image) (string, bool) {
	columns, ok := l.indexes(model.KeyNames())
	if !ok || len(columns) == 0 {
		return "", false
	}
	if _, ok := image.valueOf(columns); !ok {
		return "", false
	}
	return model.KeyOfTexts(image.pick(columns)), true
}

// Keys returns the keys of the targets of some units, in order.
func Keys(units []Unit) []string {
	var keys []string
	for _, unit := range units {
		for _, target := range unit.Targets {
			keys = append(keys, target.Key)
		}
	}
	return keys
}

// The stored form of a chunk's units. It is gob and not JSON, which would change text that is not UTF-8.
// Fields may be added, here and to Layout, Column and Target. None may be renamed.
type (
	storedChunk struct {
		Tables []*Layout
		Units  []storedUnit
	}
	storedUnit struct {
		Targets []Target
		Changes []storedChange
	}
	storedChange struct {
		Table         int
		Before, After Image
		Via           []Image
	}
)

// Encode returns units as they are stored.
func Encode(units []Unit) ([]byte, error) {
	chunk := storedChunk{Units: make([]storedUnit, len(units))}
	for i, unit := range units {
		changes := make([]storedChange, len(unit.Changes))
		for j, change := range unit.Changes {
			if !slices.Contains(chunk.Tables, change.Table) {
				chunk.Tables = append(chunk.Tables, change.Table)
			}
			changes[j] = storedChange{slices.Index(chunk.Tables, change.Table), change.Before, change.After, change.via}
		}
		chunk.Units[i] = storedUnit{unit.Targets, changes}
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(chunk)
	return encoded.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(encoded []byte) ([]Unit, error) {
	var chunk storedChunk
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&chunk); err != nil {
		return nil, fmt.Errorf("read a chunk of the journal: %w", err)
	}
	units := make([]Unit, len(chunk.Units))
	for i, unit := range chunk.Units {
		changes := make([]Change, len(unit.Changes))
		for j, change := range unit.Changes {
			changes[j] = Change{chunk.Tables[change.Table], change.Before, change.After, change.Via}
		}
		units[i] = Unit{unit.Targets, changes}
	}
	return units, nil
}
