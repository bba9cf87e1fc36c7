package locale_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// slot is where a function takes a phrase.
type slot struct {
	index int
	// counted is set where the phrase is the plural of the one before it.
	counted bool
	// optional is set where the words may be the application's, and so need be no constant.
	optional bool
}

// slots lists the functions that take phrases, as "package.Name", or ".Name" for a method.
// Functions that pass a parameter on to one of these are found, and need no line.
var slots = map[string]slot{
	"message.New": {index: 0}, ".Say": {index: 0},
	"message.Plural": {index: 2, counted: true}, ".Plural": {index: 2, counted: true},
	"message.Agree": {index: 2, counted: true, optional: true}, ".Count": {index: 2, counted: true, optional: true},
	"message.Label": {index: 0, optional: true}, ".Label": {index: 0, optional: true},
	"message.Phrase": {index: 0, optional: true}, ".Time": {index: 1, optional: true},
}

// notForStaff are the folders whose words no page shows.
var notForStaff = regexp.MustCompile(`^(\.[a-z]|cmd|docs|internal/(testkit|scaffold|release|frontend/(script|cli|httpapi|mcp)))`)

// use is one place where the source has a phrase.
type use struct {
	at string
	// one is the singular of a phrase that agrees with a number.
	one string
}

// source is the library's code, read for its phrases.
type source struct {
	files     *token.FileSet
	packages  map[*ast.File]string
	constants map[string]ast.Expr
	slots     map[string]slot

	phrases map[string]use
	// built lists the places where a phrase is no constant, so that nobody can translate it.
	built map[string]bool
}

func readSource(t *testing.T) *source {
	t.Helper()
	const root = "../../.."
	s := &source{files: token.NewFileSet(), packages: map[*ast.File]string{}, constants: map[string]ast.Expr{}, slots: maps.Clone(slots)}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), root+"/")
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || notForStaff.MatchString(name) {
			return err
		}
		file, err := parser.ParseFile(s.files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			s.add(file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for known := 0; known < len(s.slots); {
		known = len(s.slots)
		s.scan()
	}
	return s
}

func (s *source) add(file *ast.File) {
	s.packages[file] = file.Name.Name
	for _, declaration := range file.Decls {
		group, is := declaration.(*ast.GenDecl)
		if !is || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			constants := spec.(*ast.ValueSpec)
			for i, value := range constants.Values {
				s.constants[file.Name.Name+"."+constants.Names[i].Name] = value
			}
		}
	}
}

func (s *source) scan() {
	s.phrases, s.built = map[string]use{}, map[string]bool{}
	for file, pkg := range s.packages {
		for _, declaration := range file.Decls {
			ast.Inspect(declaration, func(node ast.Node) bool {
				if call, is := node.(*ast.CallExpr); is {
					s.scanCall(pkg, declaration, call)
				}
				return true
			})
		}
	}
}

func (s *source) scanCall(pkg string, within ast.Decl, call *ast.CallExpr) {
	taken, takesPhrase := s.slotOf(pkg, call.Fun)
	if !takesPhrase || taken.index >= len(call.Args) {
		return
	}
	arg := call.Args[taken.index]
	if function, is := within.(*ast.FuncDecl); is && parameterIndex(function, arg) >= 0 {
		if _, listed := slots[keyOf(pkg, function)]; listed {
			return
		}
		taken.index = parameterIndex(function, arg)
		if earlier, known := s.slots[keyOf(pkg, function)]; known && earlier.index != taken.index && !taken.optional {
			s.built[s.files.Position(call.Pos()).String()+", the second phrase that its function takes"] = true
			return
		}
		// A noun that is counted may be passed on as a label too.
		if !s.slots[keyOf(pkg, function)].counted {
			s.slots[keyOf(pkg, function)] = taken
		}
		return
	}
	at := strings.TrimPrefix(s.files.Position(call.Pos()).String(), "../../../")
	phrases := s.values(pkg, within, arg)
	// Package message is the one that makes formats of labels.
	if len(phrases) == 0 && !taken.optional && pkg != "message" {
		s.built[at] = true
	}
	for _, phrase := range phrases {
		found := s.phrases[phrase]
		if found.at == "" || at < found.at {
			found.at = at
		}
		if taken.counted {
			found.one = strings.Join(s.values(pkg, within, call.Args[taken.index-1]), "")
		}
		s.phrases[phrase] = found
	}
}

// keyOf names a function in slots. A method that is not exported is known only in its own package.
func keyOf(pkg string, function *ast.FuncDecl) string {
	switch {
	case function.Recv == nil:
		return pkg + "." + function.Name.Name
	case function.Name.IsExported():
		return "." + function.Name.Name
	}
	return pkg + ".." + function.Name.Name
}

func (s *source) slotOf(pkg string, called ast.Expr) (slot, bool) {
	var keys []string
	switch called := called.(type) {
	case *ast.Ident:
		keys = []string{pkg + "." + called.Name}
	case *ast.SelectorExpr:
		if qualifier, is := called.X.(*ast.Ident); is {
			// Package words writes English alone.
			if qualifier.Name == "words" {
				return slot{}, false
			}
			keys = []string{qualifier.Name + "." + called.Sel.Name}
		}
		keys = append(keys, pkg+".."+called.Sel.Name, "."+called.Sel.Name)
	}
	for _, key := range keys {
		if found, is := s.slots[key]; is {
			return found, true
		}
	}
	return slot{}, false
}

// parameterIndex is -1 unless arg is one of the function's parameters.
func parameterIndex(function *ast.FuncDecl, arg ast.Expr) int {
	var names []*ast.Ident
	for _, field := range function.Type.Params.List {
		names = append(names, field.Names...)
	}
	named, is := arg.(*ast.Ident)
	return slices.IndexFunc(names, func(name *ast.Ident) bool { return is && name.Name == named.Name })
}

// values returns the strings that an expression can be, or none if it can be anything but a constant.
func (s *source) values(pkg string, within ast.Decl, expr ast.Expr) []string {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(expr.Value); err == nil {
			return []string{text}
		}
	case *ast.BinaryExpr:
		left, right := s.values(pkg, nil, expr.X), s.values(pkg, nil, expr.Y)
		if len(left) == 1 && len(right) == 1 {
			return []string{left[0] + right[0]}
		}
	case *ast.Ident:
		assigned := assignments(within, expr.Name)
		if constant := s.constants[pkg+"."+expr.Name]; len(assigned) == 0 && constant != nil {
			assigned = []ast.Expr{constant}
		}
		var all []string
		for _, value := range assigned {
			some := s.values(pkg, nil, value)
			if len(some) == 0 {
				return nil
			}
			all = append(all, some...)
		}
		return all
	}
	return nil
}

// assignments returns what a declaration gives to a local name, with nil for anything but a plain assignment.
func assignments(within ast.Decl, name string) (values []ast.Expr) {
	if within == nil {
		return nil
	}
	ast.Inspect(within, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, value := range node.Values {
				if node.Names[i].Name == name {
					values = append(values, value)
				}
			}
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				if named, is := target.(*ast.Ident); !is || named.Name != name {
					continue
				}
				if len(node.Lhs) != len(node.Rhs) || node.Tok == token.ADD_ASSIGN {
					values = append(values, nil)
				} else {
					values = append(values, node.Rhs[i])
				}
			}
		}
		return true
	})
	return values
}
