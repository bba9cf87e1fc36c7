package journal

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// schema is the tables that some work journals, as they are now.
type schema struct {
	declared *Declared
	catalog  catalogRows
	tables   map[uint32]*table
	// own is nil if the resource is a view, or is left.
	own *table
}

// loadSchema reads the catalog. It reports nothing about whether the work can be journaled: see check.
func loadSchema(db *gorm.DB, declared *Declared) (*schema, error) {
	s := &schema{declared: declared, tables: map[uint32]*table{}}
	var names []string
	for _, model := range declared.models() {
		names = append(names, model.QuotedName(db))
	}
	var encoded []byte
	if err := queryRow(db, catalogQuery, records.ArrayLiteral(names), records.ArrayLiteral(declared.Leaves)).Scan(&encoded); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &s.catalog); err != nil {
		return nil, err
	}
	for _, found := range s.catalog.Tables {
		s.tables[found.OID] = newTable(found)
	}
	s.own = s.tableOf(declared.Own)
	s.linkForeignKeys()
	for _, stamps := range declared.stamps() {
		s.mark(stamps, func(c *columnTraits) { c.stamp = true })
	}
	for _, counters := range declared.Counters {
		s.mark(counters, func(c *columnTraits) { c.counter = true })
	}
	return s, nil
}

// newTable makes a table of its catalog entry.
func newTable(found catalogTable) *table {
	t := &table{Layout: &Layout{Name: found.Name, Label: found.Label, OID: found.OID}, partitioned: found.Partitioned, may: found.May}
	for _, column := range found.Columns {
		t.Columns = append(t.Columns, column.Column)
		t.traits = append(t.traits, column.columnTraits)
	}
	for _, index := range found.Uniques {
		columns, ok := t.indexes(index.Columns)
		if !ok || len(columns) == 0 {
			continue
		}
		if index.Identifies && t.Key == nil {
			t.Key = columns
		}
		if !slices.ContainsFunc(t.uniques, func(u *unique) bool { return u.soft == index.Soft && slices.Equal(u.columns, columns) }) {
			t.uniques = append(t.uniques, &unique{columns: columns, soft: index.Soft})
		}
	}
	for _, name := range append(stampedBy(found.BeforeUpdate), "updated_at") {
		if i := t.index(name); i >= 0 && t.traits[i].isTimestamp() && !slices.Contains(t.Key, i) {
			t.traits[i].stamp = true
		}
	}
	return t
}

var (
	assignsTheTime = regexp.MustCompile(`(?i)\bNEW\.(\w+|"[^"]+")\s*:?=\s*(?:now|current_timestamp|localtimestamp|(?:clock|statement|transaction)_timestamp)\b`)
	branches       = regexp.MustCompile(`(?i)\b(?:IF|CASE)\b`)
)

// stampedBy returns the columns that triggers set to the time, whatever an update does. Such a column could never be put back.
func stampedBy(triggerSources []string) (names []string) {
	for _, source := range triggerSources {
		if branches.MatchString(source) {
			continue
		}
		for _, match := range assignsTheTime.FindAllStringSubmatch(source, -1) {
			name, quoted := strings.CutPrefix(match[1], `"`)
			if quoted {
				names = append(names, strings.TrimSuffix(name, `"`))
			} else {
				names = append(names, strings.ToLower(name))
			}
		}
	}
	return names
}

// linkForeignKeys gives each table the foreign keys from it and to it.
func (s *schema) linkForeignKeys() {
	for _, found := range s.catalog.ForeignKeys {
		key := &foreignKey{
			child: s.tables[found.Child], parent: s.tables[found.Parent], followsUpdates: found.FollowsUpdates,
			childFrom: fromItem(found.ChildName, found.ChildPartitioned), childLabel: found.ChildLabel, childNames: found.ChildColumns, unseen: found.Unseen,
		}
		if key.child != nil {
			key.childColumns, _ = key.child.indexes(found.ChildColumns)
			key.child.references = append(key.child.references, key)
		}
		if key.parent != nil {
			key.parentColumns, _ = key.parent.indexes(found.ParentColumns)
			key.parent.referrers = append(key.parent.referrers, key)
		}
	}
}

// tableOf returns the journaled table of a declared model, or nil.
func (s *schema) tableOf(model *records.Table) *table {
	i := slices.IndexFunc(s.declared.models(), func(m *records.Table) bool { return m.Name() == model.Name() })
	return s.tables[s.catalog.Named[i].OID]
}

// mark changes the traits of some columns. A column of the key is always compared and put back as it was.
func (s *schema) mark(columns Columns, change func(*columnTraits)) {
	t := s.tableOf(columns.Table)
	if t == nil {
		return
	}
	for _, name := range columns.Names {
		if i := t.index(name); i >= 0 && !slices.Contains(t.Key, i) {
			change(&t.traits[i])
		}
	}
}

// Check refuses work that could not be taken back as the database is now, and says why.
func Check(db *gorm.DB, declared *Declared) error {
	s, err := loadSchema(db, declared)
	if err != nil {
		return err
	}
	return s.check()
}

func (s *schema) check() error {
	if !s.catalog.Counting {
		return refuse("PostgreSQL's track_counts is off, so it cannot be checked that all its writes are recorded. Turn that on.")
	}
	return cmp.Or(s.checkModels(), s.checkTriggers(), s.checkColumns())
}

// Refusal is the error of work that could not be taken back, and so is not to be done.
type Refusal struct {
	Cause message.Text
	// UntilMigrated is set if migrating removes the cause.
	UntilMigrated bool
}

func refuse(cause string, args ...any) *Refusal { return &Refusal{Cause: message.New(cause, args...)} }

func (r *Refusal) Error() string { return r.Unwrap().Error() }

// Unwrap returns what staff are told.
func (r *Refusal) Unwrap() error {
	return fault.New(fault.Conflict, "This action is meant to be undoable and would not be, so it was refused. %s", r.Cause)
}

// checkModels refuses a declared table that cannot have the trigger. The resource itself may be a view of a declared table.
func (s *schema) checkModels() error {
	for i, named := range s.catalog.Named {
		isTable, isOwnView := named.Kind == "r" || named.Kind == "p", i == 0 && named.Kind == "v"
		switch {
		case named.Kind == "":
			return refuse("There is no table %s.", named.Name)
		case !isTable && !isOwnView && !slices.Contains(s.catalog.Left, named.OID):
			return refuse("%s is a view or a foreign table, whose rows cannot be recorded. Give ix.Writes a plain table, or name it in ix.Leaves.", named.Name)
		}
	}
	return nil
}

func (s *schema) checkTriggers() error {
	for _, t := range s.catalog.Tables {
		switch {
		case t.Recording:
		case t.HasTrigger:
			return refuse("The trigger %s on the table %s is disabled. Enable it.", triggerName, t.Name)
		case t.MayInstall:
			refusal := refuse("The table %s lacks the trigger %s. Run the command “migrate”, or the SQL that “triggers” prints.", t.Name, triggerName)
			refusal.UntilMigrated = true
			return refusal
		default:
			return refuse("The table %s lacks the trigger %s, and this role has no privilege to create it. Have its owner run the SQL that the command “triggers” prints.", t.Name, triggerName)
		}
	}
	return nil
}

// checkColumns refuses a counter or a stamp that is no column, and a counter that cannot be subtracted from exactly.
func (s *schema) checkColumns() error {
	for _, columns := range slices.Concat(s.declared.Counters, s.declared.Stamps) {
		t := s.tableOf(columns.Table)
		if t == nil {
			continue
		}
		for _, name := range columns.Names {
			i := t.index(name)
			if i < 0 {
				return refuse("The table %s has no column “%s”, which ix.Counter or ix.Stamp names.", t.Name, name)
			}
			if column := t.traits[i]; column.counter && !column.isInteger() && column.BaseType != pgtype.NumericOID {
				return refuse("The counter “%s” of the table %s must be an integer or a numeric.", name, t.Name)
			}
		}
	}
	return nil
}
