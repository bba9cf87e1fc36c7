// Package smtpmail sends Rundesk's mail over SMTP. Give what [New] returns to rundesk.Config.Mailer.
package smtpmail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/rundesk/rundesk"
)

// Config says which server takes the mail, and whom it is from.
type Config struct {
	// URL is required, and has the form smtp://user:password@host:port. The scheme says how the mail is protected:
	//
	//	smtp        STARTTLS, on port 587 by default. On loopback there is no TLS, unless the field TLS is set.
	//	smtps       TLS from the start, on port 465 by default.
	//	smtp+plain  no TLS, on port 25 by default. It takes no password.
	URL string
	// From is required, such as "Shop <shop@example.com>".
	From string
	// TLS, if set, replaces the system's roots and defaults.
	TLS *tls.Config
}

// Mailer is a rundesk.Mailer. It is safe for concurrent use.
type Mailer struct {
	server *url.URL
	from   *mail.Address
	tls    *tls.Config
	policy gomail.TLSPolicy
}

var defaultPorts = map[string]string{"smtp": "587", "smtps": "465", "smtp+plain": "25"}

// New checks a Config. It makes no connection, so an application starts while the server is down. No error holds the password.
func New(config Config) (*Mailer, error) {
	server, err := url.Parse(config.URL)
	if err != nil || defaultPorts[server.Scheme] == "" || server.Hostname() == "" || len(server.Path) > 1 || server.RawQuery+server.Fragment != "" {
		return nil, errors.New("smtpmail: URL must be such as smtp://user:password@host:587, with smtp, smtps or smtp+plain, and with the password percent-encoded")
	}
	if server.Scheme == "smtp+plain" && server.User != nil {
		return nil, errors.New("smtpmail: URL cannot have a password with smtp+plain, where anyone on the way could read it")
	}
	from, err := mail.ParseAddress(config.From)
	if err != nil {
		return nil, fmt.Errorf("smtpmail: From is %q, but must be such as \"Shop <shop@example.com>\"", config.From)
	}
	host := server.Hostname()
	server.Host = net.JoinHostPort(host, cmp.Or(server.Port(), defaultPorts[server.Scheme]))
	m := &Mailer{server: server, from: from, tls: cmp.Or(config.TLS.Clone(), &tls.Config{}), policy: gomail.NoTLS}
	m.tls.ServerName = cmp.Or(m.tls.ServerName, host)
	onLoopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	if server.Scheme == "smtp" && (!onLoopback || config.TLS != nil) {
		m.policy = gomail.TLSMandatory
	}
	return m, nil
}

// Send delivers one mail on a connection of its own, and gives up when ctx ends.
func (m *Mailer) Send(ctx context.Context, notice rundesk.Mail) error {
	message, err := m.compose(notice)
	if err != nil {
		return fmt.Errorf("smtpmail: %w", err)
	}
	// The client looks at a context only while it connects, and leaves its connection open after some errors.
	sending, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := m.newClient(func(context.Context, string, string) (net.Conn, error) {
		conn, err := m.dial(sending)
		if err == nil {
			context.AfterFunc(sending, func() { _ = conn.Close() })
		}
		return conn, err
	})
	if err == nil {
		err = client.DialAndSendWithContext(sending, message)
	}
	// Once the server has taken the mail, an error in parting must not have it sent again.
	if err == nil || message.IsDelivered() {
		return nil
	}
	return fmt.Errorf("smtpmail: send through %s: %w", m.server.Host, cmp.Or(ctx.Err(), err))
}

func (m *Mailer) compose(notice rundesk.Mail) (*gomail.Msg, error) {
	to, err := mail.ParseAddress(notice.To)
	if err != nil {
		return nil, fmt.Errorf("%q is no email address", notice.To)
	}
	to.Name = notice.ToName
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	message.ToMailAddress(to)
	message.Subject(notice.Subject)
	// The same in every try, so that a mailbox can drop a repeat.
	message.SetMessageIDWithValue(notice.ID + m.from.Address[strings.LastIndex(m.from.Address, "@"):])
	// No out-of-office reply is wanted.
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, notice.Text)
	return message, nil
}

func (m *Mailer) dial(ctx context.Context) (net.Conn, error) {
	if m.server.Scheme == "smtps" {
		return (&tls.Dialer{Config: m.tls}).DialContext(ctx, "tcp", m.server.Host)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", m.server.Host)
}

func (m *Mailer) newClient(dial gomail.DialContextFunc) (*gomail.Client, error) {
	options := []gomail.Option{
		gomail.WithDialContextFunc(dial), gomail.WithTLSPolicy(m.policy), gomail.WithTLSConfig(m.tls), gomail.WithTimeout(time.Minute),
	}
	if user := m.server.User; user != nil {
		password, _ := user.Password()
		options = append(options, gomail.WithUsername(user.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	return gomail.NewClient(m.server.Hostname(), options...)
}
