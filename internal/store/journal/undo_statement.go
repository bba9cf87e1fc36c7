package journal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// group is steps that one INSERT, UPDATE or DELETE can take.
type group struct {
	table *table
	steps []step
	// columns are those that it writes.
	columns []int
}

// execute takes steps. Those of several groups go in one statement, whose foreign keys are checked at its end.
func execute(db *gorm.DB, steps []step) error {
	var args arguments
	var parts []string
	groups := groupSteps(steps)
	for _, g := range groups {
		part, err := g.statement(db, &args)
		if err != nil {
			return err
		}
		if part == "" {
			continue
		}
		// A table with rules refuses to be written in a WITH, so that is kept for a cycle.
		if inCycle(groups) {
			parts = append(parts, fmt.Sprintf("rundesk_step_%d AS (%s)", len(parts), part))
			continue
		}
		if err := exec(db, part, args...); err != nil {
			return err
		}
		args = nil
	}
	if len(parts) == 0 {
		return nil
	}
	return exec(db, "WITH "+strings.Join(parts, ", ")+" SELECT", args...)
}

// inCycle reports whether groups differ in more than their columns, as they do only when no order serves.
func inCycle(groups []*group) bool {
	first := groups[0].steps[0]
	return slices.ContainsFunc(groups[1:], func(g *group) bool {
		return g.table != first.row.table || g.steps[0].sort() != first.sort()
	})
}

// groupSteps groups steps by table, by statement and by columns. An update names only the
// columns that it changes, so that the triggers and privileges of others do not come into it.
func groupSteps(steps []step) (groups []*group) {
	type shape struct {
		table          *table
		exists, leaves bool
		columns        string
	}
	byShape := map[shape]*group{}
	for _, s := range steps {
		columns := s.columns()
		named := make([]byte, len(s.row.table.Columns))
		for _, column := range columns {
			named[column] = 1
		}
		key := shape{s.row.table, s.row.have != nil, s.to == nil, string(named)}
		if byShape[key] == nil {
			byShape[key] = &group{table: key.table, columns: columns}
			groups = append(groups, byShape[key])
		}
		byShape[key].steps = append(byShape[key].steps, s)
	}
	return groups
}

// columns returns those that the step writes. An insert leaves a column that is new since to its default.
func (s step) columns() (columns []int) {
	if s.to != nil && s.row.have != nil {
		return s.row.differences(s.to)
	}
	for i, value := range s.to {
		if value != unknown && !s.row.table.traits[i].Generated {
			columns = append(columns, i)
		}
	}
	return columns
}

// statement returns the group's SQL, or "" if its rows are not to be found.
func (g *group) statement(db *gorm.DB, args *arguments) (string, error) {
	t, first := g.table, g.steps[0]
	if first.row.have == nil {
		return g.insert(args), nil
	}
	images := make([]Image, len(g.steps))
	for i, s := range g.steps {
		images[i] = s.row.have
	}
	places, err := t.locate(db, images)
	if err != nil {
		return "", err
	}
	var values [][]string
	for i, place := range places {
		if place != nil {
			values = append(values, append(place, g.steps[i].to.pick(g.columns)...))
		}
	}
	if len(values) == 0 {
		return "", nil
	}
	if first.to == nil {
		return fmt.Sprintf("DELETE FROM %s AS t USING %s WHERE %s", t.from(), args.unnest(values), t.isAtGiven()), nil
	}
	assignments := t.stampAssignments(database.ZoneOf(db))
	for i, column := range g.columns {
		nth := len(values[0]) - len(g.columns) + i
		assignments = append(assignments, quoteName(t.Columns[column].Name)+" = "+t.given(nth, column))
	}
	return fmt.Sprintf("UPDATE %s AS t SET %s FROM %s WHERE %s", t.from(), strings.Join(assignments, ", "), args.unnest(values), t.isAtGiven()), nil
}

func (g *group) insert(args *arguments) string {
	t := g.table
	values := make([][]string, len(g.steps))
	for i, s := range g.steps {
		values[i] = s.to.pick(g.columns)
	}
	given := make([]string, len(g.columns))
	for nth, column := range g.columns {
		given[nth] = t.given(nth, column)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s", t.Name, t.list(g.columns, ""), strings.Join(given, ", "), args.unnest(values))
}

// stampAssignments sets each stamp that is a time to the time of the undo. zone is that of a timestamp without one.
func (t *table) stampAssignments(zone *time.Location) (assignments []string) {
	for i, column := range t.traits {
		if !column.stamp || !column.isTimestamp() || column.Generated {
			continue
		}
		now := "now()"
		if column.BaseType == pgtype.TimestampOID {
			_, offset := time.Now().In(zone).Zone()
			now = fmt.Sprintf("now() AT TIME ZONE 'UTC' + interval '%d seconds'", offset)
		}
		assignments = append(assignments, quoteName(t.Columns[i].Name)+" = "+now)
	}
	return assignments
}
