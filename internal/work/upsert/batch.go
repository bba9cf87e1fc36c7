package upsert

import (
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// Batch is some rows of a file, with the records that they match. It lives in one transaction.
type Batch struct {
	// own is Rundesk's handle, and app that for writes and for the application's code.
	own, app *gorm.DB
	grant    *access.Grant
	file     *importfile.Rows
	table    *records.Table
	editor   *edit.Editor
	// implied has the columns that every new record gets, and defaults the canonical values of its fields.
	implied  map[string]string
	defaults forms.Values
	// links are the columns that refer to other records.
	links []string

	rows   []*row
	stored records.ByKey
	// checked has what the confirmed check found of the rows, by their numbers. It is nil if the run has no check.
	checked map[int]int64
	// pending are the decisions to write at the next Flush, and written is what has been, both by the row's index.
	pending map[int]*decision
	written map[int]Written
}

// row is a row of the file on its way to a decision.
type row struct {
	importer.Row
	// err is set once it is known to fail.
	err error
	// input is the row's struct, with its defaults. given are the fields whose cells hold something.
	input reflect.Value
	given []*forms.Field
	// referred has the key of each record that it names by a title or a code, by the field's name.
	referred map[string]string
	// matchValues is nil if the row can match no record.
	matchValues []string
	match       records.Match
}

func (r *row) gives(name string) bool {
	return slices.ContainsFunc(r.given, func(field *forms.Field) bool { return field.Name == name })
}

// NewBatch reads rows that have been validated, and finds which records they refer to and match. It takes no lock.
func NewBatch(own, app *gorm.DB, grant *access.Grant, file *importfile.Rows, rows []importer.Row) (_ *Batch, err error) {
	b := &Batch{own: own, app: app, grant: grant, file: file, table: grant.Resource.Table, pending: map[int]*decision{}, written: map[int]Written{}}
	if b.editor, err = edit.NewEditor(own, b.table); err != nil {
		return nil, err
	}
	for _, link := range grant.Resource.Links() {
		b.links = append(b.links, link.Columns...)
	}
	newRow := grant.Action.NewRow
	if b.defaults, err = newRow.Hide(func(*forms.Field) bool { return true }).Assume(newRow.Defaults(file.Zone), file.Zone); err != nil {
		return nil, err
	}
	var tenantColumn string
	b.implied, tenantColumn = crud.Implied(own, grant.View)
	if err := b.parse(rows, tenantColumn); err != nil {
		return nil, err
	}
	if err := b.resolveReferences(); err != nil {
		return nil, err
	}
	b.readMatchValues()
	return b, b.match()
}

// Len is how many rows the batch has.
func (b *Batch) Len() int { return len(b.rows) }

// matchColumns lists the columns by which a row is matched.
func (b *Batch) matchColumns() (columns []string) {
	for _, name := range b.grant.Action.Work.MatchBy {
		columns = append(columns, b.grant.Action.Bindings[name].Columns...)
	}
	return columns
}

func (b *Batch) readMatchValues() {
	action, columns := b.grant.Action, b.matchColumns()
	lacks := func(r *row) bool {
		return slices.ContainsFunc(action.Work.MatchBy, func(name string) bool { return !r.gives(name) })
	}
	for _, r := range b.rows {
		if r.err != nil || len(columns) == 0 || lacks(r) {
			continue
		}
		r.err = fault.Catch(func() error {
			probe := reflect.New(b.table.Model()).Interface()
			for _, name := range action.Work.MatchBy {
				if err := b.set(probe, r, action.Row.Field(name)); err != nil {
					return err
				}
			}
			r.matchValues = b.editor.Texts(probe, columns)
			return nil
		})
	}
}

func (b *Batch) match() error {
	values := make([][]string, len(b.rows))
	for i, r := range b.rows {
		values[i] = r.matchValues
	}
	matches, err := b.grant.Records(b.own).Match(b.matchColumns(), values)
	for i, match := range matches {
		b.rows[i].match = match
	}
	return err
}

// cutAt ends the batch before the first row that passes a test.
func (b *Batch) cutAt(test func(*row) bool) {
	if at := slices.IndexFunc(b.rows, test); at >= 0 {
		b.rows = b.rows[:at]
	}
}

// CutAtRepeat ends the batch before a second row for the same record, which must see what the first has written.
func (b *Batch) CutAtRepeat() { b.cutAt(func(r *row) bool { return r.match.Repeat }) }

// Keys lists the records that the rows match, in the rows' order.
func (b *Batch) Keys() (keys []string) {
	for _, r := range b.rows {
		if r.match.Count == 1 {
			keys = append(keys, r.match.Key)
		}
	}
	return keys
}

// CutToLocked matches again, since a record may have changed before it was locked, and
// ends the batch before the first row whose record is not among the locked. It may leave none.
func (b *Batch) CutToLocked(grant *access.Grant, locked []string) error {
	b.grant = grant
	if len(locked) > 0 {
		if err := b.match(); err != nil {
			return err
		}
	}
	isLocked := make(map[string]bool, len(locked))
	for _, key := range locked {
		isLocked[key] = true
	}
	b.cutAt(func(r *row) bool { return r.match.Count == 1 && !isLocked[r.match.Key] })
	return nil
}

// Load reads the records that the rows match, and what the run's check found of the rows.
func (b *Batch) Load() (err error) {
	b.stored, err = b.grant.Records(b.own).LoadAll(b.Keys())
	if err != nil || b.file.Sheet.Check == "" {
		return err
	}
	numbers := make([]int, len(b.rows))
	for i, r := range b.rows {
		numbers[i] = r.Number
	}
	b.checked, err = checks.Digests(b.own, b.file.Sheet.Check, numbers)
	return err
}
