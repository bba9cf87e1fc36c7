package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// source returns a resource's file, not yet formatted.
func (r *resource) source() string {
	var c code
	c.line("package main\n")
	r.writeImports(&c)
	r.writeModel(&c)
	r.writeResource(&c)
	return c.String()
}

func (r *resource) writeImports(c *code) {
	uses := func(name string) bool {
		return slices.ContainsFunc(r.fields, func(f *field) bool { return strings.Contains(f.goType, name+".") })
	}
	c.line("import (")
	if r.number() != nil {
		c.line(`"fmt"`)
	}
	if uses("time") {
		c.line(`"time"`)
	}
	c.line("")
	if uses("uuid") {
		c.line(`"github.com/google/uuid"`)
	}
	if uses("decimal") {
		c.line(`"github.com/shopspring/decimal"`)
	}
	c.line("\nix %q\n)\n", libraryPath+"/interactions")
}

// writeModel writes the struct. No comment begins with text from the database, which could make it a directive.
func (r *resource) writeModel(c *code) {
	what := "table"
	if r.table.isView() {
		what = "view"
	}
	c.line("// %s is a row of the %s %s. %s", r.model, what, oneLine(r.table.String()), shortComment(r.table.Comment))
	if len(r.secrets) > 0 {
		c.line("// Left out as secret: %s.", oneLine(strings.Join(r.secrets, ", ")))
	}
	c.line("type %s struct {", r.model)
	for _, f := range r.fields {
		if comment := shortComment(f.Comment); comment != "" {
			c.line("// %s: %s", f.goName, comment)
		}
		c.line("%s %s %s", f.goName, f.goType, r.structTag(f))
	}
	c.line("}\n")
	c.line("func (%s) TableName() string { return %q }\n", r.model, r.table)
}

func (r *resource) writeResource(c *code) {
	c.line("var %s = ix.Resource[%s]{", r.variable, r.model)
	c.line("Name: %q,", r.name)
	if r.label != forms.Humanize(r.name) {
		c.line("Label: %q,", r.label)
	}
	if r.table.isView() {
		c.line(`Nouns: "rows",`)
	}
	if icon := r.icon(); icon != "" {
		c.line("Icon: %q,", icon)
	}
	if len(r.key) == 0 {
		c.line("Keyless: true,")
	}
	c.line("Policy: ix.Policy{Name: %q, Scope: ix.Everything},", "all-"+r.name)
	c.WriteString(r.titleSource())
	writeList(c, "Columns: []ix.Column["+r.model+"]", r.columns(), (*pageColumn).source)
	if order := r.order(); order != "" {
		c.line("Order: %q,", order)
	}
	if search := r.search(); len(search) > 0 {
		c.line("Search: []string{%s},", quoteAll(search))
	}
	writeList(c, "Filters: []ix.Filter", r.filters(), filter.source)
	writeList(c, "Parents: []ix.Parent", r.parents, parent.source)
	c.line("Bulk: []ix.Action[%[1]s]{ix.Export[%[1]s](ix.Admins)},", r.model)
	c.line("}")
}

// titleSource returns the lines for Title and Subtitle, if the resource has them.
func (r *resource) titleSource() string {
	if number := r.number(); number != nil {
		record := strings.ToLower(r.model[:1])
		return fmt.Sprintf("Title: func(%s *%s) string { return fmt.Sprint(%q, %[1]s.%[4]s) },\n", record, r.model, r.noun()+" ", number.goName)
	}
	title := r.title()
	if len(r.key) == 0 || len(title) == 0 {
		return ""
	}
	var c code
	c.line("Title: %s,", r.textFunction(title...))
	if subtitle := r.subtitle(); subtitle != nil {
		c.line("Subtitle: %s,", r.textFunction(subtitle))
	}
	return c.String()
}

// textFunction returns a function that joins some text fields of a record with spaces.
func (r *resource) textFunction(fields ...*field) string {
	record := strings.ToLower(r.model[:1])
	var parts []string
	for _, f := range fields {
		part := record + "." + f.goName
		if !f.NotNull {
			part = "orEmpty(" + part + ")"
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("func(%s *%s) string { return %s }", record, r.model, strings.Join(parts, ` + " " + `))
}

// writeList writes a field whose value is a slice of structs, unless that is empty.
func writeList[T any](c *code, opening string, items []T, source func(T) string) {
	switch len(items) {
	case 0:
	case 1:
		c.line("%s{%s},", opening, source(items[0]))
	default:
		c.line("%s{", opening)
		for _, item := range items {
			c.line("%s,", source(item))
		}
		c.line("},")
	}
}

// literal is a struct literal on one line.
type literal []string

func (l *literal) text(name, value string) {
	if value != "" {
		*l = append(*l, name+": "+strconv.Quote(value))
	}
}

func (l *literal) flag(name string, set bool) {
	if set {
		*l = append(*l, name+": true")
	}
}

func (l literal) String() string { return "{" + strings.Join(l, ", ") + "}" }

func (c *pageColumn) source() string {
	var l literal
	l.text("Name", c.name)
	l.text("Label", c.label)
	if c.link != nil {
		l.text("Link", c.link.far.name)
	}
	l.flag("Plain", c.plain)
	l.flag("Sort", c.sort)
	l.flag("DetailOnly", c.detailOnly)
	return l.String()
}

func (f filter) source() string {
	var l literal
	l.text("Name", f.name)
	if f.pick != nil {
		l.text("Pick", f.pick.name)
	}
	if len(f.choices) > 0 {
		l = append(l, "Choices: ix.Choices("+quoteAll(f.choices)+")")
	}
	l.flag("Multiple", f.multiple)
	l.flag("Range", f.isRange)
	l.flag("Empty", f.empty)
	return l.String()
}

func (p parent) source() string {
	var l literal
	l.text("Resource", p.far.name)
	if p.through != nil {
		l.text("Through", p.through.name)
	} else {
		l.text("Column", p.link.name())
	}
	return l.String()
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	return strings.Join(quoted, ", ")
}
