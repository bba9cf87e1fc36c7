package labels

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
)

const interactionsPath = "github.com/rundesk/rundesk/interactions"

// formatAt has the index of the format among the arguments of each function that takes one.
var formatAt = map[string]int{"Failf": 0, "Flash": 0, "Invalid": 1, "Say": 1, "Plural": 2}

// AddSource takes the words that an application gives only as it runs, from the Go files under a folder: formats, and the
// labels of figures, tables and charts. It finds those that are written out where they are used.
func (l List) AddSource(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && path != folder && (name == "vendor" || name == "testdata" || strings.HasPrefix(name, ".")) {
			return filepath.SkipDir
		}
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			l.addFile(file)
		}
		return err
	})
}

func (l List) addFile(file *ast.File) {
	imported := ""
	for _, spec := range file.Imports {
		if textOf(spec.Path) == interactionsPath {
			imported = cmp.Or(spec.Name, ast.NewIdent("interactions")).Name
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			l.addCall(nameIn(imported, node.Fun), node.Args)
		case *ast.CompositeLit:
			l.addLiteral(nameIn(imported, node.Type), node)
		}
		return true
	})
}

func (l List) addCall(function string, args []ast.Expr) {
	at, takesFormat := formatAt[function]
	if !takesFormat || at >= len(args) {
		return
	}
	if format := textOf(args[at]); format != "" && format != "%s" {
		l.Phrases[format] = l.Phrases[format] || function == "Plural"
	}
}

func (l List) addLiteral(typeName string, literal *ast.CompositeLit) {
	switch typeName {
	case "Column":
		l.addColumn(literal)
	case "Figure", "Table", "Chart", "List":
		l.Add(textOf(fieldOf(literal, "Label")), textOf(fieldOf(literal, "Note")))
		if columns, is := fieldOf(literal, "Columns").(*ast.CompositeLit); is {
			for _, element := range columns.Elts {
				if column, is := element.(*ast.CompositeLit); is {
					l.addColumn(column)
				}
			}
		}
	}
}

func (l List) addColumn(column *ast.CompositeLit) {
	name := textOf(fieldOf(column, "Name"))
	if fieldOf(column, "Link") != nil {
		name = strings.TrimSuffix(name, "_id")
	}
	l.Add(cmp.Or(textOf(fieldOf(column, "Label")), forms.Humanize(name)))
}

// nameIn returns the name that an expression has in an imported package, or "".
func nameIn(imported string, expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.IndexExpr:
		return nameIn(imported, expr.X)
	case *ast.SelectorExpr:
		if qualifier, is := expr.X.(*ast.Ident); is && qualifier.Name == imported {
			return expr.Sel.Name
		}
	}
	return ""
}

// fieldOf returns what a struct's literal gives to a field, or nil.
func fieldOf(literal *ast.CompositeLit, name string) ast.Expr {
	for _, element := range literal.Elts {
		if pair, is := element.(*ast.KeyValueExpr); is {
			if key, is := pair.Key.(*ast.Ident); is && key.Name == name {
				return pair.Value
			}
		}
	}
	return nil
}

// textOf returns the value of a string that is written out, in one piece or several, or else "".
func textOf(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(expr.Value) // A number gives "".
		return text
	case *ast.BinaryExpr:
		if left, right := textOf(expr.X), textOf(expr.Y); left != "" && right != "" {
			return left + right
		}
	}
	return ""
}
