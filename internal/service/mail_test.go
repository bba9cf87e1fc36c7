package service_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// outbox is a Mailer that keeps what it is given.
type outbox struct {
	*world
	mails chan rundesk.Mail
	down  atomic.Bool
}

func (o *outbox) Send(_ context.Context, mail rundesk.Mail) error {
	o.mails <- mail
	if o.down.Load() {
		return errors.New("the mail server is down")
	}
	return nil
}

func (o *outbox) setUp(c *rundesk.Config) {
	c.Name, c.Mailer, c.BaseURL = "Desk", o, "https://desk.example/"
}

// newOutbox sets up mail in a process that is no worker, so that none is sent before the test says.
func newOutbox(t *testing.T, changes ...func(*rundesk.Config)) (*outbox, *rundesk.App) {
	o := &outbox{world: newWorld(t, changes...), mails: make(chan rundesk.Mail, 100)}
	return o, o.process(o.setUp)
}

// flush waits until the feed has been followed to its end, and every mail that is owed has been dealt with. It returns them by address.
func (o *outbox) flush() (mails []rundesk.Mail) {
	o.t.Helper()
	await.Until(o.t, "all mail is sent", func() bool {
		o.makeDeliveriesDue()
		return len(o.texts(`SELECT 1 FROM rundesk.unplaced_events UNION ALL SELECT 1 FROM rundesk.deliveries WHERE state = 'waiting'
			UNION ALL SELECT 1 FROM rundesk.feed_readers, rundesk.feed_state WHERE place < last_place`)) == 0
	})
	for len(o.mails) > 0 {
		mails = append(mails, <-o.mails)
	}
	slices.SortFunc(mails, func(a, b rundesk.Mail) int { return strings.Compare(a.To+a.Subject, b.To+b.Subject) })
	return mails
}

func (o *outbox) flushSubjects() (subjects []string) {
	o.t.Helper()
	for _, mail := range o.flush() {
		subjects = append(subjects, mail.ToName+" "+strings.TrimPrefix(mail.Subject, "[Desk · Acme] "))
	}
	return subjects
}

func TestEachKindOfNoticeIsMailedOnceWithALinkAndNoData(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	o, app := newOutbox(t)
	held := o.tried()
	o.work(app)
	o.work(o.process(o.setUp))
	o.awaitDeliveries(1, "subject LIKE '%"+held+"%'")
	equal(t, "a run that waits", o.flushSubjects(), []string{"Nora Note 2 orders: Your run has done its trial, and waits for you to tell it to go on."})

	id := o.finished(o.as("nora"), "note", "1,2")
	mails := o.flush()
	equal(t, "an ending", mails, []rundesk.Mail{{
		ID: o.texts("SELECT message_id FROM rundesk.deliveries ORDER BY id DESC")[0], To: email("nora"), ToName: "Nora",
		Subject: "[Desk · Acme] Note 2 orders: Your run has completed, but 1 order did not succeed.",
		Text: "Your run has completed, but 1 order did not succeed.\n\nNote 2 orders\nhttps://desk.example/t/acme/runs/" + id +
			"\n\n-- \nDesk · Acme\nYou can turn these mails off on your account page:\nhttps://desk.example/t/acme/-/account#mail\n",
	}})

	request := o.requested("nora")
	const asking = " Refund 1 order: Nora is asking for your approval."
	equal(t, "a request", o.flushSubjects(), []string{"Ada" + asking, "Adam" + asking, "Mia" + asking})
	o.callJSON(o.token("mia", "acme"), http.MethodPost, "/v1/approvals/"+request+"/deny", `{"reason":"A private reason."}`).Want(http.StatusOK)
	mails = o.flush()
	if len(mails) != 1 || !strings.HasPrefix(mails[0].Text, "Mia has denied your request.\n\nRefund 1 order\nhttps://desk.example/t/acme/approvals/"+request+"\n\n--") {
		t.Errorf("after a denial: %q", mails)
	}
}

func TestNoMailGoesToWhoHasReadItTurnedItOffOrLostAccess(t *testing.T) {
	t.Parallel()
	o, app := newOutbox(t)
	server := httptest.NewServer(app.Handler())
	defer server.Close()
	ada := webtest.SignIn(t, server.URL, email("ada"), webtest.Password)
	o.requested("nora")
	read := o.finished(o.as("nora"), "count", "")
	o.finished(o.as("sam"), "count", "")

	account := ada.Get("/t/acme/-/account").Says("#mail", "is mailed to ada@example.com").Press("Turn mail off", nil).Follow()
	o.signIn("nora").Get("/t/acme/runs/" + read).Want(http.StatusOK)
	o.exec("DELETE FROM rundesk.memberships WHERE user_id = 2")
	o.exec("UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 4")
	o.work(app)
	equal(t, "mail", o.flushSubjects(), []string{"Adam Refund 1 order: Nora is asking for your approval."})

	account.Says("#mail", "You are sent no mail.").Press("Turn mail on", nil).Follow()
	o.requested("nora")
	equal(t, "mails once it is on again", len(o.flush()), 2)
	o.signIn("ada").Get("/t/acme/-/account").Has(0, "#mail")
}

func TestMailIsTriedAgainUnderTheSameID(t *testing.T) {
	t.Parallel()
	o, app := newOutbox(t)
	o.down.Store(true)
	o.work(app)
	o.finished(o.as("nora"), "count", "")
	o.awaitDeliveries(1, "due_at > now() + interval '1 second' OR tries > 0")
	o.makeDeliveriesDue()
	o.awaitDeliveries(1, "failures > 0")
	o.down.Store(false)
	mails := o.flush()
	if len(mails) < 2 || len(slices.Compact(mails)) != 1 {
		t.Errorf("got %q", mails)
	}
}

func TestMailUnderAnApplicationsOwnUsersAndPrefixIsInTheReadersLanguage(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	users := map[string]ix.Actor{
		"nora": {Name: "Nora", Email: email("nora"), Roles: []string{"north"}},
		"mia":  {Name: "Mia", Email: email("mia"), Roles: []string{"manager"}, Language: "de"},
		"max":  {Name: "Max", Email: email("max"), Roles: []string{"manager"}},
		"mo":   {Name: "Mo", Roles: []string{"manager"}},
	}
	for listed, want := range map[string][]string{"nora mia max mo gone": {email("max"), email("mia")}, "": {email("mia")}} {
		t.Run(fmt.Sprintf("approvers %q", listed), func(t *testing.T) {
			t.Parallel()
			identity := &rundesk.Identity{
				Current: func(*http.Request) (string, error) { return "mia", nil },
				Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
				Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
					if actor, found := users[id]; found {
						return &actor, nil
					}
					return nil, nil
				},
			}
			if listed != "" {
				identity.Approvers = func(context.Context, *gorm.DB, string) ([]string, error) { return strings.Fields(listed), nil }
			}
			o, app := newOutbox(t, func(c *rundesk.Config) { c.Identity, c.Prefix = identity, "/office" })
			server := httptest.NewServer(app.Handler())
			defer server.Close()
			mia := webtest.NewVisitor(t, server.URL)
			ask := func() string {
				return must(app.Dispatch(t.Context(), nil, rundesk.Call{Action: "orders.refund", As: "nora", Tenant: "1", IDs: []string{"3"}}))(t).ApprovalID
			}
			// By deciding once, Mia comes to be known where nobody is listed.
			mia.Do(http.MethodPost, "/office/v1/approvals/"+ask()+"/deny", http.Header{"Rundesk-Tenant": {"1"}}, strings.NewReader(`{"reason":"No."}`)).Want(http.StatusOK)
			o.work(app)
			o.flush()

			path := "/office/t/1/approvals/" + ask()
			var to []string
			for _, mail := range o.flush() {
				to = append(to, mail.To)
				if !strings.Contains(mail.Text, "\nhttps://desk.example"+path+"\n") || strings.Contains(mail.Text, "Kontoseite") != (mail.ToName == "Mia") {
					t.Errorf("%s got %q", mail.To, mail.Text)
				}
			}
			equal(t, "readers", to, want)
			mia.Get(path).Want(http.StatusOK)
			mia.Get("/office/t/1/-/account").Press("E-Mails ausschalten", nil).Follow().Says("#mail", "E-Mails einschalten")
		})
	}
}

func TestAFaultInListingApproversHoldsUpNoOtherMail(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	var mended atomic.Bool
	identity := &rundesk.Identity{
		Current: func(*http.Request) (string, error) { return "", nil },
		Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
		Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
			return &ix.Actor{Name: id, Email: email(id), Roles: []string{map[string]string{"nora": "north", "mia": "manager"}[id]}}, nil
		},
		Approvers: func(context.Context, *gorm.DB, string) ([]string, error) {
			if !mended.Load() {
				return nil, errors.New("the directory is down")
			}
			return []string{"mia"}, nil
		},
	}
	o, app := newOutbox(t, func(c *rundesk.Config) { c.Identity = identity })
	must(app.Dispatch(t.Context(), nil, rundesk.Call{Action: "orders.refund", As: "nora", Tenant: "1", IDs: []string{"3"}}))(t)
	must(app.Dispatch(t.Context(), nil, rundesk.Call{Action: "orders.note", As: "nora", Tenant: "1", IDs: []string{"1"}}))(t)
	o.work(app)
	await.Until(t, "the run's mail is sent, and the listing has failed", func() bool {
		o.makeDeliveriesDue()
		return len(o.mails) > 0 && len(o.texts("SELECT 1 FROM rundesk.deliveries WHERE failures > 0")) > 0
	})
	mended.Store(true)
	var to []string
	for _, mail := range o.flush() {
		to = append(to, mail.To)
	}
	equal(t, "readers", to, []string{email("mia"), email("nora")})
}

func TestMailNeedsABaseURL(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{"": "is needed", "desk.example": "must be", "https://desk.example/other": "no path"} {
		_, err := rundesk.New(t.Context(), rundesk.Config{Mailer: &outbox{}, BaseURL: base})
		if err == nil || !strings.Contains(err.Error(), "RUNDESK_BASE_URL") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", base, err)
		}
	}
}

func TestAScheduleThatCannotRunIsMailedToItsOwnerAndToAdmins(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	o, app := newOutbox(t)
	id := o.repeating()
	o.work(app)
	o.exec("UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 1; UPDATE rundesk.schedules SET next_at = now()")
	o.awaitDeliveries(1, `subject LIKE '{"user":"",%`+id+"%'")
	const toAdmins = "A schedule cannot run, because its owner, Nora, has no access to what it does."
	got := map[string]string{}
	for _, mail := range o.flush() {
		got[mail.ToName], _, _ = strings.Cut(mail.Text, "\n\nCount\nhttps://desk.example/t/acme/-/schedules/"+id+"\n")
	}
	equal(t, "mails", got, map[string]string{"Nora": "Your schedule could not run.", "Ada": toAdmins, "Adam": toAdmins})
}
