package web_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type oneFile struct {
	Note  string   `form:"note"`
	Large *ix.File `form:"large,size=1GB"`
}

// rawUpload is the start of a request with a file for the input "large".
type rawUpload struct{ path, credentials, start string }

// uploadsTo returns an upload through an action's form, and one through JSON.
func (s *site) uploadsTo(action, label string) (page, call rawUpload) {
	const part = "--b\r\nContent-Disposition: form-data; name="
	const file = "\r\n" + part + "large; filename=large.bin\r\n\r\n"
	v := s.signIn("staff")
	base, _ := url.Parse(s.url)
	page = rawUpload{v.Get(tickets).Click(label).Path, "Cookie: " + v.Client.Jar.Cookies(base)[0].String(), part + "note\r\n\r\nkept" + file}
	call = rawUpload{callPath, "Authorization: Bearer " + s.bearer("staff").token, part + "call\r\n\r\n" + callJSON(action) + file}
	return page, call
}

// begin declares a length, and sends the first of the file's content.
func (s *site) begin(u rawUpload, length int64, content string) *net.TCPConn {
	s.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(await.Patience))
	// An early answer may close the connection, and is still read.
	_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\n%s\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: %d\r\n\r\n%s%s",
		u.path, u.credentials, length, u.start, content)
	return conn.(*net.TCPConn)
}

func wantReply(t *testing.T, conn net.Conn, status int, phrases ...string) {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	equal(t, "the status", reply.StatusCode, status)
	for _, phrase := range phrases {
		if !strings.Contains(string(body), phrase) {
			t.Errorf("the reply lacks %q: %.600s", phrase, body)
		}
	}
}

func TestAnUploadIsRefusedByItsDeclaredLength(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("load", echo("load", make(chan oneFile))), withResource("pair", echo("pair", make(chan bulky))))
	// The content never comes, so only the length can be what is refused.
	const length = 1_200_000_000
	page, call := s.uploadsTo("load", "Load")
	wantReply(t, s.begin(page, length, ""), 422, "Large must be at most 1 GB.", `value="kept"`)
	wantReply(t, s.begin(call, length, ""), 413, `"large":"must be at most 1 GB"`)
	page, call = s.uploadsTo("pair", "Pair")
	wantReply(t, s.begin(page, length, ""), 413, "Large takes 1 file of at most 250 MB.", `value="kept"`)
	wantReply(t, s.begin(call, length, ""), 413, "Small takes 1 file of at most 1 MB.")
	equal(t, "stored files", s.texts("SELECT name FROM rundesk.files"), nil)
}

func TestALengthWithinTheLimitsIsStoredUntilItsSenderBreaksOff(t *testing.T) {
	t.Parallel()
	type several struct {
		Large []ix.File `form:"large,size=1GB,items=2"`
		Other *ix.File  `form:"other,size=1GB"`
	}
	s := newSite(t, withResource("load", echo("load", make(chan several))))
	stored := func() int { return len(s.texts("SELECT name FROM rundesk.files")) }
	page, call := s.uploadsTo("load", "Load")
	for _, upload := range []rawUpload{page, call} {
		conn := s.begin(upload, 3<<30+17<<20, strings.Repeat("a", 64<<10))
		await.Until(t, "the file is being stored", func() bool { return stored() == 1 })
		_ = conn.CloseWrite()
		wantReply(t, conn, 400, "did not arrive whole")
		equal(t, "stored files", stored(), 0)
	}
}

func TestADatabaseCrashDuringAnUploadIsNotBlamedOnTheSender(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	server := pgtest.NewServer(t)
	s := serve(t, server.URL(), withResource("load", echo("load", make(chan oneFile))))
	if err := s.app.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.exec(fixtureSQL)
	s.exec("UPDATE rundesk.users SET password_hash = ?", webtest.PasswordHash())
	page, call := s.uploadsTo("load", "Load")

	defer s.lock("rundesk.file_pieces")()
	const content = "all of it\r\n--b--\r\n"
	fromPage := s.begin(page, int64(len(page.start+content)), content)
	fromCall := s.begin(call, int64(len(call.start+content)), content)
	s.awaitWaiters(2)
	server.Crash()
	wantReply(t, fromPage, 503, "The database is not answering.")
	wantReply(t, fromCall, 503, "The database is not answering.")
}
