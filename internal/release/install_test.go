//go:build unix

package release_test

import (
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const module = "github.com/rundesk/rundesk"

var install = flag.Bool("install", false, "also install the last commit in each way, which takes some minutes")

// shell runs programs in a folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) in(dir string, env ...string) shell {
	return shell{s.T, dir, append(env, s.env...)}
}

func (s shell) run(program string, args ...string) string {
	s.Helper()
	command := exec.CommandContext(s.Context(), program, args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env...)
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// published clones the last commit, and has git and go take the clone for the module's home.
func published(t *testing.T) (s shell, commit string) {
	if !*install {
		t.Skip("needs -install")
	}
	clone := t.TempDir()
	shell{T: t}.run("git", "clone", "--quiet", "../..", clone)
	s = shell{t, clone, []string{
		"GOPRIVATE=" + module, "GOWORK=off", "GIT_ALLOW_PROTOCOL=file", "DATABASE_URL=",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + clone + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}
	s.run("git", "checkout", "--quiet", "-B", "main")
	return s, strings.TrimSpace(s.run("git", "rev-parse", "HEAD"))
}

// runsABulkAction uses an installed sample in an empty folder, on the PostgreSQL that it starts there.
func runsABulkAction(s shell, program, commit string) {
	s.Helper()
	// Not TempDir, whose parent a server that does not run as root could not enter.
	dir, err := os.MkdirTemp("", "rundesk-installed-")
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	s = s.in(dir)
	if version := s.run(program, "version"); !strings.Contains(version, commit[:12]) && !strings.Contains(version, "Rundesk v") {
		s.Errorf("the version is %s", version)
	}
	s.run(program, "seed", "--orders", "300", "--password", password)
	reply := s.run(program, "call", "orders.archive", "--as", "staff@acme.example", "--tenant", "acme", "--filter", "status=paid", "--input", "reason=old", "--wait")
	if !strings.Contains(reply, `"outcome": "completed"`) || strings.Contains(reply, `"succeeded": 0`) {
		s.Errorf("the call gave %s", reply)
	}
}

func TestAReleaseArchiveRunsABulkAction(t *testing.T) {
	s, commit := published(t)
	s.run("go", "tool", "-modfile=tools/task.mod", "task", "dist", "TARGETS="+runtime.GOOS+"-"+runtime.GOARCH)
	name, unpacked := "shop-"+runtime.GOOS+"-"+runtime.GOARCH, t.TempDir()
	s.run("tar", "-xzf", "dist/"+name+".tar.gz", "-C", unpacked)
	runsABulkAction(s, filepath.Join(unpacked, name, "shop"), commit)
}

func TestGoInstallFromGitRunsABulkAction(t *testing.T) {
	s, commit := published(t)
	bin := t.TempDir()
	s.in(t.TempDir(), "GOBIN="+bin).run("go", "install", module+"/cmd/shop@"+commit)
	runsABulkAction(s, filepath.Join(bin, "shop"), commit)
}

func TestItCompilesForMacOSAndWindows(t *testing.T) {
	s, _ := published(t)
	// In the working tree, whose packages an earlier run has left in the build cache.
	s.in("../..", "GOOS=darwin", "GOARCH=arm64").run("go", "build", "./...")
	s.in("../..", "GOOS=windows", "GOARCH=amd64").run("go", "build", "./...")
}

func TestAnOutsideModuleWithItsOwnSignInRunsTheTutorialsActions(t *testing.T) {
	s, commit := published(t)
	dir := t.TempDir()
	s.run("sh", "-c", `cd docs/embedding && cp main.go identity.go signin.go sso.go join.go "$0" &&
		cd ../tutorial && cp members.go plan.go extend.go census.go remind.go "$0"`, dir)
	s = s.in(dir)
	s.run("go", "mod", "init", "example.com/club")
	s.run("go", "get", module+"@"+commit)
	s.run("go", "mod", "tidy")
	s.run("go", "build", "-o", "club", ".")

	database := pgtest.EmptyURL(t)
	club := child.Start(t, filepath.Join(dir, "club"), []string{"DATABASE_URL=" + database, "ADDR=127.0.0.1:0"})
	t.Cleanup(club.Kill)
	v := webtest.NewVisitor(t, club.WaitForOutput(t, `Sign in at (http://[\d.:]+)/.*\n`))
	v.Get("/office/").Follow().Says("body", "Open the link")
	home := v.Get(club.WaitForOutput(t, `(/sign-in\S+)\n`)).Follow()
	for _, email := range []string{"a@example.com", "b@example.com"} {
		v.Post("/join", url.Values{"email": {email}}).Want(200)
	}
	list := home.Click("Members")
	list.Press("Extend", url.Values{"ids": list.Attrs("[name=ids]", "value")}).Follow().Submit(nil).Follow().Ends("Completed")
	db := pgtest.Open(t, database)
	await.Until(t, "both have 14 days from Go and 30 from the form", func() bool {
		var extended int64
		// A day either way, for the program's zone and for midnight.
		return db.Table("members").Where("paid_until - current_date BETWEEN 43 AND 45").Count(&extended).Error == nil && extended == 2
	})
	club.Stop(t, syscall.SIGTERM)
}
