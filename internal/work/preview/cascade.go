package preview

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/cascade"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
)

// CascadeTargets is how many of a delete's targets its cascade is counted from.
const CascadeTargets = 50_000

var cascadeLimits = cascade.Limits{Rows: 100_000, Statement: 2 * time.Second, Total: 4 * time.Second}

// Cascade is what a delete would do besides deleting its targets, and what is in its way.
type Cascade []TableEffect

// TableEffect is one table's part in a Cascade. Resource is nil if the portal has none for the table.
type TableEffect struct {
	cascade.Effect
	Resource *catalog.Resource
}

// CountCascade counts the Cascade of a delete of total records, of which keys are the first.
func CountCascade(db *gorm.DB, view *catalog.View, keys []string, total int64) (Cascade, error) {
	targets := cascade.Targets{Set: view.Records, Keys: keys, Partial: int64(len(keys)) < total}
	effects, err := cascade.Count(db, view.Resource.Table, targets, cascadeLimits)
	if err != nil || len(effects) == 0 {
		return nil, err
	}
	// Of two resources on one table, the view's own names it.
	resources := slices.Concat([]*catalog.Resource{view.Resource}, view.Portal.Resources)
	names := make([]string, len(resources))
	for i, resource := range resources {
		names[i] = resource.Table.QuotedName(db)
	}
	var tableIDs []int64
	err = db.Raw("SELECT coalesce(to_regclass(name)::oid, 0)::bigint FROM unnest(?::text[]) WITH ORDINALITY AS listed(name, nth) ORDER BY nth",
		records.ArrayLiteral(names)).Scan(&tableIDs).Error
	counted := make(Cascade, len(effects))
	for i, effect := range effects {
		counted[i].Effect = effect
		if nth := slices.Index(tableIDs, effect.TableID); nth >= 0 {
			counted[i].Resource = resources[nth]
		}
	}
	return counted, err
}

// Sentences says it to staff: what goes, what changes, and what is in the way.
func (c Cascade) Sentences() (sentences []message.Text) {
	if counted := c.list(cascade.Deletes, true); len(counted) > 0 {
		sentences = append(sentences, message.New("Also deletes %s.", counted.rows()))
	}
	if uncounted := c.list(cascade.Deletes, false); len(uncounted) > 0 {
		sentences = append(sentences, message.New("May also delete %s, which could not be counted.", uncounted.rows()))
	}
	for _, effect := range c {
		if change := effect.change(); !change.IsZero() {
			sentences = append(sentences, change)
		}
	}
	if counted := c.list(cascade.Blocks, true); len(counted) > 0 {
		var rows int64
		for _, effect := range counted {
			rows += effect.Rows
		}
		sentences = append(sentences, message.Plural(rows,
			"There is %s in the way: what it refers to cannot be deleted.",
			"There are %s in the way: what they refer to cannot be deleted.", counted.rows()))
	}
	if uncounted := c.list(cascade.Blocks, false); len(uncounted) > 0 {
		sentences = append(sentences, message.New("There may be %s in the way, which could not be counted.", uncounted.rows()))
	}
	return sentences
}

// change says what is done to rows that stay. It is zero if they go, or are left as they are.
func (e TableEffect) change() message.Text {
	switch {
	case e.Rule == cascade.Clears && e.Rows > 0:
		return message.New("Clears the %s of %s.", e.columns(), e.rows())
	case e.Rule == cascade.Clears:
		return message.New("May clear the %s of %s, which could not be counted.", e.columns(), e.rows())
	case e.Rule == cascade.Resets && e.Rows > 0:
		return message.New("Resets the %s of %s to the default.", e.columns(), e.rows())
	case e.Rule == cascade.Resets:
		return message.New("May reset the %s of %s, which could not be counted.", e.columns(), e.rows())
	}
	return message.Text{}
}

// list returns the effects of a rule that have a count, or those that have none.
func (c Cascade) list(rule cascade.Rule, counted bool) Cascade {
	return slices.DeleteFunc(slices.Clone(c), func(e TableEffect) bool { return e.Rule != rule || (e.Rows > 0) != counted })
}

// rows lists the effects' rows: 31 order items, 2 refunds and 4 vouchers.
func (c Cascade) rows() message.Text {
	parts := make([]message.Text, len(c))
	for i, effect := range c {
		parts[i] = effect.rows()
	}
	return message.List(parts...)
}

// rows names an effect's rows, with as much of their number as is known.
func (e TableEffect) rows() message.Text {
	var rows message.Text
	switch {
	case e.Rows == 0 && e.Resource != nil:
		return message.Label(e.Resource.Nouns)
	case e.Rows == 0:
		return message.New("rows of “%s”", e.Table)
	case e.Resource != nil:
		rows = message.Count(e.Rows, e.Resource.Noun, e.Resource.Nouns)
	default:
		rows = rowsOf(e.Rows, e.Table)
	}
	if !e.Exact {
		return message.New("at least %s", rows)
	}
	return rows
}

// columns names the columns that an effect changes: customer, for customer_id.
func (e TableEffect) columns() message.Text {
	parts := make([]message.Text, len(e.Columns))
	for i, column := range e.Columns {
		parts[i] = message.Label(strings.ToLower(forms.Humanize(strings.TrimSuffix(column, "_id"))))
	}
	return message.List(parts...)
}
