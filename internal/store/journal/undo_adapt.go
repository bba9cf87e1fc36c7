package journal

import (
	"slices"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// reversal is a recorded change, on its table as that is now. An undo takes a row from after to before.
type reversal struct {
	table         *table
	before, after Image
	via           []Image
}

// adapter carries images from the columns that their table had to those that it has.
type adapter struct {
	table *table
	// from has, for each column of today, its place in the recorded layout, or -1.
	from []int
}

// adapt returns the changes of each unit as reversals, or why the unit must be left.
func (s *schema) adapt(units []Unit) (reversals [][]reversal, left []error) {
	reversals, left = make([][]reversal, len(units)), make([]error, len(units))
	adapters := map[*Layout]*adapter{}
	for i, unit := range units {
		for _, change := range unit.Changes {
			a, known := adapters[change.Table]
			if !known {
				a = s.newAdapter(change.Table)
				adapters[change.Table] = a
			}
			if a == nil {
				left[i] = fault.New(fault.Conflict, "The table “%s” is gone, or the action no longer declares it.", change.Table.Label)
				break
			}
			r := reversal{table: a.table, before: a.carry(change.Before), after: a.carry(change.After)}
			for _, image := range change.via {
				r.via = append(r.via, a.carry(image))
			}
			if r.after != nil && slices.Contains(r.after.pick(a.table.identity()), unknown) {
				left[i] = fault.New(fault.Conflict, "The table “%s” has another key now, so its rows cannot be found again.", change.Table.Label)
				break
			}
			reversals[i] = append(reversals[i], r)
		}
	}
	return reversals, left
}

// newAdapter finds a recorded table among today's, and marks the columns that are new to it. It returns nil if there is none.
// Names come first, since OIDs and the numbers of columns do not survive a dump.
func (s *schema) newAdapter(recorded *Layout) *adapter {
	t := s.tables[recorded.OID]
	for _, other := range s.tables {
		if other.Name == recorded.Name {
			t = other
		}
	}
	if t == nil {
		return nil
	}
	a := &adapter{table: t}
	for i, column := range t.Columns {
		from := recorded.index(column.Name)
		if from < 0 && t.OID == recorded.OID {
			from = slices.IndexFunc(recorded.Columns, func(c Column) bool { return c.Number == column.Number && t.index(c.Name) < 0 })
		}
		t.traits[i].added = from < 0
		t.traits[i].retyped = from >= 0 && recorded.Columns[from].Type != column.Type
		a.from = append(a.from, from)
	}
	return a
}

func (a *adapter) carry(recorded Image) Image {
	if recorded == nil {
		return nil
	}
	image := make(Image, len(a.from))
	for i, from := range a.from {
		image[i] = unknown
		if from >= 0 {
			image[i] = recorded[from]
		}
	}
	return image
}
