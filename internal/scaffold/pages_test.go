//go:build unix

package scaffold

import (
	"cmp"
	"flag"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

var otherDatabase = flag.String("database", "", "the URL of a scratch database to open in place of the awkward one; it gains the schema rundesk")

// TestEveryPageOfTheProgramOpens follows the printed steps, and then uses each resource as an admin.
func TestEveryPageOfTheProgramOpens(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	database := *otherDatabase
	if database == "" {
		database = databaseWith(t, readFile(t, "testdata/awkward.sql"))
	}
	w := scaffoldOf(t, database)
	address := w.serve(database)
	declaration := regexp.MustCompile(`ix\.Resource\[\w+\]\{\s+Name:\s+"(.+)"`)
	total := 0
	for _, file := range fileNames(w.folder, "*.go") {
		source := readFile(t, w.folder, file)
		declared := declaration.FindStringSubmatch(source)
		if declared == nil {
			continue
		}
		t.Run(declared[1], func(t *testing.T) {
			v := &visit{t: t, admin: webtest.SignIn(t, address, "you@example.com", webtest.Password), opened: map[string]bool{}}
			v.useResource("/admin/"+declared[1], strings.Contains(source, "Keyless:"))
			total += len(v.opened)
		})
	}
	if total == 0 {
		t.Error("no page was opened")
	}
	t.Logf("opened %d pages of %d resources", total, len(fileNames(w.folder, "*.go"))-1)
}

// serve builds and starts the program, and returns its address.
func (w written) serve(database string) string {
	t, program := w.t, filepath.Join(w.folder, "admin")
	run := func(name string, args ...string) {
		command := exec.CommandContext(t.Context(), name, args...)
		command.Dir, command.Env = w.folder, append(os.Environ(), "DATABASE_URL="+database, "GOWORK=off")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, output)
		}
	}
	run("go", "build", "-o", program, ".")
	run(program, "check")
	run(program, "migrate")
	run(program, "user", "add", "you@example.com", "--role", "admin", "--password", webtest.Password)
	server := child.Start(t, program, []string{"DATABASE_URL=" + database, "RUNDESK_ADDR=127.0.0.1:0", "RUNDESK_LOG_LEVEL=warn"})
	t.Cleanup(func() {
		server.Kill()
		if t.Failed() {
			t.Log(server.Output())
		}
	})
	return server.WaitForOutput(t, `is at (http://[\d.:]+)\n`)
}

// visit is an admin's use of one resource.
type visit struct {
	t      *testing.T
	admin  *webtest.Visitor
	opened map[string]bool
}

// open fails the test unless a page opens, and is free of the secret that the awkward schema has.
func (v *visit) open(path string) *webtest.Page {
	v.t.Helper()
	v.opened[path] = true
	return v.admin.Get(path).Want(http.StatusOK).Omits("hunter2")
}

// follow opens each link that a selector finds on a page.
func (v *visit) follow(page *webtest.Page, selector string) {
	v.t.Helper()
	for _, href := range page.Attrs(selector, "href") {
		if strings.HasPrefix(href, "/admin/") && !v.opened[href] {
			v.open(href)
		}
	}
}

func (v *visit) useResource(path string, keyless bool) {
	list := v.open(path)
	v.follow(list, "thead a, a[rel=next], tbody tr:first-child a")
	v.useToolbar(list)
	rows := list.Find("tbody tr")
	if rows.Length() == 0 {
		if *otherDatabase == "" {
			v.t.Fatalf("%s lists no record", path)
		}
		return
	}
	if !keyless {
		for _, row := range []*goquery.Selection{rows.First(), rows.Last()} {
			record := v.open(row.Find("th a").AttrOr("href", "/no-link-to-the-record"))
			v.follow(record, "main a")
		}
	}
	v.export(list)
}

// useToolbar searches, and gives each filter a value.
func (v *visit) useToolbar(list *webtest.Page) {
	byType := map[string]string{"search": "1", "number": "1", "date": "2020-01-01"}
	queries := map[string]bool{}
	list.Find("main form[role=search] [name]:not([type=hidden])").Each(func(_ int, input *goquery.Selection) {
		value := cmp.Or(byType[input.AttrOr("type", "")], input.Find("option").Last().AttrOr("value", ""), input.AttrOr("value", ""))
		queries[url.Values{input.AttrOr("name", ""): {value}}.Encode()] = true
		if input.Is("[type=search]") {
			queries["q=an+a"] = true
		}
	})
	for _, query := range slices.Sorted(maps.Keys(queries)) {
		v.open(list.Path + "?" + query)
	}
}

func (v *visit) export(list *webtest.Page) {
	run := list.Press("Export", url.Values{"all": {"1"}}).Follow().Submit(url.Values{"format": {"csv"}}).Follow().Ends("Completed")
	file := v.open(run.Attrs("a[href*='/files/']", "href")[0])
	if lines, rows := strings.Count(string(file.Body), "\n"), list.Find("tbody tr").Length(); lines <= rows {
		v.t.Errorf("the export has %d lines, and the first page has %d rows", lines, rows)
	}
}
