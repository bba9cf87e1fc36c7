package scaffold

import (
	"io"
	"net/url"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestErrorsNameTheCauseAndNeverThePassword(t *testing.T) {
	t.Parallel()
	server, err := url.Parse(pgtest.EmptyURL(t))
	must(t, err)
	withPassword := func(password string) string {
		return "postgres://nobody:" + password + "@" + server.Host + "/missing?" + server.RawQuery
	}
	missing := withPassword("hunter2")
	with := func(url string) []string { return []string{"scaffold", "--out", t.TempDir(), "--database-url", url} }
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"scaffold", "--out", "x"}, "--database-url or DATABASE_URL"},
		{[]string{"scaffold", "--database-url", missing}, "--out"},
		{[]string{missing}, "the only command is scaffold"},
		{[]string{"scaffold", missing}, "takes only flags"},
		{[]string{"scaffold", "-database-url=" + missing}, "unknown shorthand flag"},
		{with(missing), "cannot reach PostgreSQL"},
		{with(missing + "&connect_timeout=wrong"), "cannot be read"},
		{with(withPassword("12/hunter2")), "percent-encode"},
		{with(withPassword("a%hunter2")), "percent-encode"},
		{with("port=wrong password = hunter2"), "cannot be read"},
	} {
		out, err := rundesk(t, c.args...)
		wantError(t, err, c.want)
		wantNone(t, out+err.Error(), "hunter2")
	}
}

func TestTheDatabaseMayComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	root := Root(databaseWith(t, "CREATE TABLE notes (id integer PRIMARY KEY)"))
	root.SetArgs([]string{"scaffold", "--out", folder})
	root.SetOut(io.Discard)
	must(t, root.ExecuteContext(t.Context()))
	wantPhrases(t, readFile(t, folder, "notes.go"), "type Note struct")
}

func TestAConnectionStringIsShownWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"postgres://ann@db:5432/shop?sslmode=require":     "postgres://ann@db:5432/shop?sslmode=require",
		"postgres://ann:p%40ss@db:5432/shop":              "postgres://ann:PASSWORD@db:5432/shop",
		"postgresql://ann@corp:p:@ss@db/shop":             "postgresql://ann@corp:PASSWORD@db/shop",
		"postgres://db/shop?password=a&sslpassword=b&x=1": "postgres://db/shop?password=PASSWORD&sslpassword=PASSWORD&x=1",
		"host=db dbname=shop":                             "host=db dbname=shop",
		"host=db password = 'two words' dbname=shop":      "YOUR CONNECTION STRING",
	} {
		if got := withoutPassword(given); got != want {
			t.Errorf("%s is shown as %s, want %s", given, got, want)
		}
	}
}
