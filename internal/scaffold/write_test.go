package scaffold

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestNothingIsWrittenIfAFileIsInTheWay(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"main.go", "go.sum", "other.go"} {
		folder := t.TempDir()
		writeFile(t, folder, name, "mine")
		err := writeFiles(folder, files{"a.go": nil, "go.sum": nil, "main.go": nil})
		wantError(t, err, "already has "+name+", so nothing was written")
		if left := fileNames(folder, "*"); !slices.Equal(left, []string{name}) || readFile(t, folder, name) != "mine" {
			t.Errorf("with %s in the way, the folder has %q", name, left)
		}
	}
}

func TestOtherFilesMayShareTheFolder(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	writeFile(t, folder, "README.md", "mine")
	must(t, writeFiles(folder, files{"main.go": []byte("new")}))
	wantPhrases(t, readFile(t, folder, "README.md")+" "+readFile(t, folder, "main.go"), "mine new")
}

func TestAFailedWriteTakesBackTheFilesBeforeIt(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	err := writeFiles(folder, files{"a.go": nil, filepath.Join("missing", "b.go"): nil})
	wantError(t, err, "nothing was written", "b.go")
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the folder has %v: %v", left, err)
	}
}
