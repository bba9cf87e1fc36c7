package web_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type Parcel struct {
	ID                           int64
	TenantID, FolderID           *int64
	Name, Slug, Kind, Note, Memo string
	Nick                         *string
	Count                        int `gorm:"default:5"`
	Weight                       float32
	Seen, Due                    *time.Time
}

func (p *Parcel) BeforeSave(*gorm.DB) error {
	p.Slug = strings.ToLower(p.Name)
	return nil
}

type parcelForm struct {
	Name     string     `form:"name,required"`
	FolderID *int64     `form:"folder_id,pick=folders"`
	Kind     string     `form:"kind,choices=box|tube"`
	Note     string     `form:"note,max=12"`
	Nick     *string    `form:"nick"`
	Count    int        `form:"count"`
	Seen     *time.Time `form:"seen"`
	Due      *time.Time `form:"due,date"`
}

const parcels = "/t/acme/parcels"

func parcelResource() ix.Resource[Parcel] {
	repack := ix.Update[Parcel, repacking](staff)
	repack.Name = "repack"
	return ix.Resource[Parcel]{
		Name: "parcels", Policy: byTenant, Columns: []ix.Column[Parcel]{{Name: "name"}},
		Parents: []ix.Parent{{Resource: "folders", Column: "folder_id"}}, Filters: []ix.Filter{{Name: "weight", Range: true}},
		Record: []ix.Action[Parcel]{ix.Update[Parcel, parcelForm](staff), repack}, Resource: []ix.Action[ix.NoTarget]{ix.Create[Parcel, parcelForm](staff)},
	}
}

// newParcelSite has a parcel whose every value is one that its form would alter or refuse.
func newParcelSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) { d.others = append(d.others, parcelResource()) })
	s.exec(`UPDATE rundesk.users SET time_zone = 'Europe/Berlin';
		CREATE TABLE parcels (id bigserial PRIMARY KEY, tenant_id bigint NOT NULL, folder_id bigint, name text, slug text, kind text,
			note text, memo text, nick text, count integer DEFAULT 5, weight real, seen timestamptz, due timestamptz);
		INSERT INTO parcels VALUES (DEFAULT, 1, 777, 'First', 'first', 'legacy', E'  indented\r\nand too long\n', NULL, '', 1, 0.1,
			'2026-03-04 10:11:12.123456Z', '2026-03-04 11:45Z')`)
	return s
}

func (s *site) wantParcels(columns string, want ...string) {
	s.t.Helper()
	equal(s.t, columns, s.texts("SELECT concat_ws(' ', "+columns+") FROM parcels ORDER BY id"), want)
}

func TestAnEditKeepsWhatItLeavesAloneAndWritesWhatHooksSet(t *testing.T) {
	t.Parallel()
	s := newParcelSite(t)
	const rest = "to_jsonb(parcels) - 'name' - 'slug'"
	before := s.texts("SELECT (" + rest + ")::text FROM parcels")
	v := s.signIn("staff")
	// A browser empties a datetime-local control that is given microseconds.
	v.Get(parcels+"/1").Click("Edit").Has(1, "[name=seen][type=text]").Submit(form("name", "By Form")).Want(303)
	s.wantParcels("slug, "+rest, "by form "+before[0])
	s.bearer("staff").post(callPath, `{"action":"parcels.edit","targets":{"ids":[1]},"input":{"name":"By Script"}}`).want(200)
	s.wantParcels("slug, "+rest, "by script "+before[0])

	opened := v.Get(parcels + "/1").Click("Edit")
	opened.Submit(form("folder_id", "778", "kind", "other", "note", "still too long")).Want(422).Has(3, ".problem")
	opened.Submit(form("folder_id", "", "kind", "", "seen", "")).Want(303)
	s.wantParcels("folder_id IS NULL, kind = '', seen IS NULL", "t t t")
}

func TestSavingAgainAfterAConflictKeepsTheOthersTextAndTime(t *testing.T) {
	t.Parallel()
	s := newParcelSite(t)
	opened := s.signIn("staff").Get(parcels + "/1").Click("Edit")
	s.exec(`UPDATE parcels SET note = E'one\ntwo', seen = '2026-07-01 08:00Z', count = 2`)
	opened.Submit(form("name", "Mine", "note", "  indented\r\nand too long\r\n")).Want(409).Has(3, ".problem").Submit(nil).Want(303)
	s.wantParcels("name, note, seen = '2026-07-01 08:00Z', count", "Mine one\ntwo t 2")
}

func TestQueuedEditsConflictOnlyOverTheInputsThatTheyGive(t *testing.T) {
	t.Parallel()
	s := newParcelSite(t)
	err := s.db.Transaction(func(tx *gorm.DB) error {
		for _, input := range []url.Values{{"name": {"Queued"}}, {"kind": {"box"}}, {"count": {"3"}}} {
			call := rundesk.Call{Action: "parcels.edit", As: "staff@example.com", Tenant: "acme", IDs: []string{"1"}, Input: input}
			if _, err := s.app.Dispatch(t.Context(), tx, call); err != nil {
				return err
			}
		}
		return tx.Exec("UPDATE parcels SET count = 9, nick = 'theirs'").Error
	})
	equal(t, "the transaction's error", err, nil)
	s.work()
	await.Until(t, "the edits end", func() bool { return len(s.texts("SELECT id FROM rundesk.runs WHERE finished_at IS NOT NULL")) == 3 })
	s.wantParcels("name, kind, count, nick, folder_id", "Queued box 9 theirs 777")
	equal(t, "the states", s.texts("SELECT state FROM rundesk.runs ORDER BY state"), []string{"completed", "completed", "failed"})
}

func TestCreateTakesNullableKeysAndATypedZero(t *testing.T) {
	t.Parallel()
	s := newParcelSite(t)
	v := s.signIn("staff")
	for _, count := range []string{"0", ""} {
		v.Get("/t/acme/folders/2/parcels").Click("Add parcel").Has(1, "[name=folder_id] [value='2'][selected], [name=folder_id][value='2'][checked]").
			Submit(form("name", "New", "count", count, "folder_id", "")).Want(303)
	}
	v.Get(parcels).Click("Add parcel").Submit(form("name", "Big", "count", "99999999999")).Want(422).Says("[role=alert]", "larger than its column holds").
		Says("#field-count-about", "Count is larger")
	s.wantParcels("tenant_id, folder_id, count", "1 777 1", "1 2 0", "1 2 5")
}

func TestARangeOverRealsIncludesItsEnds(t *testing.T) {
	t.Parallel()
	v := newParcelSite(t).signIn("staff")
	v.Get(parcels+"?weight.from=0.1&weight.to=0.1").Has(1, "tbody tr")
	v.Get(parcels+"?weight.from=0.11&weight.to=1e38").Want(200).Has(0, "tbody tr")
	for _, bound := range []string{"1e399", "1e-399", "-1e39"} {
		v.Get(parcels+"?weight.to="+bound).Want(400).Says("main", "The filter “Weight”")
	}
}

func TestAnInputForAKeyMustBePicked(t *testing.T) {
	t.Parallel()
	type unpicked struct {
		FolderID *int64 `form:"folder_id"`
	}
	d, resource := newHelpDesk(), parcelResource()
	resource.Record = []ix.Action[Parcel]{ix.Update[Parcel, unpicked](staff)}
	d.others = append(d.others, resource)
	if _, err := rundesk.New(t.Context(), rundesk.Config{DatabaseURL: pgtest.EmptyURL(t), Portals: d.portals()}); err == nil || !strings.Contains(err.Error(), "add pick=folders") {
		t.Errorf("the error is %v", err)
	}
}

type repacking struct {
	Boxes int `form:"boxes,required,min=1"`
}

func (r *repacking) Prepare(_ context.Context, _ ix.Form, p *Parcel) error {
	p.Count = r.Boxes
	return nil
}

func TestAnInputThatIsNoColumnIsAlwaysChecked(t *testing.T) {
	t.Parallel()
	s := newParcelSite(t)
	v := s.signIn("staff")
	opened := v.Get(parcels + "/1").Click("Repack")
	opened.Submit(form("boxes", "0")).Want(422).Says("#field-boxes-about", "at least 1")
	opened.Submit(nil).Want(422).Says("#field-boxes-about", "is required")
	s.wantParcels("count", "1")
	opened.Submit(form("boxes", "3")).Want(303)
	s.wantParcels("count", "3")
}
