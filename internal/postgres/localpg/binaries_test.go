//go:build unix

package localpg

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// fakeInstall makes a folder of programs that can only tell their version.
func fakeInstall(t *testing.T, parent, version string) string {
	t.Helper()
	dir := filepath.Join(parent, version)
	must(t, os.Mkdir(dir, 0o755))
	for _, name := range []string{"postgres", "initdb"} {
		script := fmt.Sprintf("#!/bin/sh\necho '%s (PostgreSQL) %s (Debian)'\n", name, version)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
	}
	dir, err := filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

func TestFindBinaries(t *testing.T) {
	folders, links, empty := t.TempDir(), t.TempDir(), t.TempDir()
	v9, v14, v16 := fakeInstall(t, folders, "9.6.24"), fakeInstall(t, folders, "14.2"), fakeInstall(t, folders, "16beta1")
	linked := fakeInstall(t, t.TempDir(), "15.1")
	must(t, os.Symlink(filepath.Join(linked, "postgres"), filepath.Join(links, "postgres")))
	s := binarySources{
		folderPatterns: []string{filepath.Join(folders, "*")},
		downloads:      embeddedpostgres.DownloadProvider{CacheDir: t.TempDir(), Offline: true},
	}

	for name, test := range map[string]struct{ setting, path, major, wantDir, wantError string }{
		"the setting comes first":        {setting: v14, path: links, wantDir: v14},
		"then PATH, through links":       {path: links, wantDir: linked},
		"then the newest installed":      {path: empty, wantDir: v16},
		"existing data picks a version":  {path: links, major: "14", wantDir: v14},
		"a version with two parts":       {path: links, major: "9.6", wantDir: v9},
		"a setting with no PostgreSQL":   {setting: empty, path: links, wantError: "RUNDESK_POSTGRES_BIN must name"},
		"a setting of the wrong version": {setting: v14, major: "16", wantError: "point it at version 16"},
		"a version that is nowhere":      {path: links, major: "13", wantError: "no download of version 13"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", test.path)
			found, err := s.find(t.Context(), Options{BinDir: test.setting}, test.major)
			if test.wantError != "" {
				wantError(t, err, test.wantError)
			} else if err != nil || found.dir != test.wantDir {
				t.Errorf("found %q, %v; want %q", found.dir, err, test.wantDir)
			}
		})
	}
}

func TestFailedDownloadGivesTheInstallCommand(t *testing.T) {
	path := t.TempDir()
	must(t, os.WriteFile(filepath.Join(path, "apt-get"), nil, 0o755))
	t.Setenv("PATH", path)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "not the pinned archive")
	}))
	defer mirror.Close()
	s := binarySources{downloads: embeddedpostgres.DownloadProvider{CacheDir: t.TempDir(), BaseURL: mirror.URL}}

	for major, command := range map[string]string{
		"":   "`sudo apt-get install postgresql`",
		"16": "`sudo apt-get install postgresql-16`",
	} {
		var told string
		_, err := s.find(t.Context(), Options{Notify: func(message string) { told += message }}, major)
		wantError(t, err, "SHA-256 mismatch", command, "DATABASE_URL")
		if !strings.Contains(told, "Downloading") {
			t.Errorf("the user was told %q, want word of the download", told)
		}
	}
}

func TestSharedDownloadCanBeRunButNotChangedByOthers(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	program, library := filepath.Join(cache, "postgres"), filepath.Join(cache, "library")
	must(t, os.Mkdir(cache, 0o700))
	must(t, os.WriteFile(program, nil, 0o700))
	must(t, os.WriteFile(library, nil, 0o600))

	must(t, shareWithAllUsers(cache))
	for path, want := range map[string]os.FileMode{cache: 0o755, program: 0o755, library: 0o644} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
		}
	}
}
