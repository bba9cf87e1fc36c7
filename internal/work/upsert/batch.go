package upsert

import (
	"cmp"
	"reflect"
	"slices"

	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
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
	noun     message.Text
	// implied has the columns that every new record gets, and defaults the canonical values of its fields.
	implied  map[string]string
	defaults forms.Values
	fields   []rowField
	// hasDependentFields is set if a field cannot be read without the others, or without the database.
	hasDependentFields bool
	// serialColumns are those of the key that a sequence fills in.
	serialColumns []string
	// links are the columns that refer to other records.
	links []string
	// scales has the decimal places of each field whose column rounds.
	scales map[string]int32

	rows   []*row
	stored records.ByKey
	// blank is a new record with what all new ones get, in blankColumns. It is nil until one is needed.
	blank        any
	blankColumns []string
	// shapes is set in a check. It has the first new record for each set of given fields, which stands for the others.
	shapes map[string]*decision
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
	// parsed is set if its cells are sound, though it may yet fail for what they name.
	parsed bool
	// input is the row's struct, with its defaults. It has only the early fields until it is filled.
	input  reflect.Value
	filled bool
	// given are the fields whose cells hold something.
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
	b.noun = message.Label(grant.Resource.Noun)
	if b.editor, err = edit.NewEditor(own, b.table); err != nil {
		return nil, err
	}
	for _, field := range b.table.Schema().PrimaryFields {
		if field.AutoIncrement {
			b.serialColumns = append(b.serialColumns, field.DBName)
		}
	}
	for _, link := range grant.Resource.Links() {
		b.links = append(b.links, link.Columns...)
	}
	newRow := grant.Action.NewRow
	if b.defaults, err = newRow.Hide(func(*forms.Field) bool { return true }).Assume(newRow.Defaults(file.Zone), file.Zone); err != nil {
		return nil, err
	}
	if err := b.readScales(); err != nil {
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

// readMatchValues includes rows with a faulty reference: a check notes their records, in case the run finds it sound.
func (b *Batch) readMatchValues() {
	action, columns := b.grant.Action, b.matchColumns()
	lacks := func(r *row) bool {
		return slices.ContainsFunc(action.Work.MatchBy, func(name string) bool {
			_, found := r.referred[name]
			return !r.gives(name) || action.Bindings[name].Picked != nil && !found
		})
	}
	probe := reflect.New(b.table.Model()).Interface()
	for _, r := range b.rows {
		if !r.parsed || len(columns) == 0 || lacks(r) {
			continue
		}
		err := fault.Catch(func() error {
			for _, name := range action.Work.MatchBy {
				if err := b.set(probe, r, action.Row.Field(name)); err != nil {
					return err
				}
			}
			r.matchValues = b.editor.Texts(probe, columns)
			return nil
		})
		r.err = cmp.Or(r.err, err)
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
	if err != nil {
		return err
	}
	return b.matchDecomposed()
}

// matchDecomposed looks again for the keys that matched nothing, with their accents as separate characters.
// A file's keys are read in Unicode's composed form, but other code may have stored them so.
func (b *Batch) matchDecomposed() error {
	values := make([][]string, len(b.rows))
	for i, r := range b.rows {
		if r.match.Count > 0 || !slices.ContainsFunc(r.matchValues, isComposed) {
			continue
		}
		for _, value := range r.matchValues {
			values[i] = append(values[i], norm.NFD.String(value))
		}
	}
	matches, err := b.grant.Records(b.own).Match(b.matchColumns(), values)
	for i, match := range matches {
		if match.Count > 0 {
			b.rows[i].match = match
		}
	}
	return err
}

func isComposed(text string) bool { return !norm.NFD.IsNormalString(text) }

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

// CutToLocked reads the locked records, and ends the batch before the first row whose record is not among them. It may leave none.
// It matches again if one has changed before it was locked, or a lock was waited for.
func (b *Batch) CutToLocked(grant *access.Grant, locked []string, waited bool) (err error) {
	b.grant = grant
	if b.stored, err = grant.Records(b.own).LoadAll(locked); err != nil {
		return err
	}
	if len(locked) > 0 && (waited || !b.matchesStillHold()) {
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

// matchesStillHold reports whether each matched record has been read, with just the values that its row has.
func (b *Batch) matchesStillHold() bool {
	columns := b.matchColumns()
	return !slices.ContainsFunc(b.rows, func(r *row) bool {
		found := b.stored[r.match.Key]
		return r.match.Count == 1 && (len(found) != 1 || !slices.Equal(b.editor.Texts(found[0], columns), r.matchValues))
	})
}

// LoadCheck reads what the run's check found of the rows.
func (b *Batch) LoadCheck() (err error) {
	if b.file.Sheet.Check == "" {
		return nil
	}
	numbers := make([]int, len(b.rows))
	for i, r := range b.rows {
		numbers[i] = r.Number
	}
	b.checked, err = checks.Digests(b.own, b.file.Sheet.Check, numbers)
	return err
}
