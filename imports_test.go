package rundesk_test

import (
	"cmp"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/rundesk/rundesk"

// mayImport is the architecture: the areas that each area may import, besides itself.
// An area is a top-level package, or a folder of internal.
var mayImport = map[string]string{
	".":            "web frontend service engine settings interactions declared store input postgres text models",
	"interactions": ". engine frontend service work declared store input postgres text models",
	"engine":       "frontend service jobs migrations work declared store input postgres text models",

	// Front ends reach runs, records and accounts through the service alone.
	"web":      "views frontend service declared input text models",
	"frontend": "static service settings declared input text models",
	"views":    "frontend text",

	"service": "work declared store input postgres text models",
	"jobs":    "work declared store input postgres text models parallel",

	"work":       "declared store input postgres text models parallel",
	"declared":   "work store input text models",
	"store":      "declared input postgres text models parallel",
	"postgres":   "store input text",
	"input":      "text parallel",
	"settings":   "declared",
	"parallel":   "text",
	"migrations": "postgres",
	"testkit":    "migrations postgres",

	// Optional services, which only an application imports.
	"s3storage": "store",
	"smtpmail":  ".",

	// The scaffold names things as pages do, and is no part of an application.
	"scaffold":    "input",
	"cmd/rundesk": "scaffold",

	// Applications see the public API alone.
	"cmd":  ". interactions models s3storage smtpmail",
	"docs": ". interactions",
}

// areaOf returns the area of a folder, given as a path from the module's root.
func areaOf(folder string) string {
	if folder == "cmd/rundesk" {
		return folder
	}
	area, _, _ := strings.Cut(strings.TrimPrefix(folder, "internal/"), "/")
	return cmp.Or(area, ".")
}

// sources calls visit with the folder and the imports of each Go file that is not a test.
func sources(t *testing.T, visit func(path, folder string, imports []string)) {
	t.Helper()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		var imports []string
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, imported)
		}
		visit(path, filepath.ToSlash(filepath.Dir(path)), imports)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsFollowTheArchitecture(t *testing.T) {
	checked := 0
	sources(t, func(path, folder string, imports []string) {
		for _, imported := range imports {
			inside, ours := strings.CutPrefix(imported, module)
			if !ours {
				continue
			}
			checked++
			from, to := areaOf(folder), areaOf(strings.TrimPrefix(inside, "/"))
			if from != to && !slices.Contains(strings.Fields(mayImport[from]), to) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	})
	if checked == 0 {
		t.Fatal("no import of this module was found")
	}
}

// A front end that holds no handle on the database cannot read past the service.
func TestFrontEndsCannotQuery(t *testing.T) {
	sources(t, func(path, folder string, imports []string) {
		if !slices.Contains([]string{"web", "views", "frontend"}, areaOf(folder)) {
			return
		}
		for _, imported := range imports {
			if strings.Contains(imported, "gorm") || strings.Contains(imported, "sql") || strings.Contains(imported, "pgx") {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	})
}

func TestOnlyTheCommandLineReadsTheEnvironment(t *testing.T) {
	// Applications and test helpers have settings of their own.
	readers := []string{"internal/frontend/cli", "cmd/rundesk", "cmd/shop", "docs/embedding", "internal/testkit/pgtest", "internal/testkit/browsertest"}
	sources(t, func(path, folder string, _ []string) {
		source := readFile(t, path)
		if !slices.Contains(readers, folder) && (strings.Contains(source, "os.Getenv(") || strings.Contains(source, "os.LookupEnv(")) {
			t.Errorf("%s reads the environment", path)
		}
	})
}

func TestAnApplicationLinksNoServiceThatItDoesNotImport(t *testing.T) {
	for packages, want := range map[string]bool{". ./interactions/... ./models ./docs/tutorial": false, "./cmd/shop": true} {
		linked, err := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, library := range []string{"minio/minio-go", "wneessen/go-mail"} {
			if got := strings.Contains(string(linked), library); got != want {
				t.Errorf("whether %s links %s: got %t", packages, library, got)
			}
		}
	}
}

func TestGoModHasNoReplace(t *testing.T) {
	if regexp.MustCompile(`(?m)^replace`).MatchString(readFile(t, "go.mod")) {
		t.Error("go install refuses a module that has a replace")
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
