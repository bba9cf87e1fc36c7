package smtpmail_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/leaktest"
	"github.com/rundesk/rundesk/smtpmail"
)

func TestMain(m *testing.M) { os.Exit(leaktest.Check(m.Run())) }

// mailbox is the one session of an SMTP server on loopback.
type mailbox struct {
	// scheme says whether it offers STARTTLS (smtp), has TLS from the start (smtps), or has none.
	scheme string
	// onRecipient and afterData, if set, are called at those steps.
	onRecipient func() error
	afterData   func(*smtp.Conn)

	conn     *smtp.Conn
	received chan []byte
}

func (m *mailbox) AuthMechanisms() []string             { return []string{sasl.Plain} }
func (m *mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (m *mailbox) Logout() error                        { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if user != "shop" || password != "private/word" {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (m *mailbox) Rcpt(string, *smtp.RcptOptions) error {
	if m.onRecipient == nil {
		return nil
	}
	return m.onRecipient()
}

func (m *mailbox) Data(content io.Reader) error {
	raw, err := io.ReadAll(content)
	m.received <- raw
	return err
}

func (m *mailbox) Reset() {
	if m.afterData != nil && len(m.received) > 0 {
		m.afterData(m.conn)
	}
}

// serve returns a Config that trusts the server. user is what precedes the host in its URL.
func (m *mailbox) serve(t *testing.T, user string) smtpmail.Config {
	// Only for its certificate, which is valid for 127.0.0.1.
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	serverTLS, roots := &tls.Config{Certificates: certified.TLS.Certificates}, x509.NewCertPool()
	roots.AddCert(certified.Certificate())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m.received = make(chan []byte, 1)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { m.conn = conn; return m, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	switch m.scheme {
	case "smtp":
		server.TLSConfig = serverTLS
	case "smtps":
		listener = tls.NewListener(listener, serverTLS)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = listener.Close() })
	return smtpmail.Config{URL: m.scheme + "://" + user + listener.Addr().String(), From: "Shop <shop@example.com>", TLS: &tls.Config{RootCAs: roots}}
}

var notice = rundesk.Mail{
	ID: "an-id", To: "zoe@example.com", ToName: `Zoë "Z" <other@example.com>,`,
	Subject: "3 Aufträge\r\nBcc: other@example.com", Text: "Grüße\n.\nhttps://example.com/" + strings.Repeat("long", 300) + "\n",
}

func send(ctx context.Context, t *testing.T, config smtpmail.Config) error {
	t.Helper()
	mailer, err := smtpmail.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return mailer.Send(ctx, notice)
}

const account = "shop:private%2Fword@"

func TestAMailArrivesAsItWasWrittenByEachScheme(t *testing.T) {
	for scheme, user := range map[string]string{"smtp": account, "smtps": account, "smtp+plain": ""} {
		box := &mailbox{scheme: scheme}
		if err := send(t.Context(), t, box.serve(t, user)); err != nil {
			t.Fatalf("%s: %v", scheme, err)
		}
		message, err := mail.ReadMessage(bytes.NewReader(await.Receive(t, "the mail", box.received)))
		if err != nil {
			t.Fatal(err)
		}
		header := message.Header
		to, err := header.AddressList("To")
		if err != nil || len(to) != 1 || header.Get("Bcc") != "" || header.Get("Auto-Submitted") != "auto-generated" {
			t.Fatalf("%s: the header is %v: %v", scheme, header, err)
		}
		got := rundesk.Mail{ID: strings.TrimSuffix(header.Get("Message-ID")[1:], "@example.com>"), To: to[0].Address, ToName: to[0].Name}
		got.Subject, _ = new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))
		text, _ := io.ReadAll(quotedprintable.NewReader(message.Body))
		if got.Text = strings.ReplaceAll(string(text), "\r\n", "\n"); got != notice {
			t.Errorf("%s: got %q", scheme, got)
		}
	}
}

func TestAServerThatIsDownRefusingOrNotToBeTrustedIsAnError(t *testing.T) {
	full := &mailbox{scheme: "smtp", onRecipient: func() error { return &smtp.SMTPError{Code: 452, Message: "Mailbox full"} }}
	untrusted := (&mailbox{scheme: "smtp"}).serve(t, account)
	untrusted.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	withoutTLS := (&mailbox{scheme: "smtp+plain"}).serve(t, account)
	withoutTLS.URL = strings.Replace(withoutTLS.URL, "+plain", "", 1)
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, config := range map[string]smtpmail.Config{
		"connection refused":        {URL: "smtp://" + account + closed.Listener.Addr().String(), From: "shop@example.com"},
		"Mailbox full":              full.serve(t, account),
		"Authentication failed":     (&mailbox{scheme: "smtps"}).serve(t, "shop:private@"),
		"certificate":               untrusted,
		"does not support STARTTLS": withoutTLS,
	} {
		if err := send(t.Context(), t, config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	ctx, timeOut := context.WithCancel(t.Context())
	box := &mailbox{scheme: "smtp", onRecipient: func() error {
		timeOut()
		<-t.Context().Done()
		return nil
	}}
	if err := send(ctx, t, box.serve(t, "")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAMailThatWasTakenIsSentThoughTheServerThenHangsUp(t *testing.T) {
	box := &mailbox{scheme: "smtp+plain", afterData: func(conn *smtp.Conn) { _ = conn.Conn().Close() }}
	if err := send(t.Context(), t, box.serve(t, "")); err != nil {
		t.Error(err)
	}
}

func TestNewNamesTheFieldAtFaultAndNotThePassword(t *testing.T) {
	for want, config := range map[string]smtpmail.Config{
		"percent-encoded": {URL: "smtp://shop:private/word@127.0.0.1", From: "shop@example.com"},
		"URL must be":     {URL: "127.0.0.1:25", From: "shop@example.com"},
		"cannot have":     {URL: "smtp+plain://shop:private@127.0.0.1", From: "shop@example.com"},
		"From is":         {URL: "smtp://shop:private@127.0.0.1", From: "Shop"},
	} {
		if _, err := smtpmail.New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
