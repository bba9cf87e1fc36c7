//go:build unix

package localpg

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// binaries is one installation of PostgreSQL.
type binaries struct {
	dir   string
	major string
	// releaseLease is set for a download, which must not be pruned from its cache while it runs.
	releaseLease func() error
}

func (b binaries) postgres() string { return filepath.Join(b.dir, "postgres") }
func (b binaries) initdb() string   { return filepath.Join(b.dir, "initdb") }

func (b binaries) release() error {
	if b.releaseLease == nil {
		return nil
	}
	return b.releaseLease()
}

// binarySources are the places, other than Options.BinDir and PATH, that binaries may come from.
type binarySources struct {
	folderPatterns []string
	downloads      embeddedpostgres.DownloadProvider
}

func systemSources() binarySources {
	return binarySources{
		folderPatterns: []string{
			"/usr/lib/postgresql/*/bin", // Debian and Ubuntu
			"/usr/pgsql-*/bin",          // Red Hat's family
			"/usr/libexec/postgresql*",  // Alpine
			"/opt/homebrew/opt/postgresql*/bin",
			"/usr/local/opt/postgresql*/bin",
			"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
			"/Applications/Postgres.app/Contents/Versions/*/bin",
		},
		downloads: embeddedpostgres.DownloadProvider{CacheDir: downloadCache()},
	}
}

// find returns binaries of the given major version, or of any if that is "".
func (s binarySources) find(ctx context.Context, o Options, major string) (binaries, error) {
	if o.BinDir != "" {
		return configuredBinaries(ctx, o.BinDir, major)
	}
	suits := func(b binaries) bool { return major == "" || b.major == major }

	if postgres, err := exec.LookPath("postgres"); err == nil {
		if b, err := inspect(ctx, postgres); err == nil && suits(b) {
			return b, nil
		}
	}
	installed := s.installedNewestFirst(ctx)
	if i := slices.IndexFunc(installed, suits); i >= 0 {
		return installed[i], nil
	}
	if err := ctx.Err(); err != nil {
		return binaries{}, err
	}
	b, err := s.download(ctx, o, major)
	if err != nil {
		return binaries{}, fmt.Errorf("no suitable PostgreSQL is installed, and none could be downloaded (%w); %s, name its folder in RUNDESK_POSTGRES_BIN, or set DATABASE_URL",
			err, installAdvice(major))
	}
	return b, nil
}

// configuredBinaries returns the installation in Options.BinDir, which must be of the given major version unless that is
// "".
func configuredBinaries(ctx context.Context, dir, major string) (binaries, error) {
	b, err := inspect(ctx, filepath.Join(dir, "postgres"))
	if err != nil {
		return binaries{}, fmt.Errorf("RUNDESK_POSTGRES_BIN must name the folder that holds postgres and initdb: %w", err)
	}
	if major != "" && b.major != major {
		return binaries{}, fmt.Errorf("RUNDESK_POSTGRES_BIN (%s) holds PostgreSQL %s; point it at version %s, or unset it", dir, b.major, major)
	}
	return b, nil
}

func (s binarySources) installedNewestFirst(ctx context.Context) []binaries {
	var installed []binaries
	for _, pattern := range s.folderPatterns {
		programs, _ := filepath.Glob(filepath.Join(pattern, "postgres")) // fails only on a malformed pattern
		for _, postgres := range programs {
			if b, err := inspect(ctx, postgres); err == nil {
				installed = append(installed, b)
			}
		}
	}
	number := func(b binaries) float64 {
		n, _ := strconv.ParseFloat(b.major, 64) // versionLine admits only numbers
		return n
	}
	slices.SortStableFunc(installed, func(a, b binaries) int { return cmp.Compare(number(b), number(a)) })
	return installed
}

// versionLine captures the major version as PG_VERSION spells it: "9.6" until 10, then "15".
var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d\.\d|\d+)`)

// inspect returns the installation that a postgres program belongs to. It follows links, since the matching initdb lies
// beside the real program.
func inspect(ctx context.Context, postgres string) (binaries, error) {
	postgres, err := filepath.Abs(postgres)
	if err != nil {
		return binaries{}, err
	}
	postgres, err = filepath.EvalSymlinks(postgres)
	if err != nil {
		return binaries{}, err
	}
	b := binaries{dir: filepath.Dir(postgres)}
	if _, err := exec.LookPath(b.initdb()); err != nil {
		return binaries{}, err
	}
	cmd := exec.CommandContext(ctx, b.postgres(), "--version")
	cmd.Env = childEnv
	output, err := cmd.CombinedOutput()
	if err != nil {
		return binaries{}, fmt.Errorf("%s does not run (%w): %s", b.postgres(), err, lastLines(string(output)))
	}
	match := versionLine.FindSubmatch(output)
	if match == nil {
		return binaries{}, fmt.Errorf("%s is not PostgreSQL: its version is %q", b.postgres(), lastLines(string(output)))
	}
	b.major = string(match[1])
	return b, nil
}
