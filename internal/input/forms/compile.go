package forms

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

// Types tells Compile about types that the public package defines.
type Types struct {
	File       reflect.Type            // the type of an uploaded file
	HasChoices func(reflect.Type) bool // reports whether a type lists its own choices at run time
}

// Compile makes the form of an input struct. If the struct has mistakes it
// returns no form and all of them, each naming its Go field.
func Compile(input reflect.Type, types Types) (*Form, []error) {
	if input == nil || input.Kind() != reflect.Struct {
		return nil, []error{fmt.Errorf("the input must be a struct, not %v", input)}
	}
	c := compiler{
		types:  types,
		form:   &Form{input: input, byName: map[string]*Field{}},
		owners: map[string]string{},
	}
	c.addStruct(input, nil, "")
	if len(c.errs) > 0 {
		return nil, c.errs
	}
	return c.form, nil
}

// compiler builds a Form from a struct, and collects every mistake that it finds.
type compiler struct {
	types  Types
	form   *Form
	owners map[string]string // form name to the Go field that took it
	errs   []error
}

// addStruct adds the fields of t, and those of the structs that it embeds. parent and prefix
// are the index and the Go path of t within the input.
func (c *compiler) addStruct(t reflect.Type, parent []int, prefix string) {
	for i := range t.NumField() {
		source := t.Field(i)
		source.Index = append(slices.Clone(parent), i)
		path := prefix + source.Name
		switch {
		case source.Name == "_" || source.Tag.Get("form") == "-":
		case source.Anonymous && c.isGroup(source.Type):
			if _, tagged := source.Tag.Lookup("form"); tagged {
				c.report(path, errors.New("an embedded struct takes no form tag; tag its fields"))
			}
			c.addStruct(source.Type, source.Index, path+".")
		case source.Anonymous && source.Type.Kind() == reflect.Pointer && c.isGroup(source.Type.Elem()):
			c.report(path, errors.New("embed the struct itself, not a pointer to it"))
		case !source.IsExported():
			c.report(path, errors.New(`an unexported field cannot be stored; export it, or tag it form:"-"`))
		default:
			c.addField(source, path)
		}
	}
}

// addField compiles one struct field and its tags. path names it in errors.
func (c *compiler) addField(source reflect.StructField, path string) {
	name, options := splitTag(source.Tag.Get("form"))
	c.report(path, checkName(name, source.Name, options))
	if name == "" {
		name = snakeCase(source.Name)
	}
	if owner, taken := c.owners[name]; taken {
		c.report(path, fmt.Errorf("the name %q is already taken by %s", name, owner))
	} else {
		c.owners[name] = path
	}

	field := &Field{Name: name, Label: source.Tag.Get("label"), Help: source.Tag.Get("help"), index: source.Index}
	options, errs := knownOptions(options)
	c.report(path, errs...)
	if err := c.setType(field, source.Type); err != nil {
		c.report(path, err)
		return
	}
	c.report(path, field.applyOptions(options)...)
	c.report(path, field.setDefault(source.Tag.Get("default")))
	c.report(path, field.setAliases(source.Tag.Get("aliases")))
	if field.Label == "" {
		field.Label = field.labelFromName()
	}
	c.form.Fields = append(c.form.Fields, field)
	c.form.byName[name] = field
}

// report records those of errs that are not nil against a Go field.
func (c *compiler) report(path string, errs ...error) {
	for _, err := range errs {
		if err != nil {
			c.errs = append(c.errs, fmt.Errorf("field %s: %w", path, err))
		}
	}
}

// isGroup reports whether t is a struct of fields, as opposed to one value.
func (c *compiler) isGroup(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !c.isOpaque(t)
}

// isOpaque reports whether t is one value even if it is a struct or a slice.
func (c *compiler) isOpaque(t reflect.Type) bool {
	return t == c.types.File || marshals(t) || unmarshals(t)
}

// setType sets all that follows from the field's Go type: its kind, its codec and its default limits.
func (c *compiler) setType(f *Field, declared reflect.Type) error {
	t := declared
	f.MaxItems = 1
	if t.Kind() == reflect.Slice && !c.isOpaque(t) {
		f.List, f.MaxItems = true, DefaultListItems
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer && t != c.types.File {
		f.Nullable = !f.List
		t = t.Elem()
	}
	f.Type, f.MaxLength = t, DefaultTextLength

	if t == c.types.File {
		f.Kind, f.MaxSize = File, DefaultFileSize
		f.MaxItems = min(f.MaxItems, DefaultFileItems)
		return nil
	}
	if f.List && t == reflect.TypeFor[byte]() {
		return fmt.Errorf("type %v cannot be stored: use a string or a file for bytes, and []int for numbers", declared)
	}
	var err error
	f.codec, f.Kind, err = codecFor(t)
	if err != nil {
		return fmt.Errorf("type %v cannot be stored: %w", declared, err)
	}
	if c.types.HasChoices != nil && c.types.HasChoices(t) {
		f.Kind, f.Dynamic = Select, true
	}
	return nil
}

var namePattern = regexp.MustCompile(`^\pL[\pL\pN_-]*$`)

// checkName checks the name that a tag gives to a field, which may be "".
func checkName(name, goName string, options []option) error {
	// form:"secret" would otherwise name the field and leave its value on show.
	rule, isOption := rules[name]
	mistaken := isOption && !rule.takesValue && name != snakeCase(goName) && !hasOption(options, name)
	switch {
	case name == "":
		return nil
	case mistaken || strings.Contains(name, "="):
		return fmt.Errorf(`the tag begins with the name; for the option, write form:",%s"`, name)
	case strings.HasPrefix(name, "_"):
		return fmt.Errorf(`the name %q begins with "_", which is reserved`, name)
	case !namePattern.MatchString(name):
		return fmt.Errorf(`the name %q must be a letter followed by letters, digits, "_" or "-"`, name)
	}
	return nil
}

// labelFromName makes the label of a field that has no label tag. A picked customer_id is "Customer".
func (f *Field) labelFromName() string {
	if f.Kind == Pick {
		if stem, ok := strings.CutSuffix(f.Name, "_id"); ok {
			return Humanize(stem)
		}
		if stem, ok := strings.CutSuffix(f.Name, "_ids"); ok {
			return Humanize(inflection.Plural(stem))
		}
	}
	return Humanize(f.Name)
}

// setAliases applies the aliases tag, whose names are separated by "|".
func (f *Field) setAliases(tag string) error {
	if tag == "" {
		return nil
	}
	for alias := range strings.SplitSeq(tag, "|") {
		alias = trim(alias)
		if alias == "" {
			return errors.New("an alias is empty")
		}
		f.Aliases = append(f.Aliases, alias)
	}
	return nil
}
