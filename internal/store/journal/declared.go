// Package journal records what work does to an application's tables, and takes it back.
//
// A trigger on each declared table copies its rows, before and after, to a staging table, but only in a
// transaction that has asked for that. A [Recorder] collects them at the end of a chunk, checks that nothing
// else was written, and groups them into units. An [Undo] restores each unit whole, or leaves it.
package journal

import (
	"errors"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Declared is what journaled work says about the tables that it writes.
type Declared struct {
	// Own is the table of the work's resource, and Writes are the others. What cascades from them is journaled too.
	Own    *records.Table
	Writes []*records.Table
	// Leaves names, as SQL, the tables that may be written and are not taken back.
	Leaves []string
	// Counters are taken back by their difference. Stamps are not taken back, and take no part in conflicts.
	Counters, Stamps []Columns
	// OnRefusal, if set, is told of work that has been done and is then refused. It is how such work fails a test.
	OnRefusal func(*Refusal)
}

// Columns are some columns of a model's table.
type Columns struct {
	Table *records.Table
	Names []string
}

// models returns every table that the work names by a model, its own first.
func (d *Declared) models() []*records.Table {
	return append([]*records.Table{d.Own}, d.Writes...)
}

// stamps returns the declared stamps, and the columns that GORM sets at each update.
func (d *Declared) stamps() []Columns {
	all := append([]Columns(nil), d.Stamps...)
	for _, model := range d.models() {
		for _, field := range model.Fields() {
			if field.AutoUpdateTime > 0 && model.Field(field.DBName).Updatable {
				all = append(all, Columns{Table: model, Names: []string{field.DBName}})
			}
		}
	}
	return all
}

// tell passes an error on to OnRefusal, if it is one.
func (d *Declared) tell(err error) {
	if refusal, refused := errors.AsType[*Refusal](err); refused && d.OnRefusal != nil {
		d.OnRefusal(refusal)
	}
}
