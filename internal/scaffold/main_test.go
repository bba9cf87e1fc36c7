package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func writeFile(t *testing.T, folder, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
}

// execute runs statements as they are, which GORM would not with a ? among them.
func execute(t *testing.T, url, statements string) {
	t.Helper()
	pool, err := pgtest.Open(t, url).DB()
	must(t, err)
	_, err = pool.ExecContext(t.Context(), statements)
	must(t, err)
}

// databaseWith returns the URL of a new database in which some statements have run.
func databaseWith(t *testing.T, statements string) string {
	t.Helper()
	url := pgtest.EmptyURL(t)
	execute(t, url, statements)
	return url
}

// rundesk runs the command, and returns what it printed.
func rundesk(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	root := Root("")
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// written is a program that the command wrote.
type written struct {
	t              *testing.T
	folder, report string
}

func scaffoldOf(t *testing.T, url string, flags ...string) written {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "admin")
	report, err := rundesk(t, append([]string{"scaffold", "--database-url", url, "--out", folder}, flags...)...)
	must(t, err)
	return written{t, folder, report}
}

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }

// wantPhrases fails the test unless text has each phrase, white space aside.
func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fold(text), phrase) {
			t.Errorf("%s\nis not in:\n%s", phrase, text)
		}
	}
}

func wantNone(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(fold(text), phrase) {
			t.Errorf("%s\nis in:\n%s", phrase, text)
		}
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there is no error; want %q", phrases)
	}
	wantPhrases(t, err.Error(), phrases...)
}

func (w written) has(file string, phrases ...string) {
	w.t.Helper()
	wantPhrases(w.t, readFile(w.t, w.folder, file), phrases...)
}

func (w written) lacks(file string, phrases ...string) {
	w.t.Helper()
	wantNone(w.t, readFile(w.t, w.folder, file), phrases...)
}

func (w written) reports(phrases ...string) {
	w.t.Helper()
	wantPhrases(w.t, w.report, phrases...)
}

// fileNames lists a folder, which may be missing.
func fileNames(folder, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, pattern))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}
