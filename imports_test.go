package rundesk_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/rundesk/rundesk"

// mayImport is the architecture: what each package may import of the others.
// A submission flows one way, web -> dispatch -> runstore <- jobs.
var mayImport = map[string]string{
	".":                            "interactions models web accounts api blobs catalog database dispatch engine fault forms localpg runstore sheets words tables",
	"interactions":                 "models catalog crud database fault forms sheets words",
	"interactions/interactiontest": ". interactions models catalog database dispatch engine fault forms runstore",
	"web":                          "models views assets tables ui accounts api blobs catalog database dispatch fault forms preview records rowplan runstore sheets words",
	"views":                        "assets ui",
	"jobs":                         "models blobs catalog constraint database edit fault forms inline payload records rowplan runstore tables",
	"models":                       "",
	"migrations":                   "database",
	"static":                       "",

	"internal/engine":     "jobs migrations models accounts assets blobs catalog check database dispatch fault localpg payload runstore",
	"internal/dispatch":   "models blobs catalog database fault forms inline payload preview records rowplan runstore sheets words tables",
	"internal/api":        "models catalog dispatch fault forms preview records runstore words",
	"internal/preview":    "models blobs catalog constraint database edit fault forms inline payload records runstore tables",
	"internal/edit":       "models catalog constraint database fault forms records tables",
	"internal/check":      "models catalog edit records",
	"internal/constraint": "database fault forms records",
	"internal/inline":     "models blobs catalog constraint database fault payload runstore",
	"internal/runstore":   "models database fault records words tables",
	"internal/payload":    "models blobs catalog fault forms rowplan",
	"internal/accounts":   "models catalog database fault records tables",
	"internal/catalog":    "models fault forms records rowplan sheets words",
	"internal/crud":       "catalog constraint database fault forms records",
	"internal/assets":     "static",
	"internal/ui":         "",
	"internal/tables":     "",
	"internal/records":    "database fault",
	"internal/database":   "fault",
	"internal/blobs":      "forms",
	"internal/forms":      "",
	"internal/rowplan":    "forms sheets",
	"internal/sheets":     "words",
	"internal/localpg":    "",
	"internal/fault":      "",
	"internal/words":      "",

	"internal/pgtest":      "migrations localpg",
	"internal/webtest":     "await",
	"internal/chaos/child": "await",
	"internal/browsertest": "await",
	"internal/await":       "",

	// Applications see the public API alone.
	"cmd/shop":       ". interactions models",
	"docs/tutorial":  ". interactions",
	"docs/embedding": ". interactions",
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
			name := strings.TrimPrefix(strings.TrimPrefix(inside, "/"), "internal/")
			if name == "" {
				name = "."
			}
			if !slices.Contains(strings.Fields(mayImport[folder]), name) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	})
	if checked == 0 {
		t.Fatal("no import of this module was found")
	}
}

func TestViewsCannotQuery(t *testing.T) {
	sources(t, func(path, folder string, imports []string) {
		for _, imported := range imports {
			if (folder == "views" || folder == "internal/ui") && (strings.Contains(imported, "gorm") || strings.Contains(imported, "sql") || strings.Contains(imported, "pgx")) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	})
}

func TestOnlyTheRootPackageReadsTheEnvironment(t *testing.T) {
	// Applications and test helpers have settings of their own.
	readers := []string{".", "cmd/shop", "docs/embedding", "internal/pgtest", "internal/browsertest"}
	sources(t, func(path, folder string, _ []string) {
		source := readFile(t, path)
		if !slices.Contains(readers, folder) && (strings.Contains(source, "os.Getenv(") || strings.Contains(source, "os.LookupEnv(")) {
			t.Errorf("%s reads the environment", path)
		}
	})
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
