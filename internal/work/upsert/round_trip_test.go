package upsert_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

type reading struct {
	TenantID int64     `gorm:"primaryKey"`
	Site     string    `gorm:"primaryKey"`
	Day      time.Time `gorm:"primaryKey;type:date"`
	Serial   *string
	Level    *float64
	Ratio    *float32
	Sound    *bool
	TakenAt  *time.Time
	SeenAt   *time.Time
}

type readingRow struct {
	Site    string     `form:"site,required"`
	Day     time.Time  `form:"day,required,date"`
	Serial  *string    `form:"serial"`
	Level   *float64   `form:"level"`
	Ratio   *float32   `form:"ratio"`
	Sound   *bool      `form:"sound"`
	TakenAt *time.Time `form:"taken_at"`
	SeenAt  *time.Time `form:"seen_at"`
}

func newReadings(t *testing.T) desk {
	resource := ix.Resource[reading]{
		Name: "films", Policy: ix.Policy{Name: "own", Scope: ix.InTenant("tenant_id")},
		Bulk: []ix.Action[reading]{ix.Export[reading](anyone)},
		Resource: []ix.Action[ix.NoTarget]{{
			Name: "import", Allow: anyone, Do: ix.Async(ix.Import[reading, readingRow]("readings", ix.MatchBy("site", "day"), ix.Undoable(time.Hour))),
		}},
	}
	for _, name := range []string{"tenant_id", "site", "day", "serial", "level", "ratio", "sound", "taken_at", "seen_at"} {
		resource.Columns = append(resource.Columns, ix.Column[reading]{Name: name})
	}
	return newDesk(t, resource, `CREATE TABLE readings (tenant_id bigint, site text, day date, serial text UNIQUE, level float8, ratio real,
			sound boolean, taken_at timestamptz, seen_at timestamp, PRIMARY KEY (tenant_id, site, day));
		INSERT INTO readings VALUES
			(1, 'a,"b"', '2026-03-29', '007', 0.125, 0.1, false, '2026-10-25 00:30:00.123456Z', '2026-03-29 02:30:00.5'),
			(1, '1-2', '1969-12-31', '', -1e-7, 16777216, true, '1950-01-01Z', '1950-01-01'),
			(1, 'empty', '2026-01-01', NULL, NULL, NULL, NULL, NULL, NULL),
			(2, 'empty', '2026-01-01', 'theirs', 1, 1, true, NULL, NULL)`)
}

func TestAnExportOfACompositeKeyAndNullsImportsUnchangedInAnyZone(t *testing.T) {
	t.Parallel()
	d := newReadings(t)
	for _, zone := range []string{"Europe/Berlin", "America/Los_Angeles"} {
		for _, format := range []string{"csv", "xlsx"} {
			actor := acme
			actor.Zone, _ = time.LoadLocation(zone)
			run, err := d.Submit(interactiontest.Call{Action: "films.export", As: actor, All: true, Input: url.Values{"format": {format}}})
			if err != nil || run.File == nil {
				t.Fatal(run, err)
			}
			call := upload(string(run.File.Content))
			call.As = actor
			d.check(call, [4]int64{0, 0, 3, 0})
		}
	}
}

func TestAUniqueColumnAndATriggerFailTheirRowsAndTheRestIsUndone(t *testing.T) {
	t.Parallel()
	d := newReadings(t)
	d.exec(`CREATE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN NEW.level = 13 THEN NULL ELSE NEW END; END $$;
		CREATE TRIGGER vet BEFORE INSERT OR UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION vet()`)
	const everything = "SELECT * FROM readings ORDER BY 1, 2"
	before := d.rows(everything)
	run := d.submit(upload("site,day,serial,level,sound\nempty,2026-01-01,,0,no\nempty,2026-01-02,,,\nnew,2026-01-01,theirs,,\nodd,2026-01-01,,13,\n1-2,1969-12-31,,13,\n"),
		tally{1, 1, 0}, failing{"4": "already", "5": "skipped", "6": "skipped"})
	d.expect("SELECT tenant_id, day, serial, level, sound FROM readings WHERE site = 'empty' ORDER BY 1, 2", "(1,2026-01-01,,0,f) (1,2026-01-02,,,) (2,2026-01-01,theirs,1,t)")
	if _, err := d.Undo(run, interactiontest.Call{As: acme}); err != nil {
		t.Fatal(err)
	}
	d.expect(everything, before)
}

func TestTextWhoseAccentsAreOnlyStoredDifferentlyIsUnchanged(t *testing.T) {
	t.Parallel()
	const composed, decomposed = "Caf\u00e9", "Cafe\u0301"
	d := newDesk(t, byCode(), fmt.Sprintf("UPDATE films SET title = '%[1]s', note = '%[2]s' WHERE code = 'A';"+
		"UPDATE films SET title = '\u795e', note = '%[1]s' WHERE code = 'B'", composed, decomposed))
	same := upload("code,title,note\nA," + decomposed + "," + composed + "\nB,," + decomposed + "\n")
	d.check(same, [4]int64{0, 0, 2, 0})
	d.submit(same, tally{0, 0, 2}, nil)
	// Unicode takes these two ideographs for one as well, but they are drawn differently.
	d.submit(upload("code,title\nA,Cafe\u0300\nB,\ufa19\n"), tally{0, 2, 0}, nil)
}
