package web_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type Contact struct {
	ID                 uuid.UUID `gorm:"type:uuid"`
	TenantID, FolderID int64
	Name, Code, PIN    string
	Active             bool       `gorm:"default:true"`
	Born               *time.Time `gorm:"type:date"`
	Editor             string
	Visits             int
	UpdatedAt          time.Time
}

type contactForm struct {
	Name   string     `form:"name,required"`
	Code   string     `form:"code" default:"new"`
	PIN    string     `form:"pin,secret"`
	Active bool       `form:"active"`
	Born   *time.Time `form:"born,date"`
}

func (*contactForm) Prepare(_ context.Context, f ix.Form, c *Contact) error {
	c.Editor = f.Actor.Name
	return nil
}

const (
	contacts = "/t/acme/contacts"
	ada      = contacts + "/00000000-0000-0000-0000-000000000001"
)

func withContacts(d *helpDesk, _ *rundesk.Config) {
	remove := ix.Delete[Contact](staff)
	d.others = append(d.others, ix.Resource[Contact]{
		Name: "contacts", Title: func(c *Contact) string { return c.Name }, Columns: []ix.Column[Contact]{{Name: "name"}, {Name: "code"}},
		Policy:  byTenant.Narrow("shown", func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("code <> 'hidden'") }),
		Parents: []ix.Parent{{Resource: "folders", Column: "folder_id"}},
		Filters: []ix.Filter{{Name: "born", Range: true}, {Name: "visits", Range: true}, {Name: "updated_at", Range: true}},
		Record:  []ix.Action[Contact]{ix.Update[Contact, contactForm](staff), remove},
		Bulk:    []ix.Action[Contact]{remove}, Resource: []ix.Action[ix.NoTarget]{ix.Create[Contact, contactForm](staff)},
	})
}

func (s *site) addContacts() *site {
	s.exec(`
		CREATE TABLE contacts (id uuid PRIMARY KEY, tenant_id bigint NOT NULL, folder_id bigint NOT NULL DEFAULT 1,
			name varchar(30) NOT NULL CHECK (name <> 'Nobody'), code text NOT NULL, pin text NOT NULL DEFAULT '1234',
			active boolean NOT NULL DEFAULT true, born date, editor text NOT NULL DEFAULT '', visits integer NOT NULL DEFAULT 0,
			updated_at timestamptz NOT NULL DEFAULT '2026-01-15 12:00Z', UNIQUE (tenant_id, code));
		CREATE TABLE letters (contact_id uuid REFERENCES contacts DEFERRABLE INITIALLY DEFERRED);
		INSERT INTO contacts (id, tenant_id, name, code) VALUES ('00000000-0000-0000-0000-000000000001', 1, 'Ada', ''),
			('00000000-0000-0000-0000-000000000002', 1, 'Bo', 'b'), ('00000000-0000-0000-0000-000000000009', 2, 'Globex private', 'g')`)
	return s
}

func (s *site) wantContacts(columns string, want ...string) {
	s.t.Helper()
	equal(s.t, columns, s.texts("SELECT concat_ws(' ', "+columns+") FROM contacts WHERE tenant_id = 1 ORDER BY id"), want)
}

func TestCreateFillsInTheTenantTheParentAndTheKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts).addContacts()
	v := s.signIn("staff")
	v.Get("/t/acme/folders/2/contacts").Click("Add contact").Submit(form("name", "Cy", "born", "1990-02-03", "tenant_id", "2")).Follow().
		Says("#flash", "Cy has been added").Says("h1", "Cy")
	s.wantContacts("name, folder_id, code, active, born, editor", "Ada 1  t ", "Bo 1 b t ", "Cy 2 new f 1990-02-03 Staff")
	s.signIn("viewer").Get(contacts).Omits("Add contact")
}

func TestWhatTheDatabaseOrThePolicyRefusesComesBackOnTheForm(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts).addContacts()
	v := s.signIn("staff")
	for _, opened := range []*webtest.Page{v.Get(contacts).Click("Add contact"), v.Get(ada).Click("Edit")} {
		opened.Submit(form("name", "Kept", "code", "b")).Want(422).Says("#field-code-about", "Code is already in use.").Has(1, "[value=Kept]")
		opened.Submit(form("name", "Nobody")).Want(422).Says("#field-name-about", "is not a value that the database takes")
		opened.Submit(form("name", strings.Repeat("x", 31))).Want(422).Says("[role=alert]", "longer than its column holds").
			Says("#field-name-about", "Name is longer than its column holds.")
		opened.Submit(form("name", "Gone", "code", "hidden")).Want(422).Says("[role=alert]", "outside what you may see")
	}
	s.wantContacts("name", "Ada", "Bo")
	s.wantRuns(0)
}

func TestEditOpensOnTheRecordAndWritesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts).addContacts()
	opened := s.signIn("staff").Get(ada).Click("Edit").Omits("1234")
	s.exec("UPDATE contacts SET visits = 7")
	opened.Submit(form("name", "Ada L")).LeadsTo(ada).Follow().Says("#flash", "Ada L has been saved.")
	s.wantContacts("name, code, pin, active, visits, editor, updated_at > '2026-01-16'", "Ada L  1234 t 7 Staff t", "Bo b 1234 t 7  f")

	s.bearer("colleague").post(callPath, `{"action":"contacts.edit","targets":{"ids":["`+ada[len(contacts)+1:]+`"]},"input":{"active":false,"pin":"9"}}`).want(200)
	s.wantContacts("name, code, pin, active", "Ada L  9 f", "Bo b 1234 t")
}

func TestAnEditOfAChangedRecordIsRefusedAndLosesNeitherChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts).addContacts()
	mine, theirs := s.signIn("staff").Get(ada).Click("Edit"), s.signIn("colleague").Get(ada).Click("Edit")
	theirs.Submit(form("name", "Theirs", "code", "their-code")).Want(303)
	again := mine.Submit(form("name", "Mine", "born", "2000-01-01")).Want(409).Says("[role=alert]", "Someone changed this contact").
		Says("#field-name-about", "Name was changed to “Theirs”.").Has(2, ".problem")
	s.wantContacts("name, code, born", "Theirs their-code", "Bo b")
	mine.Submit(form("name", "Unversioned", "_version", "")).Want(409)
	again.Submit(nil).Want(303)
	s.wantContacts("name, code, born", "Mine their-code 2000-01-01", "Bo b")
}

func TestAnApprovedEditIsCheckedWhenItRuns(t *testing.T) {
	t.Parallel()
	type subject struct{ Subject string }
	s, requester, manager := newGatedSite(t, func(d *helpDesk, _ *rundesk.Config) {
		edit := ix.Update[Ticket, subject](staff)
		edit.Approval = &ix.Approval{Approvers: ix.Roles("manager")}
		d.tickets.Record = append(d.tickets.Record, edit)
	})
	first := requester.call("edit", onIDs("1"), `"input":{"subject":"First"}`).pending()
	second := requester.call("edit", onIDs("1"), `"input":{"subject":"Second"}`).pending()
	manager.post(first+"/approve", "").is("execution.outcome", "completed")
	manager.post(second+"/approve", "").is("execution.outcome", "failed")
	s.wantSubjects("First")
}

func TestDeleteIsAllOrNothingAndNamesWhatIsReferredTo(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record = append(d.tickets.Record, ix.Delete[Ticket](staff))
	}).addContacts()
	v := s.signIn("staff")
	s.exec("INSERT INTO letters SELECT id FROM contacts WHERE name = 'Bo'")
	v.Post(contacts+"/actions/delete/select", form("all", "1")).Follow().Submit(nil).Want(422).Says("[role=alert]", "Bo cannot be deleted while other records refer to it, in the table “")
	s.wantContacts("name", "Ada", "Bo")
	v.Get(ada).Click("Delete").Submit(nil).LeadsTo(contacts)
	s.wantContacts("name", "Bo")
	v.Get(contacts + "/00000000-0000-0000-0000-000000000009/actions/delete").Want(404)

	v.Get(tickets + "/1").Click("Delete").Submit(nil).LeadsTo(tickets)
	equal(t, "soft-deleted", s.texts("SELECT id FROM tickets WHERE deleted_at IS NOT NULL"), []string{"1"})
}

func TestFaultyBuiltInActionsAndRangesAreNamed(t *testing.T) {
	t.Parallel()
	type faulty struct {
		Title   string
		Touches string
	}
	d := newHelpDesk()
	d.tickets.Bulk = append(d.tickets.Bulk, ix.Update[Ticket, faulty](staff))
	d.tickets.Resource = append(d.tickets.Resource, ix.Create[Contact, contactForm](staff))
	d.tickets.Filters = []ix.Filter{{Name: "subject", Range: true}, {Name: "id", Range: true, Choices: ix.Choices("1")}}
	_, err := rundesk.New(t.Context(), rundesk.Config{DatabaseURL: pgtest.EmptyURL(t), Portals: d.portals()})
	for _, want := range []string{
		"belongs in Record", `"title" is not a column`, `"touches" is a string, but its field`, "is for web_test.Contact, but the resource",
		"not a time or a number", "takes no Choices",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestRangesIncludeBothEndsAndCountDaysInTheReadersZone(t *testing.T) {
	t.Parallel()
	s := newSite(t, withContacts).addContacts()
	// In Santiago, 6 September 2026 has no midnight: it begins at 04:00 UTC.
	s.exec(`UPDATE rundesk.users SET time_zone = 'America/Santiago';
		UPDATE contacts SET born = '2000-01-01', visits = 5, updated_at = '2026-09-06 03:59:59Z';
		UPDATE contacts SET born = '2000-01-02', visits = 6, updated_at = '2026-09-06 04:00Z' WHERE name = 'Bo'`)
	v := s.signIn("staff")
	for query, want := range map[string]string{
		"born.from=2000-01-02": "Bo", "born.to=2000-01-01": "Ada", "born.from=2000-01-01&born.to=2000-01-02": "BoAda",
		"visits.from=5.5": "Bo", "visits.to=5": "Ada", "visits.from=7": "", "visits.to=1e30&visits.from=": "BoAda",
		"updated_at.from=2026-09-06": "Bo", "updated_at.to=2026-09-05": "Ada", "updated_at.to=9999-12-31": "BoAda",
	} {
		equal(t, query, strings.ReplaceAll(v.Get(contacts+"?"+query).Want(200).Words("tbody th"), " ", ""), want)
	}
	v.Get(contacts+"?visits.from=1,234").Want(400).Says("main", "The filter “Visits”")
	v.Get(contacts+"?born.to=03/04/2000").Want(400).Says("main", "day first or month first")

	v.Get(contacts+"?visits.from=6&select=all").Press("Delete", nil).Follow().Says("#targets", "1 contact", "Visits from 6")
	c := s.bearer("staff")
	c.post(callPath, `{"action":"contacts.delete","targets":{"filter":{"visits.from":""}}}`).refused(400, "is empty")
	c.post(callPath, `{"action":"contacts.delete","targets":{"filter":{"visits.to":5}}}`).want(200)
	s.wantContacts("name", "Bo")
}
