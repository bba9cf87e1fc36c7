package rundesk

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rundesk/rundesk/internal/scaffold"
)

var extendAPI = flag.Bool("extend-api", false, "add new names to api.txt")

// TestTheAPIIsAsListed holds every exported name, command and flag to api.txt. A line there is never taken out.
func TestTheAPIIsAsListed(t *testing.T) {
	stored, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(stored), func(r rune) bool { return r == '\n' || r == '\r' })
	have := append(exportedNames(t), commandLines((&Config{StaffSchedules: true}).program().Root(), "command")...)
	have = append(have, commandLines(scaffold.Root(""), "cmd/rundesk")...)
	for _, line := range listed {
		if !slices.Contains(have, line) {
			t.Errorf("this has been released, and is gone or changed: %s", line)
		}
	}
	for _, line := range have {
		if !slices.Contains(listed, line) && !*extendAPI {
			t.Errorf("this is new; to promise it, run go test . -extend-api: %s", line)
		}
	}
	if *extendAPI {
		all := slices.Compact(slices.Sorted(slices.Values(append(listed, have...))))
		if err := os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func commandLines(command *cobra.Command, path string) []string {
	line := []string{path}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) { line = append(line, path+" --"+f.Name) })
	for _, inner := range command.Commands() {
		line = append(line, commandLines(inner, path+" "+inner.Name())...)
	}
	return line
}

// servesNoProgram lists the packages that no other module can call: all but main take internal types.
var servesNoProgram = []string{"main", "jobs", "views", "web"}

func exportedNames(t *testing.T) []string {
	l := listing{t: t, files: token.NewFileSet()}
	for _, pattern := range []string{"*.go", "*/*.go", "*/*/*.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, ".") || strings.Contains(path, "internal"+string(filepath.Separator)) {
				continue
			}
			file, err := parser.ParseFile(l.files, path, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			if l.name = file.Name.Name; !slices.Contains(servesNoProgram, l.name) {
				l.addFile(file)
			}
		}
	}
	return l.lines
}

type listing struct {
	t     *testing.T
	files *token.FileSet
	name  string
	lines []string
}

func (l *listing) add(format string, parts ...any) {
	for i, part := range parts {
		if node, ok := part.(ast.Node); ok {
			var text strings.Builder
			_ = printer.Fprint(&text, l.files, node) // A builder takes every write.
			parts[i] = text.String()
		}
	}
	l.lines = append(l.lines, l.name+": "+strings.Join(strings.Fields(fmt.Sprintf(format, parts...)), " "))
}

func (l *listing) wantDoc(name *ast.Ident, docs ...*ast.CommentGroup) {
	if !slices.ContainsFunc(docs, func(doc *ast.CommentGroup) bool { return doc != nil }) {
		l.t.Errorf("%s.%s has no doc comment", l.name, name)
	}
}

func (l *listing) addFile(file *ast.File) {
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			onExportedType := d.Recv == nil || ast.IsExported(baseName(d.Recv.List[0].Type))
			if onExportedType && !takesInternalType(d) {
				l.wantDoc(d.Name, d.Doc)
				l.add("%v", &ast.FuncDecl{Recv: d.Recv, Name: d.Name, Type: d.Type})
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				l.addSpec(d, spec)
			}
		}
	}
}

// takesInternalType reports whether a function has a parameter of a type that no other module can name.
func takesInternalType(function *ast.FuncDecl) (found bool) {
	ast.Inspect(function.Type.Params, func(node ast.Node) bool {
		if qualified, ok := node.(*ast.SelectorExpr); ok {
			found = found || slices.Contains([]string{"catalog", "engine"}, baseName(qualified.X))
		}
		return !found
	})
	return found
}

func baseName(receiver ast.Expr) (name string) {
	ast.Inspect(receiver, func(node ast.Node) bool {
		if ident, ok := node.(*ast.Ident); ok && name == "" {
			name = ident.Name
		}
		return name == ""
	})
	return name
}

func (l *listing) addSpec(d *ast.GenDecl, spec ast.Spec) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		if l.wantDoc(s.Names[0], d.Doc, s.Doc); d.Tok == token.VAR {
			s.Values = nil
		}
		l.add("%v %v", d.Tok, &ast.ValueSpec{Names: s.Names, Type: s.Type, Values: s.Values})
	case *ast.TypeSpec:
		l.wantDoc(s.Name, d.Doc, s.Doc)
		shown, members := ast.TypeSpec{Name: s.Name, TypeParams: s.TypeParams, Assign: s.Assign, Type: s.Type}, &ast.FieldList{}
		switch kind := s.Type.(type) {
		case *ast.StructType:
			shown.Type, members = ast.NewIdent("struct"), kind.Fields
		case *ast.InterfaceType:
			// The count, since a method added to an interface breaks those who implement it.
			shown.Type, members = ast.NewIdent(fmt.Sprint("interface of ", len(kind.Methods.List))), kind.Methods
		}
		l.add("type %v", &shown)
		for _, member := range members.List {
			if len(member.Names) == 0 {
				l.add("type %v embeds %v", s.Name, member.Type)
			}
			for _, name := range member.Names {
				l.add("type %v has %v %v", s.Name, name, member.Type)
			}
		}
	}
}
