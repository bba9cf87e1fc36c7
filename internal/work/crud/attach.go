package crud

import (
	"reflect"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
)

// This file writes the join table of a many-to-many relation, for a Writer whose view is under such a parent.

// join is a Writer for the rows of a join table that belong to one parent.
type join struct {
	Writer
	// listed is the table of the records that are listed under the parent, and toListed the columns that refer to one.
	listed   *records.Table
	toListed []string
}

func (w Writer) openJoin() (join, error) {
	parent := w.View.Parent
	view, err := w.View.OpenResource(parent.Through)
	if err != nil {
		return join{}, err
	}
	toParent, toListed := view.Resource.JoinSides(parent.Resource, w.View.Resource.Name)
	view.Parent = &catalog.ParentRecord{Parent: toParent, Key: parent.Key, Title: parent.Title}
	return join{Writer{View: view, Own: w.Own, App: w.App}, w.table(), toListed.Columns}, nil
}

// rowsOf returns the rows that join the records with some keys.
func (j join) rowsOf(keys []string) ([]any, error) {
	refers := j.listed.HeldBy(j.table().Columns(j.toListed), keys)
	return j.View.Records(j.Own).Where(refers).First(-1)
}

// Attach joins the records with some keys to the parent, and returns how many were not joined already.
func (w Writer) Attach(picked []string) (added int, err error) {
	j, err := w.openJoin()
	if err != nil {
		return 0, err
	}
	keys, _ := j.listed.ParseKeys(picked)
	rows, err := j.rowsOf(keys)
	if err != nil {
		return 0, err
	}
	joined := map[string]bool{}
	for _, row := range rows {
		key, _ := j.listed.Reference(j.table(), row, j.toListed)
		joined[key] = true
	}
	for _, key := range keys {
		if joined[key] {
			continue
		}
		if err := j.add(key); err != nil {
			return 0, err
		}
		added++
	}
	return added, nil
}

// add inserts the row that joins one record.
func (j join) add(key string) error {
	row := reflect.New(j.table().Model()).Interface()
	if err := j.table().SetKey(row, j.toListed, j.listed, key, database.ZoneOf(j.Own)); err != nil {
		return err
	}
	if err := j.FillImplied(row); err != nil {
		return err
	}
	return j.Insert(row)
}

// Detach deletes the rows that join the records with some keys to the parent.
func (w Writer) Detach(keys []string) error {
	j, err := w.openJoin()
	if err != nil {
		return err
	}
	rows, err := j.rowsOf(keys)
	if err != nil {
		return err
	}
	rowKeys := make([]string, len(rows))
	for i, row := range rows {
		rowKeys[i] = j.table().Key(row)
	}
	if err := j.table().Lock(j.Own, rowKeys); err != nil {
		return err
	}
	// Read again, since a row may have left the scope while its lock was awaited.
	if rows, err = j.rowsOf(keys); err != nil {
		return err
	}
	for _, row := range rows {
		if err := j.Delete(row); err != nil {
			return err
		}
	}
	return nil
}
