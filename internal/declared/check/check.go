// Package check compares an application's declarations with its live database.
package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/work/edit"
)

// Finding is a way in which the declarations and the database do not fit. It is for the developer.
type Finding struct {
	// Place names the resource or the action, or is "the server". Text says what is wrong, and what to change.
	Place, Text string
	// Fails is set if pages or runs will fail because of it. Otherwise it is a warning.
	Fails bool
}

// Declarations checks every resource and action against the database. It reads PostgreSQL's catalog and plans statements
// without running them, and calls none of the application's code.
func Declarations(db *gorm.DB, declared *catalog.Catalog) ([]Finding, error) {
	c := &checker{db: db}
	if err := c.checkServer(); err != nil {
		return nil, err
	}
	for _, portal := range declared.Portals {
		for _, resource := range portal.Resources {
			if err := c.checkResource(resource); err != nil {
				return c.findings, fmt.Errorf("check %s: %w", resource.Name, err)
			}
			if err := c.checkMatching(portal, resource); err != nil {
				return c.findings, fmt.Errorf("check the search and filters of %s: %w", resource.Name, err)
			}
		}
	}
	return c.findings, nil
}

// checker collects findings.
type checker struct {
	db       *gorm.DB
	findings []Finding
}

const (
	fails = true
	warns = false
)

// add records a finding, once even if several portals offer the resource.
func (c *checker) add(failing bool, place, format string, args ...any) {
	finding := Finding{Place: place, Text: fmt.Sprintf(format, args...), Fails: failing}
	if !slices.Contains(c.findings, finding) {
		c.findings = append(c.findings, finding)
	}
}

// checkServer checks PostgreSQL's version, and Rundesk's own indexes.
func (c *checker) checkServer() error {
	const oldest = 14
	var version int
	if err := c.db.Raw("SELECT current_setting('server_version_num')::integer / 10000").Scan(&version).Error; err != nil {
		return err
	}
	if version < oldest {
		c.add(fails, "the server", "PostgreSQL %d is too old: a run cannot be taken from a worker that hangs. Upgrade to %d or later.", version, oldest)
	}
	var invalid []string
	err := c.db.Raw(`SELECT oid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid
		WHERE NOT indisvalid AND relnamespace = to_regnamespace('rundesk')`).Scan(&invalid).Error
	for _, index := range invalid {
		c.add(warns, "the server", "An index is invalid, and only slows writes. Unless it is being built now, run DROP INDEX CONCURRENTLY %s.", index)
	}
	return err
}

// checkResource checks that a resource's table exists, and then its columns, key and actions.
func (c *checker) checkResource(r *catalog.Resource) error {
	info, err := r.Table.Inspect(c.db)
	if err != nil {
		return err
	}
	if info.Kind == "" {
		c.add(fails, r.Name, "There is no table %s on the search path. Migrate the database, or give %s a TableName method.", r.Table.Name(), r.Model)
		return nil
	}
	c.checkColumns(r, info)
	if err := c.checkComputed(r); err != nil {
		return err
	}
	if err := c.checkJournals(r); err != nil {
		return err
	}
	if !r.Table.HasKey() || slices.ContainsFunc(r.Table.KeyNames(), func(name string) bool { return info.Column(name) == nil }) {
		return nil
	}
	c.checkKey(r, info)
	return c.checkActions(r)
}

// checkColumns reports the model's fields that the table has no column for.
func (c *checker) checkColumns(r *catalog.Resource, info *records.TableInfo) {
	for _, field := range r.Table.Fields() {
		switch {
		case info.Column(field.DBName) != nil, !field.Readable, field.IgnoreMigration && !field.PrimaryKey:
			// The column exists, or is not needed.
		case !field.Creatable && !field.Updatable && !field.PrimaryKey:
			c.add(warns, r.Name, `The table %s has no column %q for %s.%s, so every scope must Select it. If one does, tag the field gorm:"->;-:migration".`,
				r.Table.Name(), field.DBName, r.Model, field.Name)
		default:
			c.add(fails, r.Name, `The table %s has no column %q for %s.%s. Add it, name the right one with gorm:"column:…", or tag the field gorm:"-".`,
				r.Table.Name(), field.DBName, r.Model, field.Name)
		}
	}
}

// checkComputed has PostgreSQL plan each column's SQL.
func (c *checker) checkComputed(r *catalog.Resource) error {
	for _, column := range r.Columns {
		if column.SQL == "" {
			continue
		}
		_, err := r.Table.All(c.db).Computed(column.SQL)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
			c.add(fails, r.Name, "PostgreSQL refuses the SQL of the column %q (%s). It must be one value, and can read the table as %s.",
				column.Name, refusal.Message, r.Table.Alias())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkKey warns if a resource has actions, and several rows of its table may share a key.
func (c *checker) checkKey(r *catalog.Resource, info *records.TableInfo) {
	if info.UniqueKey || len(r.Actions) == 0 {
		return
	}
	key := strings.Join(r.Table.KeyNames(), ", ")
	const danger = "but r.DB.Model(x), Save and Delete in your own work would hit all the rows that have it"
	if len(info.RowKey()) > 0 {
		c.add(warns, r.Name, "The key of %s is (%s), and the model's is %s alone. Rundesk's own writes keep to the row in scope, %s. Add the other columns to your conditions.",
			r.Table.Name(), strings.Join(info.RowKey(), ", "), key, danger)
		return
	}
	c.add(warns, r.Name, "No unique index keeps the rows of %s from sharing a value of %s. Rundesk refuses to write to such a key, %s. Make sure that it is unique.",
		r.Table.Name(), key, danger)
}

// checkActions reports the actions whose kind of work does not suit the model or its table.
func (c *checker) checkActions(r *catalog.Resource) error {
	for _, action := range r.Actions {
		place := r.Name + "." + action.Name
		traits := kinds.Of(action.Work.Kind)
		if traits.RecordsChanges && edit.HooksMayEncode(r.Table) {
			c.add(warns, place, "%s has AfterFind and a hook before saving. An Edit refuses to change a column that the hook encodes; for those, use PerRecord and Save.", r.Model)
		}
		if action.Placement == catalog.OnResource || !traits.LocksRecords {
			continue
		}
		refusal, err := r.Table.WhyNotLockable(c.db)
		if err != nil {
			return err
		}
		if refusal != "" {
			c.add(fails, place, "Its work locks each record, and PostgreSQL cannot lock the rows of %s (%s). Declare the action on the table beneath, or use Collect or External.",
				r.Table.Name(), refusal)
		}
	}
	return nil
}

// checkJournals reports the undoable actions that would be refused. What migrating will mend is only a warning.
func (c *checker) checkJournals(r *catalog.Resource) error {
	for _, action := range r.Actions {
		if action.Work.Journal == nil {
			continue
		}
		err := journal.Check(c.db, action.Work.Journal)
		refusal, refused := errors.AsType[*journal.Refusal](err)
		if refused {
			c.add(!refusal.UntilMigrated, r.Name+"."+action.Name, "It is Undoable, and would be refused. %s", refusal.Cause)
		} else if err != nil {
			return err
		}
	}
	return nil
}
