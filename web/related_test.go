package web_test

import (
	"context"
	"path"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const clients = "/t/acme/clients"

// Ada has an address and a profile, Bo has neither, Cy has Globex's address, and Di's is sealed.
const clientsSQL = `
	CREATE TABLE addresses (id bigserial PRIMARY KEY, tenant_id bigint NOT NULL, street text NOT NULL,
		phone text NOT NULL UNIQUE, door_code text NOT NULL DEFAULT '');
	CREATE TABLE clients (id bigserial PRIMARY KEY, tenant_id bigint NOT NULL, name text NOT NULL CHECK (name <> 'Nobody'),
		credit int NOT NULL, address_id bigint REFERENCES addresses);
	CREATE TABLE profiles (id bigserial PRIMARY KEY, client_id bigint NOT NULL REFERENCES clients, bio text NOT NULL, news bool NOT NULL DEFAULT true);
	INSERT INTO addresses (tenant_id, street, phone, door_code) VALUES
		(1, 'High Street', '111', 'code-1'), (2, 'Globex private', '222', ''), (1, 'Sealed', '333', ''), (1, 'High Street', '444', '');
	INSERT INTO clients (tenant_id, name, credit, address_id) VALUES (1, 'Ada', 8642, 1), (1, 'Bo', 0, NULL), (1, 'Cy', 0, 2), (1, 'Di', 0, 3);
	INSERT INTO profiles (client_id, bio) VALUES (1, 'Counts')`

type Address struct {
	ID, TenantID            int64
	Street, Phone, DoorCode string
}

type Client struct {
	ID, TenantID int64
	Name         string
	Credit       int
	AddressID    *int64
}

type Profile struct {
	ID, ClientID int64
	Bio          string
	News         bool `gorm:"default:true"`
}

type addressForm struct {
	Street   string `form:"street,required"`
	Phone    string `form:"phone,required"`
	DoorCode string `form:"door_code"`
}

type profileForm struct {
	Bio  string `form:"bio,required"`
	News bool   `form:"news"`
}

type clientForm struct {
	Name      string      `form:"name,required"`
	Credit    int         `form:"credit,required" default:"100"`
	AddressID *int64      `form:"address_id,pick=addresses"`
	Address   addressForm `form:"address,group" label:"Postal address"`
	Profile   profileForm `form:"profile,group"`
}

// Validate shows whether it is given the value of an input that is hidden.
func (c clientForm) Validate(context.Context, ix.Form) error {
	if c.Name == "Risky" && c.Credit > 1000 {
		return ix.Invalid("name", "cannot go with so much credit")
	}
	return nil
}

// clientBook is the resources of clientsSQL. Managers alone see a credit and a door code, and Colleague may not write addresses.
type clientBook struct {
	clients   ix.Resource[Client]
	addresses ix.Resource[Address]
	profiles  ix.Resource[Profile]
}

func newClientBook() *clientBook {
	editors := ix.Roles("staff", "manager")
	notColleague := func(a ix.Actor) bool { return editors(a) && !colleague(a) }
	editAddress := ix.Update[Address, addressForm](notColleague)
	editAddress.When = func(_ ix.Actor, address *Address) error {
		if address.Street == "Sealed" {
			return ix.Failf("It is sealed.")
		}
		return nil
	}
	editClient := ix.Update[Client, clientForm](editors)
	editClient.ShareWith = ix.Members
	return &clientBook{
		clients: ix.Resource[Client]{
			Name: "clients", Policy: byTenant, Title: func(c *Client) string { return c.Name },
			Columns:  []ix.Column[Client]{{Name: "name"}, {Name: "credit", Allow: managers}, {Name: "address_id", Link: "addresses"}},
			Record:   []ix.Action[Client]{editClient},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[Client, clientForm](editors)},
		},
		addresses: ix.Resource[Address]{
			Name: "addresses", Order: "id", Title: func(a *Address) string { return a.Street },
			Subtitle: func(a *Address) string { return strings.TrimSpace("Phone " + a.Phone + " " + a.DoorCode) },
			Policy:   byTenant.Narrow("listed", func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("phone <> 'unlisted'") }),
			Columns:  []ix.Column[Address]{{Name: "street"}, {Name: "door_code", Allow: managers}},
			Record:   []ix.Action[Address]{editAddress},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[Address, addressForm](notColleague)},
		},
		profiles: ix.Resource[Profile]{
			Name: "profiles", Parents: []ix.Parent{{Resource: "clients", Column: "client_id"}},
			Policy: ix.Policy{Name: "by-client", Scope: func(db *gorm.DB, a ix.Actor) *gorm.DB {
				return db.Where("bio <> 'hidden' AND client_id IN (SELECT id FROM clients WHERE tenant_id = ?)", a.TenantID)
			}},
			Record:   []ix.Action[Profile]{ix.Update[Profile, profileForm](editors)},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[Profile, profileForm](editors)},
		},
	}
}

func (b *clientBook) serve(t *testing.T) (s *site, staff, manager caller) {
	t.Helper()
	s, staff, manager = newGatedSite(t, func(d *helpDesk, _ *rundesk.Config) { d.others = append(d.others, b.clients, b.addresses, b.profiles) })
	s.exec(clientsSQL)
	return s, staff, manager
}

func editClient(v *webtest.Visitor, id string) *webtest.Page {
	return v.Get(clients + "/" + id).Click("Edit")
}

func (c caller) editClient(id, input string, fields ...string) answer {
	c.t.Helper()
	fields = append(fields, `"action":"clients.edit"`, onIDs(id), `"input":{`+input+`}`)
	return c.post(callPath, "{"+strings.Join(fields, ",")+"}")
}

// wantClient compares a client, with their address and their profile, to one line.
func (s *site) wantClient(id int, want string) {
	s.t.Helper()
	equal(s.t, "the client", s.texts(`SELECT concat_ws(' ', name, credit, street, phone, nullif(door_code, ''), bio, news) FROM clients
		LEFT JOIN addresses ON addresses.id = address_id LEFT JOIN profiles ON client_id = clients.id WHERE clients.id = ?`, id), []string{want})
}

const adaAsStored = "Ada 8642 High Street 111 code-1 Counts t"

func TestAnEditWritesItsRelatedRecordsOrNothing(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	opened := editClient(s.signIn("staff"), "1").Says(".group > legend", "Postal address", "Profile").Has(1, ".group [name='address.phone'][value='111'][required]")
	opened.Submit(form("name", "Ann", "address.phone", "444")).Want(422).Says("[id='field-address.phone-about']", "Phone is already in use")
	opened.Submit(form("name", "Nobody", "address.phone", "555")).Want(422).Says("#field-name-about", "is not a value that the database takes")
	opened.Submit(form("name", "Ann", "address.phone", "unlisted")).Want(422).Says("main", "the address would be outside what you may see")
	opened.Submit(form("address.phone", "")).Want(422).Says("main", "Phone is required")
	s.wantClient(1, adaAsStored)

	opened.Submit(form("name", "Ann", "address.phone", "555", "profile.bio", "Writes")).Follow().Says("main", "Ann has been saved")
	s.wantClient(1, "Ann 8642 High Street 555 code-1 Writes t")
	staff.editClient("1", `"address":{"street":"Low Road"}`).refused(422, "is a group", "such as address.street")
	staff.editClient("1", `"address.street":"Low Road"`).want(200)
	s.wantClient(1, "Ann 8642 Low Road 555 code-1 Writes t")
	s.signIn("staff").Get(runs+"/"+s.texts("SELECT id FROM rundesk.runs ORDER BY id DESC")[0]).Says("#inputs", "Postal address: Street", "Low Road")
}

func TestAnEditNoticesAChangeToARelatedRecord(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	opened := editClient(s.signIn("staff"), "1")
	s.exec("UPDATE addresses SET street = 'New Street' WHERE id = 1")
	again := opened.Submit(form("address.phone", "555")).Want(409).Says("main", "Street was changed to “New Street”")
	s.wantClient(1, "Ada 8642 New Street 111 code-1 Counts t")
	again.Submit(nil).Follow()
	s.wantClient(1, "Ada 8642 New Street 555 code-1 Counts t")

	// The address is read again once its lock is had.
	other := s.db.Begin()
	defer other.Rollback()
	other.Exec("UPDATE addresses SET phone = '666' WHERE id = 1")
	reply := make(chan answer)
	go func() { reply <- staff.editClient("1", `"address.phone":"777"`) }()
	s.awaitWaiters(1)
	other.Commit()
	(<-reply).refused(409, "address.phone", "was changed")
	s.wantClient(1, "Ada 8642 New Street 666 code-1 Counts t")
}

func TestARelatedRecordThatIsMissingIsMadeOnlyIfItIsFilledIn(t *testing.T) {
	t.Parallel()
	s, _, _ := newClientBook().serve(t)
	v := s.signIn("staff")
	editClient(v, "2").Has(0, ".group [required]").Says(".group", "leave all of it empty").Submit(form("name", "Bob")).Follow()
	s.wantClient(2, "Bob 0")
	editClient(v, "2").Submit(form("address.street", "Mill Lane")).Want(422).Says("main", "Phone is required").Omits("Bio is required")
	editClient(v, "2").Submit(form("address.street", "Mill Lane", "address.phone", "555", "profile.bio", "Mills")).Follow()
	s.wantClient(2, "Bob 0 Mill Lane 555 Mills f")
	equal(t, "the new address's tenant", s.texts("SELECT tenant_id FROM addresses WHERE phone = '555'"), []string{"1"})
}

func TestCreateMakesTheRelatedRecordsThatAreFilledIn(t *testing.T) {
	t.Parallel()
	s, _, _ := newClientBook().serve(t)
	add := func(pairs ...string) *webtest.Page {
		return s.signIn("staff").Get(clients).Click("Add client").Submit(form(pairs...))
	}
	add("name", "Ed").Follow()
	add("name", "Flo", "address.street", "Quay", "address.phone", "555", "profile.bio", "Sails", "profile.news", "true").Follow()
	add("name", "Gus", "address_id", "4").Follow()
	s.wantClient(5, "Ed 100")
	s.wantClient(6, "Flo 100 Quay 555 Sails t")
	s.wantClient(7, "Gus 100 High Street 444")
	add("name", "Hal", "address_id", "4", "address.street", "Quay", "address.phone", "666").Want(422).Says("main", "not both at once")
	add("name", "Nobody", "address.street", "Quay", "address.phone", "666").Want(422)
	equal(t, "addresses", s.texts("SELECT count(*) FROM addresses"), []string{"5"})
}

func TestALinkAndItsRecordCannotChangeInOneEdit(t *testing.T) {
	t.Parallel()
	s, _, _ := newClientBook().serve(t)
	opened := editClient(s.signIn("staff"), "1")
	for _, link := range []string{"4", ""} {
		opened.Submit(form("address_id", link, "address.phone", "555")).Want(422).
			Says("#field-address_id-about", "cannot be changed together with the values under “Postal address”")
	}
	s.wantClient(1, adaAsStored)
	opened.Submit(form("address_id", "4")).Follow()
	s.wantClient(1, "Ada 8642 High Street 444 Counts t")
	equal(t, "the former address", s.texts("SELECT phone FROM addresses WHERE id = 1"), []string{"111"})
}

func TestARelatedRecordGoesThroughItsOwnResourcesRules(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	const addressInputs = "[name^='address.']"
	editClient(s.signIn("colleague"), "1").Has(0, addressInputs).Submit(form("name", "Ann")).Follow()
	s.bearer("colleague").editClient("1", `"address.phone":"555"`).refused(422, "is not an input of this action")
	for _, id := range []string{"3", "4"} {
		editClient(s.signIn("staff"), id).Has(0, addressInputs).Omits("Globex private").Submit(form("name", "Renamed")).Follow()
		staff.editClient(id, `"address.phone":"555"`).refused(422, "you cannot change the address of this client")
	}
	s.wantClient(3, "Renamed 0 Globex private 222")

	// No second profile is made beside one that is out of scope, and neither of two is chosen.
	s.exec("INSERT INTO profiles (client_id, bio) VALUES (2, 'hidden'), (1, 'Another')")
	for _, id := range []string{"1", "2"} {
		staff.editClient(id, `"profile.bio":"new"`).refused(422, "you cannot change the profile of this client")
	}
	equal(t, "phones", s.texts("SELECT phone FROM addresses ORDER BY id"), []string{"111", "222", "333", "444"})
}

func TestAFormIsNoWayRoundTheApprovalOfARelatedRecordsOwnEdit(t *testing.T) {
	t.Parallel()
	book := newClientBook()
	book.addresses.Record[0].Approval = &ix.Approval{Approvers: managers, ByActor: func(a ix.Actor) bool { return !managers(a) }}
	s, staff, manager := book.serve(t)
	staff.editClient("1", `"address.phone":"555"`).refused(422, "is not an input of this action")
	manager.editClient("1", `"address.phone":"666"`).want(200)
	s.wantClient(1, "Ada 8642 High Street 666 code-1 Counts t")
}

func TestAStoredEditStopsWhenItsRelatedRecordIsOutOfReach(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	execution := staff.editClient("1", `"address.phone":"555"`, executed("async")).execution()
	s.exec("UPDATE addresses SET tenant_id = 2 WHERE id = 1")
	s.work().signIn("staff").Get(runPage(execution)).Ends("Failed").Says("main", "you cannot change the address of this client")
	s.wantClient(1, adaAsStored)
}

func TestBuiltInFormsLeaveOutAColumnThatTheActorMayNotSee(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	v := s.signIn("staff")
	opened := editClient(v, "1").Has(0, "[name=credit], [name='address.door_code']").Omits("8642", "code-1")
	s.exec("UPDATE clients SET credit = 9753 WHERE id = 1; UPDATE addresses SET door_code = 'code-2' WHERE id = 1")
	const version = "[name=_version]"
	equal(t, "the version, after hidden values have changed", editClient(v, "1").Attrs(version, "value"), opened.Attrs(version, "value"))

	// A digest that is sent for a hidden input is never compared, so it cannot test a guess.
	guess := strings.ReplaceAll(opened.Attrs(version, "value")[0], "x", "0123456789abcdef")
	opened.Submit(form("_version", guess, "name", "")).Want(422).Omits("9753", "code-2")
	opened.Submit(form("name", "Risky")).Want(422).Says("main", "cannot go with so much credit")
	opened.Submit(form("credit", "1")).Want(422).Says("main", "Credit is not an input of this action")
	staff.editClient("1", `"credit":9753`).refused(422, "is not an input of this action")
	opened.Submit(form("_version", guess, "name", "Ann", "address.phone", "555")).Follow()
	s.wantClient(1, "Ann 9753 High Street 555 code-2 Counts t")

	editClient(s.signIn("manager"), "1").Submit(form("credit", "7", "address.door_code", "code-3")).Follow()
	s.wantClient(1, "Ann 7 High Street 555 code-3 Counts t")
}

func TestAFormThatOpenedUnderOtherRolesIsNotSavedAsItStands(t *testing.T) {
	t.Parallel()
	s, _, _ := newClientBook().serve(t)
	without, with := editClient(s.signIn("staff"), "1"), editClient(s.signIn("manager"), "1")
	s.demote("Manager")
	s.exec("UPDATE rundesk.memberships SET role = 'manager' WHERE user_id = 1")
	with.Submit(form("credit", "1")).Want(422).Says("main", "Credit is not an input of this action")
	without.Submit(form("name", "Ann")).Want(409).Has(1, "[name=credit][value='8642']").Submit(nil).Follow()
	s.wantClient(1, "Ann 8642 High Street 111 code-1 Counts t")
}

func TestTheConflictOfAStoredEditQuotesNoRestrictedValue(t *testing.T) {
	t.Parallel()
	s, staff, manager := newClientBook().serve(t)
	execution := manager.editClient("1", `"credit":4321`, executed("async")).execution()
	s.exec("UPDATE clients SET credit = 9753 WHERE id = 1")
	s.work().signIn("staff").Get(runPage(execution)).Ends("Failed").Says("main", "Someone changed this client").Omits("4321", "9753", "8642")
	staff.get("/v1/executions/"+path.Base(execution)).want(200).Omits("4321", "9753", "8642")
}

func TestAPickerTellsNamesakesApartByASecondLineOrElseByTheKey(t *testing.T) {
	t.Parallel()
	book := newClientBook()
	book.addresses.Subtitle = func(a *Address) string { return a.DoorCode }
	s, _, _ := book.serve(t)
	const picker = "#field-address_id"
	editClient(s.signIn("manager"), "1").Says(picker+" .two-lines small", "code-1").Omits("(Address 1)")
	editClient(s.signIn("staff"), "1").Says(picker, "High Street (Address 1)", "High Street (Address 4)").Omits("code-1")
}

type dialling struct {
	Name    string `form:"name"`
	Address struct {
		Phone  string `form:"phone"`
		Prefix string `form:"prefix"`
	} `form:"address,group"`
}

func (dialling) Prepare(context.Context, ix.Form, *Client) error { return nil }

func TestAnInputThatIsNoColumnIsHiddenWithItsGroup(t *testing.T) {
	t.Parallel()
	book := newClientBook()
	book.clients.Record = []ix.Action[Client]{ix.Update[Client, dialling](staff)}
	s, _, _ := book.serve(t)
	editClient(s.signIn("staff"), "1").Has(2, ".group input")
	editClient(s.signIn("colleague"), "1").Has(0, ".group")
}

func TestTheRetryOfAnEditHasTheInputsOfWhoeverAsksForIt(t *testing.T) {
	t.Parallel()
	s, staff, _ := newClientBook().serve(t)
	s.work().exec("ALTER TABLE clients ADD CONSTRAINT for_now CHECK (name NOT IN ('Ann', 'Bob'))")
	own, others := staff.editClient("1", `"name":"Ann"`, executed("async")).execution(), staff.editClient("2", `"name":"Bob"`, executed("async")).execution()
	staff.ended(own, "failed")
	staff.ended(others, "failed")
	s.exec("ALTER TABLE clients DROP CONSTRAINT for_now; UPDATE clients SET credit = 9753 WHERE id = 1")

	staff.ended(staff.post(own+"/retry", "{}").execution(), "completed")
	s.wantClient(1, "Ann 9753 High Street 111 code-1 Counts t")
	admin := s.bearer("admin")
	admin.ended(admin.post(others+"/retry", `{"input":{"credit":5}}`).execution(), "completed")
	s.wantClient(2, "Bob 5")
}
