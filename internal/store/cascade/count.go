package cascade

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Limits bound a count.
type Limits struct {
	// Rows is the most that are followed through one foreign key.
	Rows int
	// Statement is the time for one step through a key, waits for locks included, and Total the time for all.
	Statement, Total time.Duration
}

// Effect is what a delete would do to the rows of one table, besides its own targets.
type Effect struct {
	Rule Rule
	// Table is the table's name, and TableID its oid. For a partition, they are its root's.
	Table   string
	TableID int64
	// Columns are those that would be cleared or reset.
	Columns []string
	// Rows is how many there are if Exact is set, and otherwise how many there are at least, which may be 0.
	Rows  int64
	Exact bool
}

// Targets are the records of a delete.
type Targets struct {
	// Set holds the records that the delete can reach, and Keys picks among them.
	Set  func(tx *gorm.DB) records.Query
	Keys []string
	// Partial is set if there are more than Keys lists.
	Partial bool
}

// Count works out what else a delete would reach. It only reads, in one snapshot, and locks no row.
func Count(db *gorm.DB, table *records.Table, targets Targets, limits Limits) (effects []Effect, err error) {
	if table.SoftDeletes() {
		return nil, nil
	}
	g, err := readGraph(db, table)
	if err != nil || len(g.Keys) == 0 {
		return nil, err
	}
	err = db.Transaction(func(tx *gorm.DB) error {
		c := &counter{
			tx: tx, graph: g, limits: limits, deadline: time.Now().Add(limits.Total),
			deleted: map[rowID]bool{}, found: map[*foreignKey][]rowID{}, cutShort: map[*foreignKey]bool{}, filtered: map[*foreignKey]bool{},
		}
		// The best plan for a step depends on how many rows it starts from.
		if err := tx.Exec("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off; SAVEPOINT step").Error; err != nil {
			return err
		}
		if err := c.walk(targets); err != nil {
			return err
		}
		effects = c.effects()
		return nil
	}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	return effects, err
}

// rowID identifies a row within one snapshot, whether or not its table has a key.
type rowID struct {
	leaf oid
	ctid string
}

// counter walks down from the targets, a level at a time.
type counter struct {
	graph
	tx       *gorm.DB
	limits   Limits
	deadline time.Time

	// deleted holds every row that would go, and partial is set if that lacks some of the targets.
	deleted map[rowID]bool
	partial bool
	// found holds the rows that refer to a deleted one through each key. Under Deletes, it has only those first reached that way.
	found map[*foreignKey][]rowID
	// cutShort holds the keys that were not followed to their end.
	cutShort map[*foreignKey]bool
	// filtered holds those that were followed into a table under row security, which a foreign key ignores.
	filtered map[*foreignKey]bool
}

// missedRows reports whether a key may lead to more rows than were found through it.
func (c *counter) missedRows(key *foreignKey) bool { return c.cutShort[key] || c.filtered[key] }

// walk follows the cascades to their end, and then the other keys from all that those have reached.
func (c *counter) walk(targets Targets) error {
	set := targets.Set(c.tx)
	locations, err := set.Where(set.Table.KeyIn(targets.Keys)).Locations()
	if err != nil {
		return err
	}
	level, complete, err := c.read(gorm.Expr("SELECT leaf, place FROM (?) AS targets", locations))
	if err != nil {
		return err
	}
	c.partial = targets.Partial || !complete
	c.markDeleted(level)
	all := level
	for len(level) > 0 {
		if level, err = c.descend(level); err != nil {
			return err
		}
		all = append(all, level...)
	}
	for _, key := range c.Keys {
		if key.Rule == Deletes {
			continue
		}
		if c.found[key], err = c.follow(key, all); err != nil {
			return err
		}
	}
	return nil
}

// descend returns the rows that would go with those of a level, and have not been met before.
func (c *counter) descend(level []rowID) (next []rowID, err error) {
	for _, key := range c.Keys {
		if key.Rule != Deletes {
			continue
		}
		children, err := c.follow(key, level)
		if err != nil {
			return nil, err
		}
		children = c.markDeleted(children)
		c.found[key] = append(c.found[key], children...)
		next = append(next, children...)
	}
	return next, nil
}

// markDeleted returns those of some rows that were not marked already.
func (c *counter) markDeleted(rows []rowID) []rowID {
	rows = slices.DeleteFunc(rows, func(row rowID) bool { return c.deleted[row] })
	for _, row := range rows {
		c.deleted[row] = true
	}
	return rows
}

// follow returns the rows that refer to some others through a key, as far as the limits allow.
func (c *counter) follow(key *foreignKey, parents []rowID) ([]rowID, error) {
	covered := leafSet{}
	covered.add(key.Parent.Leaves)
	var leaves []oid
	var places []string
	for _, row := range parents {
		if covered[row.leaf] {
			leaves, places = append(leaves, row.leaf), append(places, row.ctid)
		}
	}
	if len(leaves) == 0 || c.cutShort[key] {
		return nil, nil
	}
	c.filtered[key] = key.Child.Filtered
	if !key.Child.Readable || !key.Parent.Readable {
		c.cutShort[key] = true
		return nil, nil
	}
	room := c.limits.Rows - len(c.found[key])
	rows, complete, err := c.read(gorm.Expr(`SELECT child.tableoid, child.ctid FROM unnest(?::text::oid[], ?::text::tid[]) AS given(leaf, place)
		JOIN ? AS parent ON parent.tableoid = given.leaf AND parent.ctid = given.place
		JOIN ? AS child ON ? AND child.tableoid = ANY(?::text::oid[]) LIMIT ?`,
		oidArray(leaves), records.ArrayLiteral(places), gorm.Expr(key.Parent.From), gorm.Expr(key.Child.From), gorm.Expr(key.Join), oidArray(key.Child.Leaves), room+1))
	c.cutShort[key] = !complete || len(rows) > room
	return rows[:min(len(rows), room)], err
}

// read runs a query of rowIDs within the time that is left. If PostgreSQL stops or refuses it, complete is false.
func (c *counter) read(query any) (found []rowID, complete bool, err error) {
	allowed := min(c.limits.Statement, time.Until(c.deadline)).Milliseconds()
	if allowed < 1 {
		return nil, false, nil
	}
	if err := c.tx.Exec(fmt.Sprint("SET LOCAL statement_timeout = ", allowed)).Error; err != nil {
		return nil, false, c.recoverFrom(err)
	}
	rows, err := c.tx.Raw("SELECT leaf::bigint, place::text FROM (?) AS found(leaf, place)", query).Rows()
	if err != nil {
		return nil, false, c.recoverFrom(err)
	}
	defer rows.Close()
	for rows.Next() {
		var row rowID
		if err := rows.Scan(&row.leaf, &row.ctid); err != nil {
			return nil, false, err
		}
		found = append(found, row)
	}
	if err := rows.Err(); err != nil {
		return found, false, c.recoverFrom(err)
	}
	// Takes the time limit off again, and frees the tables' locks.
	return found, true, c.rollBackStep()
}

// recoverFrom lets the walk go on after a statement that was too slow, or not permitted. It returns any other error.
func (c *counter) recoverFrom(err error) error {
	const notPermitted = "42501"
	if !slices.Contains([]string{database.Cancelled, database.LockNotAvailable, notPermitted}, database.SQLState(err)) && !database.Contended(err) {
		return err
	}
	return c.rollBackStep()
}

func (c *counter) rollBackStep() error {
	err := c.tx.Exec("ROLLBACK TO step").Error
	if database.SQLState(err) == database.Cancelled {
		// What was left of the time ran out in this very statement. The limit has gone with it.
		return c.tx.Exec("ROLLBACK TO step").Error
	}
	return err
}

// effects adds up what the walk has found, by table, rule and columns.
func (c *counter) effects() (effects []Effect) {
	unsure := c.unsureLeaves()
	counted := map[string]map[rowID]bool{}
	places := map[string]int{}
	for _, key := range c.Keys {
		effect := Effect{Rule: key.Rule, Table: key.Child.Name, TableID: key.Child.Root, Exact: true}
		if key.Rule == Clears || key.Rule == Resets {
			effect.Columns = key.Columns
		}
		name := fmt.Sprintf("%s %d %q", effect.Rule, effect.TableID, effect.Columns)
		if counted[name] == nil {
			counted[name], places[name] = map[rowID]bool{}, len(effects)
			effects = append(effects, effect)
		}
		rows, exact := c.rowsOf(key, unsure)
		for _, row := range rows {
			counted[name][row] = true
		}
		sum := &effects[places[name]]
		sum.Rows, sum.Exact = int64(len(counted[name])), sum.Exact && exact
	}
	return slices.DeleteFunc(effects, func(e Effect) bool { return e.Rows == 0 && e.Exact })
}

// unsureLeaves returns the leaves from which more rows might go than the walk has found.
func (c *counter) unsureLeaves() leafSet {
	unsure := leafSet{}
	if c.partial {
		unsure.add(c.Leaves)
	}
	for _, key := range c.Keys {
		if c.missedRows(key) && key.Rule == Deletes {
			unsure.add(key.Child.Leaves)
		}
	}
	unsure.spread(c.Keys, downCascades)
	return unsure
}

// rowsOf returns the rows that a key's rule is sure to apply to, and whether those are all.
func (c *counter) rowsOf(key *foreignKey, unsure leafSet) (rows []rowID, exact bool) {
	exact = !c.missedRows(key) && !unsure.hasAny(key.Parent.Leaves)
	for _, row := range c.found[key] {
		switch {
		case key.Rule == Deletes && c.partial && slices.Contains(c.Leaves, row.leaf):
			// It may be one of the targets that were not listed.
			exact = false
		case key.Rule == Deletes:
			rows = append(rows, row)
		case c.deleted[row]:
			// A row that goes too is neither changed nor in the way.
		case unsure[row.leaf]:
			exact = false
		default:
			rows = append(rows, row)
		}
	}
	return rows, exact
}

// oidArray writes oids as a PostgreSQL array.
func oidArray(oids []oid) string {
	texts := make([]string, len(oids))
	for i, id := range oids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return "{" + strings.Join(texts, ",") + "}"
}
