// Package noticemail words a notice as a mail.
package noticemail

import (
	"context"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/service"
)

// Timeout is how long one try may take.
const Timeout = 30 * time.Second

// Mail is rundesk.Mail.
type Mail struct {
	ID            string
	To, ToName    string
	Subject, Text string
}

// Sender sends the notices of one application.
type Sender struct {
	// App is the application's name, and Origin the scheme and the host of its links.
	App, Origin string
	Deliver     func(context.Context, Mail) error
}

// Send mails the notice that a delivery's subject names, unless there is no longer a reason to.
func (s *Sender) Send(ctx context.Context, from *service.Service, id, subject string) error {
	notice, err := from.NoticeToMail(ctx, subject)
	if notice == nil {
		return err
	}
	reader := notice.Reader
	lang := from.Catalog.Languages.Choose(reader.Language)
	root := s.Origin + notice.Portal.Root(reader.TenantSlug)
	title, news := oneLine(lang.Text(notice.Title)), oneLine(lang.Text(notice.Text.In(reader.Zone)))
	place := s.App
	if reader.TenantName != "" {
		place += " · " + oneLine(reader.TenantName)
	}
	lines := []string{
		news, "", title, root + pathOf(notice.Notice), "",
		"-- ", place, lang.Say("You can turn these mails off on your account page:"), root + "/-/account#mail", "",
	}
	return s.Deliver(ctx, Mail{
		ID: id, To: reader.Email, ToName: oneLine(reader.Name), Subject: "[" + place + "] " + title + ": " + news, Text: strings.Join(lines, "\n"),
	})
}

// pathOf is the page that a notice is about, under its portal.
func pathOf(notice service.Notice) string {
	switch {
	case notice.Run != nil:
		return "/runs/" + notice.SubjectID
	case notice.Schedule != nil:
		return "/-/schedules/" + notice.SubjectID
	}
	return "/approvals/" + notice.SubjectID
}

// oneLine keeps a name from adding lines to a header or to the text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
