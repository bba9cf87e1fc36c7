package catalog

import (
	"regexp"
	"strings"

	"github.com/a-h/templ"
)

// Tones are the colours that a badge can have.
var Tones = []string{"neutral", "info", "good", "warn", "bad"}

// IsCurrencyCode tells "EUR" from the name of a column.
var IsCurrencyCode = regexp.MustCompile(`^[A-Z]{3}$`).MatchString

// Column is a value shown of each record. interactions.Column documents the fields that it shares.
type Column struct {
	Name       string
	Label      string
	SQL        string
	Allow      func(Actor) bool
	Sort       bool
	DetailOnly bool
	Link       string
	Tones      map[string]string
	Currency   string
	Plain      bool
	Text       func(record any) string
	Cell       func(record any) templ.Component
}

// Column returns the first column that is declared with a name, or nil.
func (r *Resource) Column(name string) *Column {
	return find(r.Columns, func(c *Column) bool { return c.Name == name })
}

// IsJoined reports whether a name, such as "address.city", is that of another resource's column.
func (r *Resource) IsJoined(name string) bool {
	if declared := r.Column(name); declared != nil && (declared.Text != nil || declared.SQL != "") {
		return false
	}
	return strings.Contains(name, ".") && r.Table.Field(name) == nil
}

// IsDerived reports whether a name is that of a joined column, or of one in SQL. A record holds neither.
func (r *Resource) IsDerived(name string) bool {
	declared := r.Column(name)
	return declared != nil && declared.SQL != "" || r.IsJoined(name)
}

// PartsOf lists the columns that a name stands for: several for "order_id,line_no", and otherwise itself.
func (r *Resource) PartsOf(name string) []string {
	if r.Table.Field(name) != nil || name == "" {
		return []string{name}
	}
	return columnList(name)
}

// columnList splits names that are joined by commas.
func columnList(names string) (columns []string) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
		columns = append(columns, strings.TrimSpace(name))
	}
	return columns
}

// RestrictedColumns lists the columns that some readers may not see.
func (r *Resource) RestrictedColumns() []string {
	return r.columnsWhere(func(c *Column) bool { return c.Allow != nil })
}

// columnsWhere lists the parts of the declared columns that match.
func (r *Resource) columnsWhere(match func(*Column) bool) (names []string) {
	for _, column := range r.Columns {
		if match(column) {
			names = append(names, r.PartsOf(column.Name)...)
		}
	}
	return names
}
