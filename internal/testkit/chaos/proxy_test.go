//go:build unix

package chaos

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// moment is a point in a run's work, known by the statement that is about to be sent.
type moment int

const (
	// atEffect is a write to a record: the chunk's records are locked.
	atEffect moment = 1 << iota
	atCheckpoint
	// atCommit is the COMMIT of a checkpoint, of a lane's new range or of a submission: the run's or the lane's own row is locked.
	atCommit
	// atReport is a heartbeat or its like, outside the work's transaction.
	atReport

	atAny = atEffect | atCheckpoint | atCommit | atReport
)

// statement is what the proxy knows of a statement. Of run and job, one may be empty.
type statement struct {
	moment   moment
	run, job string
}

// proxy stands on loopback between one process and PostgreSQL. It can catch a
// statement on its way, which lets a fault fall at an exact moment of the work.
type proxy struct {
	net.Listener
	socket string
	trap   atomic.Pointer[trap]
}

type trap struct {
	wants      func(statement) bool
	statements chan *caught
}

// caught is a statement that the server has not seen yet.
type caught struct {
	statement
	link       *link
	shouldSend chan bool
	once       sync.Once
}

// send lets the statement go on, and cut breaks its connection instead. Only the first of them counts.
func (c *caught) send() { c.once.Do(func() { c.shouldSend <- true }) }
func (c *caught) cut()  { c.once.Do(func() { c.shouldSend <- false }) }

// dropReply sends the statement, and breaks the connection in place of its reply, which it returns.
func (c *caught) dropReply() []byte {
	c.link.dropsReply.Store(true)
	c.send()
	<-c.link.serverGone
	return c.link.dropped
}

func newProxy(t *testing.T, socket string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{Listener: listener, socket: socket}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client)
		}
	}()
	return p
}

// link is one connection through the proxy.
type link struct {
	dropsReply atomic.Bool
	dropped    []byte
	serverGone chan struct{}

	prepared map[string]string
	// These describe the open transaction.
	run, job string
	recorded bool
}

func (p *proxy) forward(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("unix", p.socket)
	if err != nil {
		return
	}
	defer server.Close()
	l := &link{serverGone: make(chan struct{}), prepared: map[string]string{}}
	go l.forwardReplies(client, server)

	in, out := bufio.NewReader(client), bufio.NewWriter(server)
	// Only the first message has no type byte.
	for header := 4; ; header = 5 {
		message, err := readMessage(in, header)
		if err != nil || header == 5 && !p.waitForDecision(l, l.read(message[0], message[5:])) {
			return
		}
		if _, err = out.Write(message); err == nil && in.Buffered() == 0 {
			err = out.Flush()
		}
		if err != nil {
			return
		}
	}
}

func readMessage(in *bufio.Reader, header int) ([]byte, error) {
	head, err := in.Peek(header)
	if err != nil {
		return nil, err
	}
	message := make([]byte, header-4+int(binary.BigEndian.Uint32(head[header-4:])))
	_, err = io.ReadFull(in, message)
	return message, err
}

func (l *link) forwardReplies(client, server net.Conn) {
	defer close(l.serverGone)
	defer client.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := server.Read(buffer)
		if l.dropsReply.Load() {
			l.dropped = buffer[:n]
			return
		}
		if _, unsent := client.Write(buffer[:n]); err != nil || unsent != nil {
			return
		}
	}
}

func (p *proxy) waitForDecision(l *link, s statement) bool {
	trap := p.trap.Load()
	if s.moment == 0 || trap == nil || !trap.wants(s) || !p.trap.CompareAndSwap(trap, nil) {
		return true
	}
	c := &caught{statement: s, link: l, shouldSend: make(chan bool, 1)}
	trap.statements <- c
	return <-c.shouldSend
}

var (
	runPattern        = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}`)
	jobPattern        = regexp.MustCompile(`job-\d+-`)
	checkpointPattern = regexp.MustCompile(`UPDATE rundesk.(runs|run_lanes) SET position = \$1, succeeded`)
	// An undo names the table with its schema.
	effectPattern = regexp.MustCompile(`(UPDATE|DELETE FROM|INSERT INTO) (ONLY )?(public\.)?items`)
)

// read follows the client's side of the protocol. If Rundesk's SQL changes so
// that a moment is never seen, the suite fails for want of that moment's faults.
func (l *link) read(kind byte, body []byte) statement {
	first, remainder, _ := bytes.Cut(body, []byte{0})
	second, arguments, _ := bytes.Cut(remainder, []byte{0})
	var query string
	switch kind {
	case 'P':
		l.prepared[string(first)] = strings.ReplaceAll(string(second), `"`, "")
		return statement{}
	case 'B':
		query = l.prepared[string(second)]
	case 'Q':
		query = string(first)
	}

	var at moment
	switch {
	case strings.HasPrefix(query, "begin"), query == "rollback":
		l.run, l.job, l.recorded = "", "", false
	case query == "commit" && l.recorded:
		at, l.recorded = atCommit, false
	case effectPattern.MatchString(query):
		at, l.job = atEffect, string(jobPattern.Find(arguments))
	case strings.Contains(query, "INSERT INTO rundesk.runs "):
		l.job, l.recorded = string(jobPattern.Find(arguments)), true
	case checkpointPattern.MatchString(query):
		at, l.recorded = atCheckpoint, true
	case strings.Contains(query, "UPDATE rundesk.runs SET position"):
		// A lane takes a range.
		l.recorded = true
	case strings.Contains(query, "UPDATE rundesk.runs SET moved_at"):
		at, l.job = atReport, ""
	}
	if strings.Contains(query, "rundesk.runs") {
		if id := runPattern.Find(arguments); id != nil {
			l.run = string(id)
		}
	}
	return statement{at, l.run, l.job}
}
