package kinds_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

const moduleRoot = "../../.."

// mayNameKinds are the files that may use a kind's constant in any way.
var mayNameKinds = []string{"internal/declared/kinds/kinds.go", "jobs/executors.go"}

// mayMakeKinds are the folders that may give work its kind, and still not compare one.
var mayMakeKinds = []string{"interactions", "internal/declared/compile"}

func TestReleasedMethodsAgreeWithTheTable(t *testing.T) {
	for _, kind := range kinds.All() {
		if got, want := kind.Batched(), kinds.Of(kind).Batched; got != want {
			t.Errorf("%s: Batched() = %t, and the table says %t", kind, got, want)
		}
		for _, policy := range []models.FailurePolicy{models.Halt, models.Continue, models.Transactional} {
			run := &models.Run{Request: models.Request{Kind: kind, OnFailure: policy}}
			if got, want := run.Stoppable(), kinds.CanPause(run); got != want {
				t.Errorf("%s, %s: Stoppable() = %t, and the table says %t", kind, policy, got, want)
			}
		}
	}
}

func TestAnUnknownKindCanDoNothing(t *testing.T) {
	run := &models.Run{Request: models.Request{Kind: "from_a_later_release", OnFailure: models.Continue}}
	if traits := kinds.Of(run.Kind); traits != (kinds.Traits{}) {
		t.Errorf("it has traits: %+v", traits)
	}
	if kinds.CanPause(run) || kinds.CanRestart(run) {
		t.Error("it can be paused or restarted")
	}
}

// declaredKinds returns the constants of type Kind in package models, by name.
func declaredKinds(t *testing.T) map[string]models.Kind {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), moduleRoot+"/models/work.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]models.Kind{}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		if typeName, ok := spec.Type.(*ast.Ident); ok && typeName.Name == "Kind" {
			value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			declared[spec.Names[0].Name] = models.Kind(value)
		}
	}
	return declared
}

func TestEveryKindHasARow(t *testing.T) {
	declared := declaredKinds(t)
	for name, kind := range declared {
		if !kinds.Of(kind).Known {
			t.Errorf("models.%s is not in the table", name)
		}
	}
	for _, kind := range kinds.All() {
		if !slices.Contains(slices.Collect(maps.Values(declared)), kind.Plain()) {
			t.Errorf("the table has %s, which is no variant of a kind that models declares", kind)
		}
	}
}

func TestCodeAsksForTraitsAndDoesNotCompareKinds(t *testing.T) {
	declared := declaredKinds(t)
	err := filepath.WalkDir(moduleRoot, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(path), moduleRoot+"/")
		if slices.Contains(mayNameKinds, name) {
			return nil
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			return err
		}
		mayMake := slices.Contains(mayMakeKinds, filepath.ToSlash(filepath.Dir(name)))
		ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
			if !isKind(node, declared) || mayMake && givesKind(parents[len(parents)-1]) {
				return true
			}
			t.Errorf("%s:%d names a kind of work: ask kinds.Of for a trait", name, positions.Position(node.Pos()).Line)
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// isKind reports whether a node is one of the constants, such as models.Inline.
func isKind(node ast.Node, declared map[string]models.Kind) bool {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	pkg, ok := selector.X.(*ast.Ident)
	return ok && pkg.Name == "models" && declared[selector.Sel.Name] != ""
}

// givesKind reports whether the parent of a kind's constant assigns it, or passes it to newWork.
func givesKind(parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return true
	case *ast.CallExpr:
		function, ok := parent.Fun.(*ast.Ident)
		return ok && function.Name == "newWork"
	}
	return false
}
