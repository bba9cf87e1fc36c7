package scaffold

import (
	"strconv"
	"strings"

	"gorm.io/gorm/schema"
)

// structTag returns a field's tag as Go source, with only what GORM would not assume. It is "" if that is nothing.
func (r *resource) structTag(f *field) string {
	var settings []string
	if (schema.NamingStrategy{}).ColumnName("", f.goName) != f.Name {
		settings = append(settings, "column:"+f.Name)
	}
	if r.inKey(f) {
		settings = append(settings, r.keySettings(f)...)
	}
	if name := typeSetting(f); name != "" {
		settings = append(settings, "type:"+name)
	}
	settings = append(settings, r.writeSettings(f)...)
	if len(settings) == 0 {
		return ""
	}
	tag := "gorm:" + strconv.Quote(strings.Join(settings, ";"))
	if !strconv.CanBackquote(tag) {
		return strconv.Quote(tag)
	}
	return "`" + tag + "`"
}

// keySettings marks a part of the key. GORM assumes that an integer counts up if it is the whole key, or is named ID.
func (r *resource) keySettings(f *field) []string {
	assumed := len(r.key) == 1 || f.goName == "ID"
	switch {
	case f.kind == integerKind && assumed && f.Default == "":
		return []string{"primaryKey", "autoIncrement:false"}
	case !assumed && f.countsUp():
		return []string{"primaryKey", "autoIncrement"}
	}
	return []string{"primaryKey"}
}

// countsUp reports whether a sequence fills a field.
func (f *field) countsUp() bool {
	return f.kind == integerKind && (f.Default == "identity" || strings.HasPrefix(f.Default, "nextval("))
}

// typeSetting names the column's type where the Go type does not tell it.
func typeSetting(f *field) string {
	name := f.Base
	if f.IsArray {
		name = strings.TrimPrefix(name, "_") + "[]"
	}
	switch {
	case !canBeNamed(name), f.Base == "time": // To GORM, type:time means a time.Time.
		return ""
	case f.kind == scalarKind && notFiniteSQL(f.column) != "": // Rundesk would treat type:date as a time.Time.
		return ""
	case f.kind == dateKind, f.kind == uuidKind, f.kind == scalarKind, f.kind == opaqueKind:
		return name
	}
	return ""
}

// writeSettings keep an action that is added later from writing what it should not.
func (r *resource) writeSettings(f *field) []string {
	switch {
	case r.table.isView():
		return nil
	case f.Generated && !r.inKey(f):
		return []string{"->"}
	// GORM would write seconds since 1970, and the column may count something else.
	case f.kind == integerKind && f.goName == "CreatedAt":
		return []string{"autoCreateTime:false"}
	case f.kind == integerKind && f.goName == "UpdatedAt":
		return []string{"autoUpdateTime:false"}
	// With a default, GORM never inserts a zero. These kinds have a zero that someone may mean.
	case f.kind == boolKind, f.kind == integerKind, f.kind == numberKind, f.kind == textKind && !r.inKey(f):
		return nil
	case f.Default != "":
		return []string{"default:(-)"}
	}
	return nil
}
