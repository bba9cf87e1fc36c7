package service

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file says which notices are mailed, and to whom. A delivery's subject is a runstore.Lead in JSON, so there is one for each.
// One that names nobody is no mail yet: its try finds the readers. So a fault in finding them holds up no other mail.

// HasMail reports whether this process has been given a way to send mail.
func (s *Service) HasMail() bool { return s.hasMail }

// WantsMail reports whether the caller's notices are mailed to them, as they are until they say otherwise.
func (c *Caller) WantsMail() (bool, error) { return c.service.accounts().WantsMail(c.ctx, c.userID) }

// SetWantsMail turns that on or off, for every tenant.
func (c *Caller) SetWantsMail(wants bool) error {
	if err := c.CheckUnlimited(); err != nil {
		return err
	}
	return c.service.accounts().SetWantsMail(c.ctx, c.userID, wants)
}

// MailAbout returns the subjects of the mails that may follow from some entries of the audit log.
func (s *Service) MailAbout(ctx context.Context, entries []runstore.FeedEntry) ([]string, error) {
	leads, err := runstore.LeadsOf(s.database(ctx), entries)
	if err != nil {
		return nil, err
	}
	return mailSubjects(leads)
}

// StandingMail returns the subjects of the mails about what is wrong at present.
func (s *Service) StandingMail(ctx context.Context) ([]string, error) {
	leads, err := runstore.StandingLeads(s.database(ctx))
	if err != nil {
		return nil, err
	}
	return mailSubjects(leads)
}

func mailSubjects(leads []runstore.Lead) (subjects []string, err error) {
	for _, lead := range leads {
		lead.At = lead.At.UTC()
		subject, err := json.Marshal(lead)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, string(subject))
	}
	return subjects, nil
}

// mailEachReader adds a delivery for each possible reader of a lead that names nobody.
func (s *Service) mailEachReader(ctx context.Context, lead runstore.Lead) error {
	readers, err := s.possibleReaders(ctx, lead)
	if err != nil {
		return fmt.Errorf("list the approvers in the tenant %q: %w", lead.TenantID, err)
	}
	var leads []runstore.Lead
	for _, id := range readers {
		if id != "" {
			lead.UserID, lead.Action = id, ""
			leads = append(leads, lead)
		}
	}
	subjects, err := mailSubjects(leads)
	if err != nil {
		return err
	}
	return s.dispatcher.Runs.AddDueDeliveries(ctx, runstore.Mail, subjects)
}

// mostApprovers bounds those whom an application's own identity names for one request.
const mostApprovers = 1000

// possibleReaders returns the ids of those who may be told of a lead that names nobody. Too many do no harm.
func (s *Service) possibleReaders(ctx context.Context, lead runstore.Lead) (ids []string, err error) {
	switch {
	case s.identity == nil:
		everyone, err := s.accounts().EveryoneIn(ctx, lead.TenantID)
		for _, actor := range everyone {
			if lead.Kind == ScheduleFailed && actor.Admin || slices.Contains(s.AsActor(ctx, FromGo, actor).approvable(), lead.Action) {
				ids = append(ids, actor.ID)
			}
		}
		return ids, err
	case s.identity.Approvers == nil:
		return runstore.RecentActors(s.database(ctx), lead.TenantID, mostApprovers)
	}
	err = fault.Catch(func() (err error) {
		ids, err = s.identity.Approvers(ctx, database.ForApp(s.database(ctx)), lead.TenantID)
		return err
	})
	return ids[:min(len(ids), mostApprovers)], err
}

// MailedNotice is a notice, with its reader and a portal in which they can open it.
type MailedNotice struct {
	Notice
	Reader catalog.Actor
	Portal *catalog.Portal
}

// NoticeToMail returns the notice that a delivery's subject names, as its reader has it now. It returns nil if they
// have read it, no longer have it, may no longer see it, or want no mail. It does so too for a subject with no reader, once
// it has added a delivery for each.
func (s *Service) NoticeToMail(ctx context.Context, subject string) (*MailedNotice, error) {
	var lead runstore.Lead
	if err := json.Unmarshal([]byte(subject), &lead); err != nil {
		return nil, err
	}
	if lead.UserID == "" {
		return nil, s.mailEachReader(ctx, lead)
	}
	reader, err := s.access.Directory.Actor(ctx, s.database(ctx), lead.UserID, lead.TenantID)
	if fault.Is(err, fault.Forbidden) {
		return nil, nil
	}
	if err != nil || reader.Email == "" {
		return nil, err
	}
	// As they would be on following the link, which is how the owner of a token decides.
	c := s.AsActor(ctx, FromForm, reader)
	if wants, err := c.WantsMail(); err != nil || !wants {
		return nil, err
	}
	// The portal that it came from is tried first.
	for _, portal := range append([]*catalog.Portal{s.Catalog.Portal(lead.Portal)}, s.Catalog.Portals...) {
		if portal == nil || c.Enter(portal) != nil {
			continue
		}
		const mostAboutOne = 4
		notices, err := c.Notices().list(c.Notices().recipient().About(lead.SubjectID), mostAboutOne)
		if err != nil {
			return nil, err
		}
		for _, notice := range notices {
			if notice.Unread && notice.Kind == lead.Kind && notice.At.Equal(lead.At) {
				return &MailedNotice{Notice: notice, Reader: reader, Portal: portal}, nil
			}
		}
	}
	return nil, nil
}
