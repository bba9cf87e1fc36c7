// Package check compares an application's declarations with its live database.
package check

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/models"
)

// Finding is a misfit, with what to change.
type Finding struct {
	Place, Text string
	// Fails is set if pages or runs will. Otherwise it is a warning.
	Fails bool
}

// Declarations reads the catalog of PostgreSQL, and plans statements without running them. It calls none of the application's code.
func Declarations(db *gorm.DB, declared *catalog.Catalog) ([]Finding, error) {
	c := &checker{db: db}
	if err := c.server(); err != nil {
		return nil, err
	}
	for _, portal := range declared.Portals {
		for _, resource := range portal.Resources {
			if err := c.resource(resource); err != nil {
				return c.findings, fmt.Errorf("check %s: %w", resource.Name, err)
			}
		}
	}
	return c.findings, nil
}

type checker struct {
	db       *gorm.DB
	findings []Finding
}

const (
	fails = true
	warns = false
)

// add says a thing once, though several portals offer the resource.
func (c *checker) add(failing bool, place, format string, args ...any) {
	finding := Finding{Place: place, Text: fmt.Sprintf(format, args...), Fails: failing}
	if !slices.Contains(c.findings, finding) {
		c.findings = append(c.findings, finding)
	}
}

func (c *checker) server() error {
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

func (c *checker) resource(r *catalog.Resource) error {
	facts, err := r.Table.Inspect(c.db)
	if err != nil {
		return err
	}
	if facts.Kind == "" {
		c.add(fails, r.Name, "There is no table %s on the search path. Migrate the database, or give %s a TableName method.", r.Table.Name(), r.Model)
		return nil
	}
	if c.columns(r, facts); facts.Column(r.Table.KeyName()) == nil {
		return nil
	}
	c.key(r, facts)
	return c.actions(r)
}

func (c *checker) columns(r *catalog.Resource, facts *records.Facts) {
	for _, field := range r.Table.Fields() {
		switch {
		case facts.Column(field.DBName) != nil, !field.Readable, field.IgnoreMigration && !field.PrimaryKey:
		case !field.Creatable && !field.Updatable && !field.PrimaryKey:
			c.add(warns, r.Name, `The table %s has no column %q for %s.%s, so every scope must Select it. If one does, tag the field gorm:"->;-:migration".`,
				r.Table.Name(), field.DBName, r.Model, field.Name)
		default:
			c.add(fails, r.Name, `The table %s has no column %q for %s.%s. Add it, name the right one with gorm:"column:…", or tag the field gorm:"-".`,
				r.Table.Name(), field.DBName, r.Model, field.Name)
		}
	}
}

func (c *checker) key(r *catalog.Resource, facts *records.Facts) {
	if facts.UniqueKey || len(r.Actions) == 0 {
		return
	}
	const danger = "but r.DB.Model(x), Save and Delete in your own work would hit all the rows that have it"
	if len(facts.Primary) > 0 {
		c.add(warns, r.Name, "The key of %s is (%s), and the model's is %s alone. Rundesk's own writes keep to the row in scope, %s. Add the other columns to your conditions.",
			r.Table.Name(), strings.Join(facts.Primary, ", "), r.Table.KeyName(), danger)
		return
	}
	c.add(warns, r.Name, "No unique index keeps the rows of %s from sharing a value of %s. Rundesk refuses to write to such a key, %s. Make sure that it is unique.",
		r.Table.Name(), r.Table.KeyName(), danger)
}

func (c *checker) actions(r *catalog.Resource) error {
	for _, action := range r.Actions {
		place, kind := r.Name+"."+action.Name, action.Work.Kind
		if kind == models.Edit && edit.MayDecode(r.Table) {
			c.add(warns, place, "%s has AfterFind and a hook before saving. An Edit refuses to change a column that the hook encodes; for those, use PerRecord and Save.", r.Model)
		}
		if action.Placement == catalog.OnResource || kind == models.External || kind == models.Opaque {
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
