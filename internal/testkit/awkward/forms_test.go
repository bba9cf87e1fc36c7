package awkward_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// These tests are of forms on tables whose keys, and whose references to each other, have several columns.

var everyRow = ix.Policy{Name: "all", Scope: ix.Everything}

// A slot's key has a separator in its text, and a zero. The slot of the depot "closed" is out of scope.
const slotsSQL = `
	CREATE TABLE depots (code text PRIMARY KEY);
	CREATE TABLE slots (depot text REFERENCES depots, number int, label text NOT NULL DEFAULT '', PRIMARY KEY (depot, number));
	CREATE TABLE parcels (id serial PRIMARY KEY, depot text NOT NULL REFERENCES depots, slot int, note text NOT NULL DEFAULT '',
		FOREIGN KEY (depot, slot) REFERENCES slots);
	CREATE TABLE checks (depot text, slot int, day date, passed bool NOT NULL, PRIMARY KEY (depot, slot, day), FOREIGN KEY (depot, slot) REFERENCES slots);
	INSERT INTO depots VALUES ('a~b'), ('c'), ('closed');
	INSERT INTO slots VALUES ('a~b', 0, 'Floor'), ('a~b', 1, 'Shelf'), ('c', 1, 'Cage'), ('closed', 1, 'Vault');
	INSERT INTO parcels (depot, slot) VALUES ('a~b', 0)`

const floorKey, shelfKey, cageKey, vaultKey = "a%7Eb~0", "a%7Eb~1", "c~1", "closed~1"

type depot struct {
	Code string `gorm:"primaryKey"`
}

type slot struct {
	Depot  string `gorm:"primaryKey"`
	Number int    `gorm:"primaryKey"`
	Label  string
}

type parcel struct {
	ID    int
	Depot string
	Slot  *int
	Note  string
}

type slotCheck struct {
	Depot  string    `gorm:"primaryKey"`
	Slot   int       `gorm:"primaryKey"`
	Day    time.Time `gorm:"primaryKey;type:date"`
	Passed bool
}

func (slotCheck) TableName() string { return "checks" }

type slotForm struct {
	Depot  string `form:"depot,required,pick=depots"`
	Number int    `form:"number,required"`
	Label  string `form:"label"`
}

type parcelForm struct {
	Place *string `form:"place,pick=slots"`
	Note  string  `form:"note"`
	Slot  struct {
		Label string `form:"label"`
	} `form:"slots,group" label:"Slot"`
}

type parcelInDepotForm struct {
	Depot string `form:"depot,required,pick=depots"`
	Place string `form:"place,pick=slots,columns=depot|slot"`
}

type slotCheckForm struct {
	Place  string    `form:"place,required,pick=slots"`
	Day    time.Time `form:"day,required,date"`
	Passed bool      `form:"passed"`
}

type slotRow struct {
	Place string `form:"place,required,pick=slots"`
	Label string `form:"label,required"`
}

func newDepots(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	inSlot := []ix.Parent{{Resource: "slots", Column: "depot,slot"}}
	relabel := ix.PerRow("slots.relabel", func(_ context.Context, r *ix.Run[ix.Upload], row slotRow) error {
		return r.DB.Exec("INSERT INTO parcels (depot, note) VALUES ('c', ?)", row.Place+" "+row.Label).Error
	}, ix.OnFailure(ix.Continue))
	return newSite(t, setup{schema: slotsSQL},
		ix.Resource[depot]{Name: "depots", Policy: everyRow},
		ix.Resource[slot]{
			Name: "slots", Title: func(s *slot) string { return s.Label }, Parents: []ix.Parent{{Resource: "depots", Column: "depot"}},
			Policy:   ix.Policy{Name: "open", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("depot <> 'closed'") }},
			Record:   []ix.Action[slot]{ix.Update[slot, slotForm](ix.Admins)},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[slot, slotForm](ix.Admins), {Name: "import", Allow: ix.Admins, Do: ix.Async(relabel)}},
		},
		ix.Resource[parcel]{
			Name: "parcels", Policy: everyRow, Parents: inSlot,
			Record:   []ix.Action[parcel]{ix.Update[parcel, parcelForm](ix.Admins)},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[parcel, parcelInDepotForm](ix.Admins)},
		},
		ix.Resource[slotCheck]{
			Name: "checks", Policy: everyRow, Parents: inSlot,
			Record:   []ix.Action[slotCheck]{ix.Update[slotCheck, slotCheckForm](ix.Admins)},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[slotCheck, slotCheckForm](ix.Admins)},
		})
}

// form opens the form of an action at a path under the portal.
func (s *site) form(path, action string) *webtest.Page {
	s.t.Helper()
	return s.Get("/desk/" + path + "/actions/" + action).Follow()
}

func (s *site) wantRows(table string, want ...string) {
	s.t.Helper()
	equal(s.t, table, s.rowsAfter(table, "SELECT"), want)
}

func TestCreateTakesAKeyThatIsTypedOrPicked(t *testing.T) {
	s := newDepots(t)
	s.form("slots", "create").Submit(url.Values{"depot": {"c"}, "number": {"0"}, "label": {"Yard"}}).Follow().Says("h1", "Yard")
	nested := s.form("depots/"+url.PathEscape("a~b")+"/slots", "create")
	nested.Submit(url.Values{"number": {"1"}}).Want(422).Says("#field-number-about", "Number is already in use in this combination")
	nested.Submit(url.Values{"number": {"2"}, "label": {"Loft"}}).Follow().Says("h1", "Loft")
	s.form("slots", "create").Submit(url.Values{"depot": {"closed"}, "number": {"2"}}).Want(422).Says("main", "outside what you may see")
	s.wantRows("slots", "(a~b,0,Floor)", "(a~b,1,Shelf)", "(a~b,2,Loft)", "(c,0,Yard)", "(c,1,Cage)", "(closed,1,Vault)")
}

func TestCreateFillsSeveralColumnsOfAKeyFromOnePick(t *testing.T) {
	s := newDepots(t)
	opened := s.form("checks", "create").Says("#field-place", "Floor", "Cage").Omits("Vault")
	for _, key := range []string{vaultKey, "c", "c~x", "a~b~0"} {
		opened.Submit(url.Values{"place": {key}, "day": {"2030-04-03"}}).Want(422).Says("main", "Place was not found")
	}
	opened.Submit(url.Values{"place": {"c~01"}, "day": {"2030-04-03"}}).Follow()

	nested := s.form("slots/"+url.PathEscape(floorKey)+"/checks", "create").Has(1, fmt.Sprintf("[name=place][value=%q][checked]", floorKey))
	nested.Submit(url.Values{"place": {cageKey}, "day": {"2030-04-03"}}).Want(422).Says("#field-place-about", "is already in use in this combination")
	nested.Submit(url.Values{"day": {"2030-04-03"}, "passed": {"true"}}).Follow()
	s.wantRows("checks", "(a~b,0,2030-04-03,t)", "(c,1,2030-04-03,f)")
}

func TestAnEditRefusesToChangeAPartOfTheKey(t *testing.T) {
	s := newDepots(t)
	const refusal = "cannot be changed: it is part of the key"
	opened := s.form("slots/"+url.PathEscape(shelfKey), "edit")
	opened.Submit(url.Values{"number": {"7"}}).Want(422).Says("#field-number-about", refusal).Has(1, ".problem")
	opened.Submit(url.Values{"label": {"Top shelf"}}).Follow()
	s.wantRows("slots", "(a~b,0,Floor)", `(a~b,1,"Top shelf")`, "(c,1,Cage)", "(closed,1,Vault)")

	s.exec("INSERT INTO checks VALUES ('c', 1, '2030-04-03', false)")
	opened = s.form("checks/c~1~2030-04-03", "edit")
	opened.Submit(url.Values{"place": {shelfKey}}).Want(422).Says("#field-place-about", refusal).Has(1, ".problem")
	opened.Submit(url.Values{"passed": {"true"}}).Follow()
	s.wantRows("checks", "(c,1,2030-04-03,t)")
}

func TestAnEditMovesAndClearsAReferenceOfSeveralColumns(t *testing.T) {
	s := newDepots(t)
	edit := func() *webtest.Page { return s.form("parcels/1", "edit") }
	edit().Has(1, fmt.Sprintf("[name=place][value=%q][checked]", floorKey)).Submit(url.Values{"slots.label": {"Ground"}}).Follow()
	s.wantRows("slots", "(a~b,0,Ground)", "(a~b,1,Shelf)", "(c,1,Cage)", "(closed,1,Vault)")

	stale := edit()
	edit().Submit(url.Values{"place": {cageKey}}).Follow()
	s.wantRows("parcels", `(1,c,1,"")`)
	stale.Submit(url.Values{"note": {"late"}}).Want(409).Says("#field-place-about", "was changed")

	// The depot cannot be NULL, and stays.
	edit().Submit(url.Values{"place": {""}}).Follow()
	s.wantRows("parcels", `(1,c,,"")`)
}

func TestInputsThatShareAColumnMustAgree(t *testing.T) {
	s := newDepots(t)
	opened := s.form("parcels", "create")
	opened.Submit(url.Values{"depot": {"c"}, "place": {shelfKey}}).Want(422).Says("main", "contradict each other", "Depot does not go with")
	opened.Submit(url.Values{"depot": {"c"}, "place": {cageKey}}).Follow()
	s.form("parcels", "create").Submit(url.Values{"depot": {"a~b"}}).Follow()
	s.wantRows("parcels", `(1,a~b,0,"")`, `(2,c,1,"")`, `(3,a~b,,"")`)
}

func TestAnImportPicksByAKeyOfSeveralColumns(t *testing.T) {
	s := newDepots(t)
	sheet := webtest.TextFile("file", "slots.csv", "place,label\n"+floorKey+",x\n"+vaultKey+",y\nc,z\n")
	s.form("slots", "import").Upload(nil, sheet).Want(200).Submit(nil).Follow().Ends("Completed with errors").Says("#failures", "Row 3", "Row 4", "was not found")
	equal(t, "notes", s.texts("SELECT note FROM parcels WHERE note <> ''"), []string{floorKey + " x"})
}

func TestAScriptPicksByAKeyOfSeveralColumns(t *testing.T) {
	s := newDepots(t)
	store := accounts.Store{DB: s.db}
	actor, err := store.ActorByEmail(t.Context(), "ann@example.com", "")
	must(t, err)
	token, err := store.CreateToken(t.Context(), actor, "tests", nil)
	must(t, err)
	move := func(key string) *webtest.Page {
		header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		body := `{"action":"parcels.edit","targets":{"ids":[1]},"input":{"place":"` + key + `"}}`
		return webtest.NewVisitor(t, s.Base).Do(http.MethodPost, "/v1/actions/call", header, strings.NewReader(body))
	}
	move(vaultKey).Want(422).Says("body", "was not found")
	move(shelfKey).Want(200)
	s.wantRows("parcels", `(1,a~b,1,"")`)
}

type employee struct {
	ID, BossID  int
	Name, Phone string
}

type employeeForm struct {
	Name string `form:"name"`
	Boss struct {
		Phone string `form:"phone"`
	} `form:"boss,group"`
}

func TestARelatedRecordMayBeTheRecordItselfOrBeChangedByATrigger(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `
		CREATE TABLE employees (id int PRIMARY KEY, boss_id int REFERENCES employees, name text NOT NULL, phone text NOT NULL);
		INSERT INTO employees VALUES (1, 1, 'Ada', '1'), (2, 1, 'Bo', '2'), (3, NULL, 'Cy', '3');
		CREATE FUNCTION forward() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			UPDATE employees SET phone = 'via ' || NEW.phone WHERE id = 2; RETURN NULL; END $$;
		CREATE TRIGGER forward AFTER UPDATE OF phone ON employees FOR EACH ROW WHEN (NEW.id = 1) EXECUTE FUNCTION forward()`},
		ix.Resource[employee]{
			Name: "employees", Policy: everyRow, Columns: []ix.Column[employee]{{Name: "boss_id", Link: "employees"}},
			Record: []ix.Action[employee]{ix.Update[employee, employeeForm](ix.Admins)},
		})
	s.form("employees/1", "edit").Submit(url.Values{"name": {"Ann"}, "boss.phone": {"7"}}).Follow()
	s.wantRows("employees", "(1,1,Ann,7)", `(2,1,Bo,"via 7")`, "(3,,Cy,3)")
	s.form("employees/2", "edit").Submit(url.Values{"name": {"Bob"}, "boss.phone": {"8"}}).Follow()
	// Cy has no boss, and nobody may add one.
	s.form("employees/3", "edit").Has(0, ".group").Submit(url.Values{"name": {"Cyd"}}).Follow()
	s.wantRows("employees", "(1,1,Ann,8)", `(2,1,Bob,"via 8")`, "(3,,Cyd,3)")
}

type member struct {
	ID, HomeID int
	Name       string
}

type home struct {
	ID   int
	Town string
}

type homeForm struct {
	Town string `form:"town,required"`
}

type memberForm struct {
	Name string   `form:"name,required"`
	Home homeForm `form:"home,group"`
}

func TestCreateMakesARequiredRecordWhoseScopeGoesThroughItsOwner(t *testing.T) {
	t.Parallel()
	closed := ix.Create[member, memberForm](ix.Admins)
	closed.Name, closed.Label, closed.AllowInputs = "enrol", "Enrol", map[string]func(ix.Actor) bool{"home": func(ix.Actor) bool { return false }}
	s := newSite(t, setup{schema: `
		CREATE TABLE homes (id serial PRIMARY KEY, town text NOT NULL);
		CREATE TABLE members (id serial PRIMARY KEY, home_id int NOT NULL REFERENCES homes, name text NOT NULL)`},
		ix.Resource[home]{
			Name: "homes", Resource: []ix.Action[ix.NoTarget]{ix.Create[home, homeForm](ix.Admins)},
			Policy: ix.Policy{Name: "lived-in", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("id IN (SELECT home_id FROM members)") }},
		},
		ix.Resource[member]{
			Name: "members", Policy: everyRow, Parents: []ix.Parent{{Resource: "homes", Column: "home_id"}},
			Resource: []ix.Action[ix.NoTarget]{ix.Create[member, memberForm](ix.Admins), closed},
		})
	s.Get("/desk/members/actions/enrol").Want(403).Says("main", "needs an input that they may not give")
	opened := s.form("members", "create").Has(1, ".group [required]")
	opened.Submit(url.Values{"name": {"Ada"}}).Want(422).Says("main", "Town is required")
	opened.Submit(url.Values{"name": {"Ada"}, "home.town": {"Ely"}}).Follow()
	// Under a home, that is the home.
	s.form("homes/1/members", "create").Has(0, ".group").Submit(url.Values{"name": {"Bo"}}).Follow()
	s.wantRows("homes", "(1,Ely)")
	s.wantRows("members", "(1,1,Ada)", "(2,1,Bo)")
}
