package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
)

// tablesOf returns the tables of some reversals, in one order for every undo, so that two cannot deadlock.
func tablesOf(reversals []reversal) []*table {
	tables := map[*table]bool{}
	for _, r := range reversals {
		tables[r.table] = true
	}
	return slices.SortedFunc(maps.Keys(tables), func(a, b *table) int { return cmp.Compare(a.OID, b.OID) })
}

// withdraws reports whether undoing the change deletes its row, or changes what other rows may refer to it by.
func (r reversal) withdraws() bool {
	if r.after == nil || r.before == nil {
		return r.after != nil
	}
	differs := func(columns []int) bool { return r.before.join(columns) != r.after.join(columns) }
	return differs(r.table.Key) || slices.ContainsFunc(r.table.referrers, func(key *foreignKey) bool { return differs(key.parentColumns) })
}

// lockRows locks and reads the rows of a table that reversals would change, and those that may hold a key that they would put back.
// The ones that may be withdrawn are locked FOR UPDATE, and are also returned apart: any weaker lock lets a new child in.
func lockRows(db *gorm.DB, t *table, reversals []reversal) (all, withdrawn []Image, err error) {
	identity := t.identity()
	var strong, weak []Image
	isStrong := map[string]bool{}
	for _, r := range reversals {
		if r.table == t && r.withdraws() {
			strong = append(strong, r.after)
			isStrong[r.after.join(identity)] = true
		}
	}
	for _, r := range reversals {
		if r.table != t {
			continue
		}
		if r.after != nil && !isStrong[r.after.join(identity)] {
			weak = append(weak, r.after)
		}
		movesIn := r.before != nil && len(t.Key) > 0 && (r.after == nil || r.before.join(identity) != r.after.join(identity))
		if movesIn && !isStrong[r.before.join(identity)] {
			weak = append(weak, r.before)
		}
	}
	if withdrawn, err = t.read(db, strong, "FOR UPDATE"); err != nil {
		return nil, nil, err
	}
	others, err := t.read(db, weak, "FOR NO KEY UPDATE")
	return slices.Concat(withdrawn, others), withdrawn, err
}

// read locks and returns the rows that have the identity of some images.
func (t *table) read(db *gorm.DB, images []Image, lock string) ([]Image, error) {
	places, err := t.locate(db, images)
	places = slices.DeleteFunc(places, func(place []string) bool { return place == nil })
	if err != nil || len(places) == 0 {
		return nil, err
	}
	order := "t.tableoid, t.ctid"
	if len(t.Key) > 0 {
		order = t.list(t.Key, "t.")
	}
	return t.find(db, places, t.isAtGiven(), "ORDER BY "+order+" "+lock)
}

// find returns the rows t that meet a condition with one of values, which it knows as v. ending is the rest of the query.
func (t *table) find(db *gorm.DB, values [][]string, condition, ending string) ([]Image, error) {
	var args arguments
	query := fmt.Sprintf("SELECT rundesk.journal_image(t.*) FROM %s AS t WHERE EXISTS (SELECT FROM %s WHERE %s) %s", t.from(), args.unnest(values), condition, ending)
	var found []Image
	var text string
	err := eachRow(db, query, args, []any{&text}, func() error {
		image, err := parseImage(text, len(t.Columns))
		found = append(found, image)
		return err
	})
	return found, err
}

// list returns the names of some columns as SQL, each after a prefix.
func (t *table) list(columns []int, prefix string) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = prefix + quoteName(t.Columns[column].Name)
	}
	return strings.Join(names, ", ")
}

// isAtGiven is the condition that the row t is at the place that the first columns of v hold.
func (t *table) isAtGiven() string {
	if len(t.Key) == 0 {
		return "t.tableoid = v.c0::oid AND t.ctid = v.c1::tid"
	}
	return t.equalsGiven(t.Key)
}

// locate returns the place of each image's row: its key, or in a table with none, where it lies. That is nil if no row
// is like the image. Rows that are alike are given out one each.
func (t *table) locate(db *gorm.DB, images []Image) ([][]string, error) {
	places := make([][]string, len(images))
	if len(t.Key) > 0 || len(images) == 0 {
		for i, image := range images {
			places[i] = image.pick(t.Key)
		}
		return places, nil
	}
	identity := t.identity()
	waiting := map[string][]int{}
	for i, image := range images {
		waiting[image.join(identity)] = append(waiting[image.join(identity)], i)
	}
	var args arguments
	query := fmt.Sprintf("SELECT t.tableoid::text, t.ctid::text, rundesk.journal_image(t.*) FROM %s AS t WHERE %s", t.from(), t.resembles(images, &args))
	var tableOID, ctid, text string
	err := eachRow(db, query, args, []any{&tableOID, &ctid, &text}, func() error {
		image, err := parseImage(text, len(t.Columns))
		if err != nil {
			return err
		}
		if id := image.join(identity); len(waiting[id]) > 0 {
			places[waiting[id][0]], waiting[id] = []string{tableOID, ctid}, waiting[id][1:]
		}
		return nil
	})
	return places, err
}

// resembles is a condition that narrows a table with no key to the rows that may be some images, by the columns that are sure to have an equality.
func (t *table) resembles(images []Image, args *arguments) string {
	columns := slices.DeleteFunc(t.identity(), func(column int) bool {
		c := t.traits[column]
		isText := c.BaseType == pgtype.TextOID || c.BaseType == pgtype.VarcharOID
		return !c.isOpaque() && !isText || slices.ContainsFunc(images, func(image Image) bool { return image[column] == null })
	})
	if len(columns) == 0 {
		return "TRUE"
	}
	values := make([][]string, len(images))
	for i, image := range images {
		values[i] = image.pick(columns)
	}
	return fmt.Sprintf("EXISTS (SELECT FROM %s WHERE %s)", args.unnest(values), t.equalsGiven(columns))
}

// countChildren adds to counts how many rows refer to each of some parents, by one foreign key.
// It is a statement of its own, so it sees every child that came before the parents were locked.
func countChildren(db *gorm.DB, key *foreignKey, parents []Image, counts map[link]int) error {
	var values [][]string
	for _, parent := range parents {
		if _, ok := parent.valueOf(key.parentColumns); ok {
			values = append(values, parent.pick(key.parentColumns))
		}
	}
	if len(values) == 0 {
		return nil
	}
	equalities := make([]string, len(key.childNames))
	for nth, name := range key.childNames {
		equalities[nth] = "t." + quoteName(name) + " = " + key.parent.given(nth, key.parentColumns[nth])
	}
	numbered := make([][]string, len(values))
	for i, value := range values {
		numbered[i] = append(slices.Clip(value), fmt.Sprint(i))
	}
	var args arguments
	query := fmt.Sprintf("SELECT v.c%d::integer, count(*) FROM %s JOIN %s AS t ON %s GROUP BY 1",
		len(equalities), args.unnest(numbered), key.childFrom, strings.Join(equalities, " AND "))
	var i, count int
	return eachRow(db, query, args, []any{&i, &count}, func() error {
		counts[link{key, strings.Join(values[i], separator)}] = count
		return nil
	})
}
