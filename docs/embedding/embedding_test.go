//go:build unix

package main

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// asProgram, in its environment, makes the test binary the program itself.
const asProgram = "BE_THE_CLUB"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(pgtest.Main(m, sessions.Store.(interface{ StopCleanup() }).StopCleanup))
}

type club struct {
	*testing.T
	db       *gorm.DB
	settings []string
	server   *child.Process
	address  string
}

func startClub(t *testing.T, settings ...string) *club {
	database := pgtest.URL(t)
	c := &club{T: t, db: pgtest.Open(t, database), settings: append(settings, asProgram+"=1", "DATABASE_URL="+database, "ADDR=127.0.0.1:0")}
	c.server = c.start()
	c.address = c.server.WaitForOutput(t, `Sign in at (http://[\d.:]+)/.*\n`)
	return c
}

func (c *club) start(args ...string) *child.Process {
	program, err := os.Executable()
	c.must(err)
	process := child.Start(c.T, program, c.settings, args...)
	c.Cleanup(process.Kill)
	return process
}

func (c *club) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *club) text(query string) (text string) {
	c.Helper()
	c.must(c.db.Raw(query).Scan(&text).Error)
	return text
}

func (c *club) until(query, want string) {
	c.Helper()
	await.Until(c.T, query+" gives "+want, func() bool { return c.text(query) == want })
}

// byLink signs in with the link that the program printed.
func (c *club) byLink() *webtest.Visitor {
	v := webtest.NewVisitor(c.T, c.address)
	v.Get(c.server.WaitForOutput(c.T, `(/sign-in\S+)\n`)).Follow()
	return v
}

const (
	membersPage = "/office/clubs/1/members"
	addMember   = "INSERT INTO members (id, club_id, email, paid_until) VALUES (gen_random_uuid(), 1, 'a@example.com', '2030-01-01')"
)

func TestARunFromGoIsShownInTheUsersZone(t *testing.T) {
	t.Parallel()
	c := startClub(t)
	webtest.NewVisitor(t, c.address).Get("/sign-in?secret=guess").Says("body", "Open the link")
	v := c.byLink()
	v.Post("/join", url.Values{"email": {"a@example.com"}}).Want(http.StatusOK)
	c.until("SELECT state FROM rundesk.runs", "completed")

	c.must(c.db.Exec("UPDATE rundesk.runs SET created_at = '2020-01-01 20:00Z', started_at = '2020-01-01 20:00Z'").Error)
	page := "/office/clubs/1/runs/" + c.text("SELECT id FROM rundesk.runs")
	v.Get(page).Says("main", "1 Jan 2020, 20:00")
	c.must(c.db.Exec("UPDATE users SET zone = 'Asia/Tokyo'").Error)
	v.Get(page).Says("main", "2 Jan 2020, 05:00")
}

func TestStoppingHandsARunBackAndTheCommandsFinishIt(t *testing.T) {
	t.Parallel()
	c := startClub(t)
	c.must(c.db.Exec(addMember).Error)
	holder := c.db.Begin()
	defer holder.Rollback()
	c.must(holder.Exec("SELECT FROM members FOR UPDATE").Error)

	extend := []string{"call", "members.extend", "--all", "--as", c.text("SELECT id FROM users"), "--tenant", "1"}
	if call := c.start(extend...); call.ExitCode(t) != 0 {
		t.Fatal(call.Output())
	}
	c.until("SELECT state FROM rundesk.runs", "running")
	c.server.Stop(t, syscall.SIGTERM)
	if got := c.text("SELECT state || ' ' || attempts FROM rundesk.runs"); got != "pending 0" {
		t.Errorf("the run was left %s", got)
	}

	c.must(holder.Rollback().Error)
	worker := c.start("worker")
	c.until("SELECT paid_until::text FROM members", "2030-01-31")
	worker.Stop(t, syscall.SIGTERM)
}

// provided is a club whose users sign in at a provider on loopback.
type provided struct {
	*club
	provider *mockoidc.MockOIDC
}

func startWithProvider(t *testing.T) provided {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	c := startClub(t, "OIDC_ISSUER="+provider.Issuer(), "OIDC_CLIENT_ID="+provider.ClientID, "OIDC_CLIENT_SECRET="+provider.ClientSecret)
	return provided{c, provider}
}

// atProvider has a user answer the provider's page that a reply leads to, and returns the club's path that it sends them back to.
func (p provided) atProvider(redirect *webtest.Page, user *mockoidc.MockUser) string {
	p.Helper()
	p.provider.QueueUser(user)
	reply := webtest.NewVisitor(p.T, p.provider.Addr()).Get(strings.TrimPrefix(redirect.Location(), p.provider.Addr()))
	return strings.TrimPrefix(reply.Want(http.StatusFound).Location(), p.address)
}

func secretary() *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "7", Email: "secretary@example.com", EmailVerified: true}
}

func TestSingleSignOnLeadsToThePageThatWasAskedFor(t *testing.T) {
	t.Parallel()
	p := startWithProvider(t)
	p.must(p.db.Exec(addMember).Error)
	v := webtest.NewVisitor(t, p.address)
	signIn := v.Get(v.Get(membersPage).Want(http.StatusSeeOther).Location())
	list := v.Get(p.atProvider(signIn, secretary())).LeadsTo(membersPage).Follow()
	list.Press("Extend", url.Values{"ids": list.Attrs("[name=ids]", "value")}).Follow().Submit(nil).Follow().Ends("Completed")

	list.Press("Sign out", nil).Want(http.StatusOK)
	v.Get(membersPage).Want(http.StatusSeeOther)

	// The subject is what counts from now on, and only the office's own pages are led to.
	renamed := &mockoidc.MockUser{Subject: "7", Email: "new@example.com"}
	for _, elsewhere := range []string{"//example.com", `/office/../\example.com`} {
		v.Get(p.atProvider(v.Get("/sign-in?return_to="+url.QueryEscape(elsewhere)), renamed)).LeadsTo("/office/")
	}
	p.must(p.db.Exec("DELETE FROM users").Error)
	v.Get(membersPage).Want(http.StatusNotFound)
}

func TestSingleSignOnRefusesAnyoneElse(t *testing.T) {
	t.Parallel()
	p := startWithProvider(t)
	v := webtest.NewVisitor(t, p.address)
	refused := func(path string) {
		t.Helper()
		v.Get(path).Want(http.StatusForbidden)
		v.Get(membersPage).Want(http.StatusSeeOther)
	}
	refused(p.atProvider(v.Get("/sign-in"), &mockoidc.MockUser{Subject: "8", Email: "stranger@example.com", EmailVerified: true}))
	refused(p.atProvider(v.Get("/sign-in"), &mockoidc.MockUser{Subject: "8", Email: "secretary@example.com"}))

	other := webtest.NewVisitor(t, p.address)
	othersReply := p.atProvider(other.Get("/sign-in"), secretary())
	refused(othersReply)
	other.Get(othersReply).LeadsTo("/office/")
	refused(p.atProvider(v.Get("/sign-in"), &mockoidc.MockUser{Subject: "8", Email: "secretary@example.com", EmailVerified: true}))
}
