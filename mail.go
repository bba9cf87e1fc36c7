package rundesk

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/noticemail"
)

// Mailer sends mail. Package smtpmail has one for SMTP.
type Mailer interface {
	// Send is called by workers, several at once, and has 30 seconds. After
	// an error it is called again with growing delays, for about three days.
	Send(ctx context.Context, mail Mail) error
}

// Mail is a notice for one person, in plain text and in their language.
type Mail struct {
	// ID is a UUID that is the same in every try.
	ID string
	// To is an email address, and ToName its owner's name.
	To, ToName    string
	Subject, Text string
}

// mailSender returns nil if there is no Mailer.
func (c *Config) mailSender() (*noticemail.Sender, error) {
	if c.Mailer == nil {
		return nil, nil
	}
	base, err := url.Parse(c.BaseURL)
	if err != nil || c.BaseURL == "" {
		return nil, errors.New("RUNDESK_BASE_URL is needed for the links in mail, such as https://admin.example.com")
	}
	if path := strings.TrimSuffix(base.Path, "/"); path != "" && path != c.Prefix {
		return nil, errors.New("RUNDESK_BASE_URL can have no path but RUNDESK_PREFIX")
	}
	mailer := c.Mailer
	return &noticemail.Sender{
		App: c.Name, Origin: c.origin(),
		Deliver: func(ctx context.Context, mail noticemail.Mail) error { return mailer.Send(ctx, Mail(mail)) },
	}, nil
}

// origin is BaseURL without its path, or "" if that is not set.
func (c *Config) origin() string {
	base, err := url.Parse(c.BaseURL)
	if err != nil || base.Host == "" {
		return ""
	}
	return base.Scheme + "://" + base.Host
}
