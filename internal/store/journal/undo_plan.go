package journal

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// row is a row that an undo has locked, or is to insert.
type row struct {
	table *table
	// have is what the database holds, and want what it is to hold. Either is nil for no row.
	have, want Image
	// via are states that it has been in between the two, nearest to have first.
	via []Image
	// writes counts the statements that have written it.
	writes int
	// bystander is set for a row that only a trigger or a cascade has written during the undo.
	bystander bool
}

// rowKey is a row's identity in its table.
type rowKey struct {
	table *table
	id    string
}

// rowIndex finds rows by identity. Only in a table with no key can there be several.
type rowIndex struct {
	rows       map[rowKey][]*row
	identities map[*table][]int
}

func newRowIndex() rowIndex { return rowIndex{map[rowKey][]*row{}, map[*table][]int{}} }

func (x rowIndex) keyOf(t *table, image Image) rowKey {
	if _, known := x.identities[t]; !known {
		x.identities[t] = t.identity()
	}
	return rowKey{t, image.join(x.identities[t])}
}

// add files a row under an image, unless that is nil.
func (x rowIndex) add(r *row, image Image) {
	if image != nil {
		key := x.keyOf(r.table, image)
		x.rows[key] = append(x.rows[key], r)
	}
}

// remove is the opposite of add.
func (x rowIndex) remove(r *row, image Image) {
	if image != nil {
		key := x.keyOf(r.table, image)
		x.rows[key] = slices.DeleteFunc(x.rows[key], func(other *row) bool { return other == r })
	}
}

// take removes and returns a row that is filed under an image, or returns nil.
func (x rowIndex) take(t *table, image Image) *row {
	key := x.keyOf(t, image)
	found := x.rows[key]
	if len(found) == 0 {
		return nil
	}
	x.rows[key] = found[:len(found)-1]
	return found[len(found)-1]
}

// plan works an undo out in memory, unit by unit, so that each is checked against what the newer ones will have left.
type plan struct {
	schema   *schema
	rows     []*row
	outcomes []Outcome
	// wanted files each row under its want.
	wanted rowIndex
	// children is how many rows will refer to each row that may be withdrawn.
	children map[link]int
}

// lockAndPlan locks the rows of some units, and plans all but those that have a refusal.
func (u *Undo) lockAndPlan(units []Unit, refusals []error) (*plan, error) {
	db := u.Tx.WorkDB
	var err error
	if u.schema, err = loadSchema(db, u.Declared); err != nil {
		return nil, err
	}
	u.relations = nil
	p := &plan{schema: u.schema, wanted: newRowIndex(), children: map[link]int{}}
	reversals, left := u.schema.adapt(units)
	all := slices.Concat(reversals...)
	withdrawn := map[*table][]Image{}
	for _, t := range tablesOf(all) {
		var images []Image
		if images, withdrawn[t], err = lockRows(db, t, all); err != nil {
			return nil, err
		}
		for _, image := range images {
			r := &row{table: t, have: image, want: image}
			p.rows = append(p.rows, r)
			p.wanted.add(r, image)
		}
	}
	for t, parents := range withdrawn {
		if key := t.unseenReferrer(); key != nil && len(parents) > 0 {
			return nil, fault.New(fault.Conflict, "A row of “%s” may now be referred to from “%s”, which Rundesk cannot read in full.", t.Label, key.childLabel)
		}
		for _, key := range t.referrers {
			if err := countChildren(db, key, parents, p.children); err != nil {
				return nil, err
			}
		}
	}
	for i, unit := range units {
		outcome := Outcome{Unit: Unit{Targets: unit.Targets}, Left: refusals[i]}
		if outcome.Left == nil {
			outcome.Left = left[i]
		}
		if outcome.Left == nil {
			outcome.Changes, outcome.Left = p.add(reversals[i])
		}
		p.outcomes = append(p.outcomes, outcome)
	}
	return p, nil
}

// move is one row's part in the undo of a unit.
type move struct {
	row      *row
	from, to Image
	via      []Image
}

// add plans one unit, and returns its changes. If there is a conflict, the plan stays as it was.
func (p *plan) add(reversals []reversal) ([]Change, error) {
	moves, conflict := p.takeRows(reversals)
	if conflict == nil {
		p.file(moves, +1)
		if conflict = p.check(moves); conflict != nil {
			p.file(moves, -1)
		}
	}
	if conflict != nil {
		for _, m := range moves {
			p.wanted.add(m.row, m.from)
		}
		return nil, conflict
	}
	changes := make([]Change, len(moves))
	for i, m := range moves {
		r := m.row
		if r.have == nil && m.from == nil {
			p.rows = append(p.rows, r)
		}
		if m.from != nil && !slices.Equal(m.from, r.have) {
			r.via = append(r.via, m.from)
		}
		r.via, r.want = append(r.via, m.via...), m.to
		changes[i] = Change{Table: r.table.Layout, Before: m.from, After: m.to}
	}
	return changes, nil
}

// takeRows takes each reversal's row out of the index, and works out what it is to hold. It stops at a conflict.
func (p *plan) takeRows(reversals []reversal) (moves []move, conflict error) {
	for _, r := range reversals {
		if r.after == nil {
			moves = append(moves, move{row: &row{table: r.table}, to: r.before, via: r.via})
			continue
		}
		found := p.wanted.take(r.table, r.after)
		switch {
		case found == nil && len(r.table.Key) == 0:
			return moves, fault.New(fault.Conflict, "%s has been edited or deleted since.", r.table.describe(r.after))
		case found == nil:
			return moves, fault.New(fault.Conflict, "%s has been deleted since.", r.table.describe(r.after))
		}
		to, edited := r.applyTo(found.want)
		moves = append(moves, move{row: found, from: found.want, to: to, via: r.via})
		if edited >= 0 {
			column := message.Label(forms.Humanize(r.table.Columns[edited].Name))
			return moves, fault.New(fault.Conflict, "%s has been edited since, in “%s”.", r.table.describe(r.after), column)
		}
	}
	return moves, nil
}

// applyTo returns a row with the change taken back. edited is the column that no longer holds what the change left there, or -1.
func (r reversal) applyTo(current Image) (restored Image, edited int) {
	if r.before == nil {
		for i, column := range r.table.traits {
			filledIn := column.added && !column.HasDefault && current[i] != null && current[i] != unknown
			if column.restored() && (filledIn || !column.added && !column.equal(current[i], r.after[i])) {
				return nil, i
			}
		}
		return nil, -1
	}
	restored = slices.Clone(current)
	for i, column := range r.table.traits {
		if r.before[i] == r.after[i] || column.stamp {
			continue
		}
		if column.Generated || column.equal(current[i], r.after[i]) {
			restored[i] = r.before[i]
			continue
		}
		numbers, ok := parseNumbers(current[i], r.after[i], r.before[i])
		if !column.counter || !ok {
			return nil, i
		}
		restored[i] = numbers[0].Sub(numbers[1]).Add(numbers[2]).String()
	}
	return restored, -1
}

// equal compares two values of the column. Counters and columns with a new type may write one number in two ways.
func (c columnTraits) equal(a, b string) bool {
	if a == b || !c.counter && !c.retyped {
		return a == b
	}
	numbers, ok := parseNumbers(a, b)
	return ok && numbers[0].Equal(numbers[1])
}

// parseNumbers reads texts as numbers. ok is false if one is not a number, as NULL is not.
func parseNumbers(texts ...string) (numbers []decimal.Decimal, ok bool) {
	for _, text := range texts {
		number, err := decimal.NewFromString(text)
		if err != nil {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, true
}

// file enters moves in the index and in the counts of children, or with a sign of -1 takes them out again.
func (p *plan) file(moves []move, sign int) {
	for _, m := range moves {
		if sign > 0 {
			p.wanted.add(m.row, m.to)
		} else {
			p.wanted.remove(m.row, m.to)
		}
		for _, key := range m.row.table.references {
			if value, ok := m.from.valueOf(key.childColumns); ok {
				p.children[link{key, value}] -= sign
			}
			if value, ok := m.to.valueOf(key.childColumns); ok {
				p.children[link{key, value}] += sign
			}
		}
	}
}

// check finds a key that is taken, or a row that would be withdrawn from under another, once moves have been filed.
func (p *plan) check(moves []move) error {
	provided := map[link]bool{}
	for _, m := range moves {
		t := m.row.table
		if m.to != nil && len(t.Key) > 0 && len(p.wanted.rows[p.wanted.keyOf(t, m.to)]) > 1 {
			return fault.New(fault.Conflict, "%s cannot be put back: another row has its key now.", t.describe(m.to))
		}
		for _, key := range t.referrers {
			if value, ok := m.to.valueOf(key.parentColumns); ok {
				provided[link{key, value}] = true
			}
		}
	}
	for _, m := range moves {
		for _, key := range m.row.table.referrers {
			value, ok := m.from.valueOf(key.parentColumns)
			if to := (link{key, value}); ok && !provided[to] && p.children[to] > 0 {
				return fault.New(fault.Conflict, "%s is now referred to from “%s”.", m.row.table.describe(m.from), key.childLabel)
			}
		}
	}
	return nil
}

// kept cuts a unit's changes down to what is recorded of any work's.
func (p *plan) kept(changes []Change) []Change {
	var kept []Change
	for _, whole := range changes {
		if change, changed := (path{p.schema.tables[whole.Table.OID], []Image{whole.Before, whole.After}}).change(); changed {
			kept = append(kept, change)
		}
	}
	return kept
}

// describe names a row, to begin a sentence. A key that may say something of the row, such as an address, is not given.
func (t *table) describe(image Image) message.Text {
	if len(t.Key) == 0 || slices.ContainsFunc(t.Key, func(column int) bool { return !t.traits[column].isOpaque() }) {
		return message.New("A row of “%s”", t.Label)
	}
	return message.New("The row %s of “%s”", strings.Join(image.pick(t.Key), ", "), t.Label)
}
