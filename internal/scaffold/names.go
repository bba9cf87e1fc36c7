package scaffold

import (
	"go/build"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// names are all that a resource is called.
type names struct {
	// name is its path, as in film-actor.
	name string
	// label heads its pages, as in Film actors.
	label    string
	model    string
	variable string
	file     string
}

// maxNameLength leaves room for a number within the 63 characters of a resource's name.
const maxNameLength = 58

var (
	// reservedResources are Rundesk's own pages.
	reservedResources = []string{"actions", "approvals", "audit", "runs"}
	// reservedIdentifiers are what the program imports or declares besides its resources.
	reservedIdentifiers = []string{"config", "decimal", "init", "ix", "main", "orEmpty", "rundesk", "time", "uuid"}
	// reservedFiles are the program's own, and those that Windows does not allow.
	reservedFiles = []string{"main", "aux", "con", "nul", "prn"}
)

// namespace holds the names that are taken.
type namespace map[string]bool

func newNamespace(reserved ...string) namespace {
	n := namespace{}
	for _, name := range reserved {
		n[name] = true
	}
	return n
}

// take returns the first of the names that is free, or else the last with a number after a separator.
func (n namespace) take(separator string, wanted ...string) string {
	for _, name := range wanted {
		if !n[name] {
			n[name] = true
			return name
		}
	}
	for number := 2; ; number++ {
		name := wanted[len(wanted)-1] + separator + strconv.Itoa(number)
		if !n[name] {
			n[name] = true
			return name
		}
	}
}

// nameResources gives every resource names that no other has, and that Go and Rundesk take.
func nameResources(resources []*resource, found *report) {
	schemasOf := map[string]namespace{}
	for _, r := range resources {
		name := pathName(r.table.Name)
		if schemasOf[name] == nil {
			schemasOf[name] = namespace{}
		}
		schemasOf[name][r.table.Schema] = true
	}
	paths, identifiers, files := newNamespace(), newNamespace(reservedIdentifiers...), newNamespace(reservedFiles...)
	// A table that is already named as a resource would be, such as users, goes before "Users".
	for _, exact := range []bool{true, false} {
		for _, r := range resources {
			t := r.table
			plain := pathName(t.Name)
			if exact != (strings.ReplaceAll(plain, "-", "_") == t.Name) {
				continue
			}
			inSeveralSchemas := len(schemasOf[plain]) > 1 && t.Schema != "public"
			full := t.Name
			if inSeveralSchemas || slices.Contains(reservedResources, plain) {
				full = t.Schema + " " + t.Name
			}
			r.name = paths.take("-", pathName(full))
			if r.name != plain && !inSeveralSchemas {
				found.add(toCheck, t.String(), "it is at /admin/"+r.name+", since the name "+plain+" is taken")
			}
			// A view's name is seldom a noun, and the plural of user may be another table's.
			inPlural := strings.Join(plural(strings.Split(plain, "-")), "-")
			r.label = labelOf(full, !t.isView() && (inPlural == plain || schemasOf[inPlural] == nil))
			r.nameInGo(identifiers, files)
		}
	}
}

// pathName makes a name that Rundesk takes for a resource.
func pathName(name string) string {
	words := asciiWords(name)
	if len(words) == 0 || words[0][0] <= '9' {
		words = slices.Insert(words, 0, "table")
	}
	joined := strings.Join(words, "-")
	return strings.TrimRight(joined[:min(len(joined), maxNameLength)], "-")
}

// labelOf makes a heading of a table's name.
func labelOf(name string, inPlural bool) string {
	words := lowerWords(name)
	if len(words) == 0 {
		return name
	}
	if inPlural && isASCII(name) {
		words = plural(words)
	}
	return forms.Humanize(strings.Join(words, " "))
}

// nameInGo names the model, the variable and the file after the resource.
func (r *resource) nameInGo(identifiers, files namespace) {
	words := strings.Split(r.name, "-")
	one, many := singular(words), plural(words)
	if r.table.isView() {
		one, many = words, words
	}
	r.model = identifiers.take("", exportedName(one), exportedName(words), exportedName(one)+"Row")

	variable := many[0] + camelCase(many[1:])
	if token.IsKeyword(variable) || types.Universe.Lookup(variable) != nil {
		variable += "Resource"
	}
	r.variable = identifiers.take("", variable, variable+"Resource")

	file := strings.Join(words, "_")
	if !isAlwaysBuilt(file + ".go") {
		file += "_resource"
	}
	r.file = files.take("_", file, file+"_resource") + ".go"
}

// isAlwaysBuilt reports whether a file's name has no suffix, such as _test or _linux, that means something to Go.
func isAlwaysBuilt(file string) bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package main")), nil
	}}
	matches, err := nowhere.MatchFile(".", file)
	return err == nil && matches && !strings.HasSuffix(file, "_test.go")
}

// nameFields gives each field of a model its Go name.
func nameFields(fields []*field) {
	taken := newNamespace()
	for _, f := range fields {
		name := exportedName(lowerWords(f.Name))
		if name == "TableName" { // The model has a method of that name.
			name += "Value"
		}
		f.goName = taken.take("", name)
	}
}
