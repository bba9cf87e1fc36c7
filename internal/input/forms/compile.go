package forms

import (
	"cmp"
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
	HasScope   func(reflect.Type) bool // reports whether a type narrows the records of its picker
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
	group  *Group            // the one whose fields are being added, if any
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
		case isTaggedAsGroup(source):
			c.addGroup(source, path)
		default:
			c.addField(source, path)
		}
	}
}

// groupOption is not among the rules, which would keep a field from having it as its name.
const groupOption = "group"

func isTaggedAsGroup(source reflect.StructField) bool {
	_, options := splitTag(source.Tag.Get("form"))
	return hasOption(options, groupOption)
}

// addGroup adds the fields of a nested struct, each under the group's name.
func (c *compiler) addGroup(source reflect.StructField, path string) {
	name, options := splitTag(source.Tag.Get("form"))
	switch {
	case !c.isGroup(source.Type):
		c.report(path, fmt.Errorf("a group must be a struct of inputs, not %v", source.Type))
	case c.group != nil:
		c.report(path, errors.New("a group cannot be within another"))
	case len(options) > 1 || options[0].hasValue:
		c.report(path, errors.New("a group takes no other option; tag its fields"))
	default:
		name = c.takeName(name, options, source, path)
		c.group = &Group{Name: name, Label: cmp.Or(source.Tag.Get("label"), Humanize(name)), Help: source.Tag.Get("help")}
		c.addStruct(source.Type, source.Index, path+".")
		c.group = nil
	}
}

// takeName checks the name in a tag, which may be "", and returns the name on the form.
func (c *compiler) takeName(name string, options []option, source reflect.StructField, path string) string {
	c.report(path, checkName(name, source.Name, options))
	name = cmp.Or(name, snakeCase(source.Name))
	if c.group != nil {
		name = c.group.Name + "." + name
	}
	if owner, taken := c.owners[name]; taken {
		c.report(path, fmt.Errorf("the name %q is already taken by %s", name, owner))
	} else {
		c.owners[name] = path
	}
	return name
}

// addField compiles one struct field and its tags. path names it in errors.
func (c *compiler) addField(source reflect.StructField, path string) {
	name, options := splitTag(source.Tag.Get("form"))
	name = c.takeName(name, options, source, path)
	field := &Field{Name: name, Label: source.Tag.Get("label"), Help: source.Tag.Get("help"), Group: c.group, index: source.Index}
	options, errs := knownOptions(options)
	c.report(path, errs...)
	if err := c.setType(field, source.Type); err != nil {
		c.report(path, err)
		return
	}
	c.report(path, field.applyOptions(options)...)
	if field.Scoped && field.Kind != Pick {
		c.report(path, fmt.Errorf("%v narrows a picker, so the tag needs pick=", field.Type))
	}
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
	f.Scoped = c.types.HasScope != nil && c.types.HasScope(t)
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
	name := f.ShortName()
	if f.Kind == Pick {
		if stem, ok := strings.CutSuffix(name, "_id"); ok {
			return Humanize(stem)
		}
		if stem, ok := strings.CutSuffix(name, "_ids"); ok {
			return Humanize(inflection.Plural(stem))
		}
	}
	return Humanize(name)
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
