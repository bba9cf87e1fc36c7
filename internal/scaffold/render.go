package scaffold

import (
	"fmt"
	"go/format"
	"slices"
	"strings"
	"unicode"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// files holds the content of each file, by name.
type files map[string][]byte

// code is Go source being written. Text from the database enters it only by %q, by oneLine, or as a name made of its
// letters and digits.
type code struct{ strings.Builder }

func (c *code) line(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// maxComment is the most characters that are kept of a comment in the database.
const maxComment = 160

// oneLine makes text safe for a line comment or a terminal.
func oneLine(text string) string {
	printable := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
	return strings.Join(strings.Fields(printable), " ")
}

func shortComment(text string) string {
	letters := []rune(oneLine(text))
	if len(letters) > maxComment {
		return string(letters[:maxComment]) + "…"
	}
	return string(letters)
}

// render returns the program's Go files.
func render(databaseName string, resources []*resource) (files, error) {
	sources := map[string]string{"main.go": mainSource(databaseName, resources)}
	for _, r := range resources {
		sources[r.file] = r.source()
	}
	program := files{}
	for name, source := range sources {
		formatted, err := format.Source([]byte(source))
		if err != nil {
			return nil, fmt.Errorf("the code for %s is not valid Go, which is a fault in Rundesk: %w", name, err)
		}
		program[name] = formatted
	}
	return program, nil
}

const mainTemplate = `// This program is a back office for the database %[1]q, which it finds by DATABASE_URL.
// Each of its other files has a model and the resource that shows it.
package main

import (
	"%[2]s"
	ix "%[2]s/interactions"
)

func main() { rundesk.Main(config) }

var config = rundesk.Config{
	Name: %[3]q,
	Portals: []ix.Portal{{
		Name: "admin", Path: "/admin", Allow: ix.Admins,
		// In the order of the navigation.
		Resources: []ix.Registration{
			%[4]s,
			ix.Runs(),
		},
	}},
}
`

const orEmptySource = `
// orEmpty reads a column that may be NULL.
func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
`

func mainSource(databaseName string, resources []*resource) string {
	var variables []string
	for _, r := range resources {
		variables = append(variables, r.variable)
	}
	source := fmt.Sprintf(mainTemplate, databaseName, libraryPath, forms.Humanize(oneLine(databaseName)), strings.Join(variables, ",\n"))
	if slices.ContainsFunc(resources, func(r *resource) bool { return strings.Contains(r.titleSource(), "orEmpty(") }) {
		source += orEmptySource
	}
	return source
}
