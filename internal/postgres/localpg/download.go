//go:build unix

package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const defaultMajor = "17"

// downloadable lists the builds whose checksums the provider knows.
var downloadable = map[string]embeddedpostgres.PostgresVersion{
	"15": embeddedpostgres.V15,
	"16": embeddedpostgres.V16,
	"17": embeddedpostgres.V17,
	"18": embeddedpostgres.V18,
}

// downloadCache returns the folder for downloads. Root's are kept out of its home, where the server's account could not run them.
func downloadCache() string {
	const name = "rundesk-postgres"
	if os.Geteuid() == 0 {
		return filepath.Join("/var/cache", name)
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return "" // the provider reports it, if a download is ever needed
	}
	return filepath.Join(base, name)
}

// download returns a major version of PostgreSQL from the cache, downloading it first if it is not there.
func (s binarySources) download(ctx context.Context, o Options, major string) (binaries, error) {
	major = cmp.Or(major, defaultMajor)
	version, ok := downloadable[major]
	if !ok {
		return binaries{}, fmt.Errorf("there is no download of version %s", major)
	}
	request := embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}

	cacheOnly := s.downloads
	cacheOnly.Offline = true
	installation, err := cacheOnly.Acquire(ctx, request)
	if err != nil {
		o.notifyf("PostgreSQL %s is not installed. Downloading it to %s; this happens once.", major, s.downloads.CacheDir)
		installation, err = s.downloads.Acquire(ctx, request)
		if err != nil {
			return binaries{}, err
		}
	}

	b, err := inspect(ctx, filepath.Join(installation.Dir, "bin", "postgres"))
	if err != nil {
		return binaries{}, errors.Join(err, installation.Release())
	}
	if os.Geteuid() == 0 {
		if err := shareWithAllUsers(s.downloads.CacheDir); err != nil {
			return binaries{}, errors.Join(err, installation.Release())
		}
	}
	b.releaseLease = installation.Release
	return b, nil
}

// shareWithAllUsers is chmod -R a+rX on the download cache, which the provider makes private.
func shareWithAllUsers(cache string) error {
	return filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unlessGone(err)
		}
		return unlessGone(makeWorldReadable(path, entry))
	})
}

// unlessGone drops the error for a file that has vanished, as a temporary one of another process's download does.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// makeWorldReadable lets everyone read and run a file as far as its owner can. It skips symbolic links.
func makeWorldReadable(path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	ownerReadAndRun := info.Mode().Perm() & 0o500
	return os.Chmod(path, info.Mode().Perm()|ownerReadAndRun>>3|ownerReadAndRun>>6)
}

// installAdvice names the command for this system that installs the given major version, or any.
func installAdvice(major string) string {
	managers := []struct{ program, anyVersion, oneVersion string }{
		{"apt-get", "sudo apt-get install postgresql", "sudo apt-get install postgresql-%s"},
		{"dnf", "sudo dnf install postgresql-server", "sudo dnf install postgresql%s-server"},
		{"zypper", "sudo zypper install postgresql-server", "sudo zypper install postgresql%s-server"},
		{"apk", "sudo apk add postgresql", "sudo apk add postgresql%s"},
		{"pacman", "sudo pacman -S postgresql", ""},
		{"brew", "brew install postgresql@" + defaultMajor, "brew install postgresql@%s"},
	}
	for _, manager := range managers {
		if _, err := exec.LookPath(manager.program); err != nil {
			continue
		}
		if major == "" {
			return "install it with `" + manager.anyVersion + "`"
		}
		if manager.oneVersion != "" {
			return "install it with `" + fmt.Sprintf(manager.oneVersion, major) + "`"
		}
	}
	return "install it"
}
