package upsert_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestOnlyTheFilesColumnsAreWrittenAndRequiredIsForNewRecords(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	untouched := "SELECT xmin::text, * FROM films WHERE id > 1 ORDER BY id"
	before := d.rows(untouched)
	d.submit(upload("code,price\nA,9\nB,2.0\nC,4\n"), tally{0, 1, 1}, failing{"4": "Title is required for a new film"})
	d.expect("SELECT title, price, stock, rating, note, listed, updated_at > created_at FROM films WHERE id = 1", "(Alpha,9.00,10,PG,first,t,t)")
	d.expect(untouched, before)
}

func TestEmptyCellsLeaveValuesAloneAndNewRecordsGetDefaults(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	file := upload("code,title,price,stock,rating,note,listed,shown_at\nA,,,,,,,\nB,,,0,,late,no,2026-03-04T05:06:00Z\nC,Gamma,4,,,,,\nD,Delta,0,0,R,x,no,\n")
	d.submit(file, tally{2, 1, 1}, nil)
	d.expect("SELECT tenant_id, code, title, price, stock, rating, note, listed, created_at > '2021-01-01' FROM films WHERE tenant_id = 1 ORDER BY code",
		`(1,A,Alpha,1.50,10,PG,first,t,f) (1,B,Beta,2.00,0,PG,late,f,f) (1,C,Gamma,4.00,5,G,,t,t) (1,D,Delta,0.00,0,R,x,f,t)`)
	d.submit(file, tally{0, 0, 4}, nil)
}

func TestValidateSeesTheRecordsValuesWhereTheFileHasNone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(), "UPDATE films SET price = 0 WHERE code = 'B'")
	d.submit(upload("code,rating\nA,X\nB,X\n"), tally{0, 1, 0}, failing{"3": "rating (column B) cannot be X for a free film"})
}

func TestAnImportCanOnlyCreateOrOnlyUpdate(t *testing.T) {
	t.Parallel()
	file := upload("code,title,price\nA,New,1\nC,Gamma,1\n")
	newDesk(t, byCode(ix.OnlyCreate())).submit(file, tally{1, 0, 0}, failing{"2": "exists already"})
	newDesk(t, byCode(ix.OnlyUpdate())).submit(file, tally{0, 1, 0}, failing{"3": "matches no film"})
	newDesk(t, films(ix.Import[film, filmRow]("films.import", ix.OnlyCreate()))).submit(file, tally{1, 0, 0}, failing{"2": "already"})
}

func TestRowsOfAnotherTenantAreRefused(t *testing.T) {
	t.Parallel()
	for _, header := range []string{"tenant_id", "Tenant"} {
		d := newDesk(t, byCode())
		d.submit(upload("code,title,price,"+header+"\nA,Theirs,3,2\nB,Ours,2,1\nC,c,1,ACME\nD,d,1,Acme Ltd\nE,e,1,\nF,f,1,Globex\n"),
			tally{3, 1, 0}, failing{"2": "another tenant", "7": "“Globex”"})
		d.expect("SELECT title FROM films WHERE code = 'A' ORDER BY id", "(Alpha) (Theirs)")
	}
}

// numbered is a file of films N0 and on, at a price of 1 but for those in prices.
func numbered(count int, title string, prices map[int]string) interactiontest.Call {
	var file strings.Builder
	file.WriteString("code,title,price\n")
	for i := range count {
		price, odd := prices[i]
		if !odd {
			price = "1"
		}
		fmt.Fprintf(&file, "N%d,%s,%s\n", i, title, price)
	}
	return upload(file.String())
}

func TestWhatTheDatabaseOrTheScopeRefusesFailsItsRowAlone(t *testing.T) {
	t.Parallel()
	cheap := byCode()
	cheap.Policy.Scope = func(db *gorm.DB, actor ix.Actor) *gorm.DB {
		return ix.InTenant("tenant_id")(db, actor).Where("price < 100")
	}
	d := newDesk(t, cheap)
	d.submit(numbered(400, "t", map[int]string{100: "13", 200: "500", 300: "123456"}), tally{397, 0, 0},
		failing{"102": "Price", "202": "outside what you may see", "302": "Price"})
	d.submit(numbered(400, "u", map[int]string{150: "13", 250: "500"}), tally{3, 395, 0}, failing{"152": "Price", "252": "outside what you may see"})
	d.expect("SELECT title, count(*), max(price) FROM films WHERE code LIKE 'N%' GROUP BY 1 ORDER BY 1", "(t,2,1.00) (u,398,1.00)")
}

func TestFailurePolicies(t *testing.T) {
	t.Parallel()
	bad := numbered(200, "t", map[int]string{150: "13"})
	d := newDesk(t, byCode(ix.OnFailure(ix.Halt)))
	d.submit(bad, tally{150, 0, 0}, failing{"152": "Price"})
	d.expect("SELECT count(*) FROM films", "(153)")

	d = newDesk(t, byCode(ix.OnFailure(ix.Transactional), ix.Undoable(time.Hour)))
	d.submit(bad, tally{}, failing{"152": "Price"})
	d.expect("SELECT count(*) FROM films", "(3)")
	d.submit(numbered(100, "t", nil), tally{100, 0, 0}, nil)
	d.submit(numbered(200, "t", map[int]string{7: "2"}), tally{100, 1, 99}, nil)
}

func TestRowsThatRepeatAKeyAllFail(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	file := upload("code,title,price\nA,One,1\nC,Gamma,1\nA,Two,2\n")
	d.check(file, [4]int64{1, 0, 0, 2})
	d.submit(file, tally{1, 0, 0}, failing{"2": "Rows 2 and 4", "4": "Rows 2 and 4"})
}

func TestStoredRowsForOneRecordAreAppliedInOrderAndUndone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(ix.Undoable(time.Hour)))
	var file strings.Builder
	for i := range 60 {
		fmt.Fprintf(&file, "N%d,t,%d\n", i%7, 20+i)
	}
	call := upload("code,title,price\n" + file.String())
	// The release before looked for no repeats.
	call.Meanwhile = func() { d.exec("UPDATE rundesk.runs SET sheet = (sheet::jsonb - 'check' #- '{plan,repeated}')::json") }
	run := d.submit(call, tally{7, 53, 0}, nil)
	d.expect("SELECT price FROM films WHERE code = 'N3'", "(79.00)")
	if _, err := d.Undo(run, interactiontest.Call{As: acme}); err != nil {
		t.Fatal(err)
	}
	d.expect("SELECT count(*) FROM films", "(3)")
}

func TestEachRowIsWrittenOnceThoughConnectionsAreLost(t *testing.T) {
	t.Parallel()
	d := newDesk(t, films(ix.Import[film, filmRow]("films.import", ix.OnlyCreate())), `
		ALTER TABLE films DROP CONSTRAINT films_tenant_id_code_key;
		CREATE SEQUENCE inserts;
		CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('inserts') IN (40, 300) THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER cut AFTER INSERT ON films FOR EACH ROW EXECUTE FUNCTION cut()`)
	d.submit(numbered(400, "t", nil), tally{400, 0, 0}, nil)
	d.expect("SELECT count(*), count(DISTINCT code), (SELECT last_value > 400 FROM inserts) FROM films WHERE code LIKE 'N%'", "(400,400,t)")
}

func TestAnUndoLeavesOnlyTheRowsWhoseRecordsWereEditedSince(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(ix.Undoable(time.Hour)))
	d.submit(numbered(300, "old", nil), tally{300, 0, 0}, nil)
	run := d.submit(numbered(600, "new", nil), tally{300, 300, 0}, nil)
	d.exec("UPDATE films SET title = 'edited' WHERE code IN ('N200', 'N500')")
	undo, err := d.Undo(run, interactiontest.Call{As: acme})
	if err != nil {
		t.Fatal(err)
	}
	d.expectFailures(undo, failing{"202": "", "502": ""})
	d.expect("SELECT title, count(*) FROM films WHERE code LIKE 'N%' GROUP BY 1 ORDER BY 1", "(edited,2) (old,299)")
}

func TestAReferenceTakesATitleWithinTheScope(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	d.submit(upload("code,title,price,language\nA,,,English\nB,,,czech\nC,c,1,Welsh\nD,d,1,Sami\nE,e,1,English\nF,f,1,\n"), tally{2, 2, 0},
		failing{"4": "language (column D) names no language", "5": "could be any of 2 languages"})
	d.expect("SELECT code, language_id FROM films WHERE tenant_id = 1 ORDER BY code", "(A,1) (B,2) (E,1) (F,)")

	d.exec("INSERT INTO languages (tenant_id, code, name) SELECT 1, 0, n FROM generate_series(1, 5000) AS n")
	d.submit(upload("code,language\nA,Czech\n"), tally{}, failing{"2": "among more than 5,000 languages"})
}

func TestAReferenceTakesADeclaredCodeOrAKeyWithinTheScope(t *testing.T) {
	t.Parallel()
	type coded struct {
		Code     string `form:"code,required"`
		Language int64  `form:"language"`
	}
	d := newDesk(t, films(ix.Import[film, coded]("films.import", ix.MatchBy("code"), ix.ReferBy("language", "code"))))
	// The code's column is a smallint.
	d.submit(upload("code,language\nA,2\nB,3\nC,70000\n"), tally{0, 1, 0}, failing{"3": "names no language", "4": "names no language"})
	d.expect("SELECT code, language_id FROM films WHERE tenant_id = 1 ORDER BY code", "(A,1) (B,)")

	type keyed struct {
		Code       string `form:"code,required"`
		LanguageID int64  `form:"language_id,pick=languages"`
	}
	d = newDesk(t, films(ix.Import[film, keyed]("films.import", ix.MatchBy("code"))))
	d.submit(upload("code,language_id\nA,2\nB,3\n"), tally{0, 1, 0}, failing{"3": "language_id (column B)"})
	d.expect("SELECT code, language_id FROM films WHERE tenant_id = 1 ORDER BY code", "(A,2) (B,)")
}

type sequelRow struct {
	ID       int64  `form:"id"`
	Code     string `form:"code,required"`
	Title    string `form:"title,required"`
	SequelOf string `form:"sequel_of"`
}

func TestMatchingByKeyAndReferringToEarlierRows(t *testing.T) {
	t.Parallel()
	d := newDesk(t, films(ix.Import[film, sequelRow]("films.import", ix.MatchBy("id"))))
	file := "id,code,title,sequel_of\n1,Z,,\n3,Y,Stolen,\n99999999999,X,Huge,\n,N0,T0,Alpha\n"
	for i := range 30 {
		file += fmt.Sprintf(",N%d,T%d,T%d\n", i+1, i+1, i)
	}
	d.submit(upload(file), tally{31, 1, 0}, failing{"3": "Leave it empty to add one", "4": "Leave it empty to add one"})
	d.expect("SELECT count(*) FROM films WHERE sequel_of_id = id - 1", "(30)")
	if _, err := d.Submit(upload("code,title\nQ,Without ids\n")); err == nil || !strings.Contains(err.Error(), `"id" is missing`) {
		t.Errorf("a file without the key gave %v", err)
	}
}

func TestMatchingUsesTheColumnsOwnEquality(t *testing.T) {
	t.Parallel()
	type tag struct {
		ID        uuid.UUID
		Name      string `gorm:"column:Name"`
		Batch     string
		Uses      int
		DeletedAt gorm.DeletedAt
	}
	type tagRow struct {
		Name  string `form:"Name,required"`
		Batch string `form:"batch,required"`
		Uses  int    `form:"uses"`
	}
	const batch = "00000000-0000-0000-0000-00000000000a"
	d := newDesk(t, ix.Resource[tag]{
		Name: "films", Policy: ix.Policy{Name: "all", Scope: ix.Everything},
		Resource: []ix.Action[ix.NoTarget]{{Name: "import", Allow: anyone, Do: ix.Async(ix.Import[tag, tagRow]("tags", ix.MatchBy("Name", "batch"), ix.Undoable(time.Hour)))}},
	}, `CREATE EXTENSION citext; CREATE TABLE tags (id uuid PRIMARY KEY, "Name" citext, batch uuid, uses integer, deleted_at timestamptz);
		INSERT INTO tags SELECT gen_random_uuid(), name, '`+batch+`', 0, CASE WHEN name = 'gone' THEN now() END FROM unnest('{Red,twice,Twice,gone}'::text[]) AS name`)
	file := strings.ReplaceAll("name,batch,uses\nRED,$,1\ntwice,$,2\ngone,$,3\nblue,$,4\nx,no uuid,5\nBlue,$,6\n\"a\\\"\"{?}\",$,\n", "$", strings.ToUpper(batch))
	d.submit(upload(file), tally{3, 1, 0}, failing{"3": "matches 2", "6": "Batch", "7": "has been added since"})
	d.expect(`SELECT "Name", uses FROM tags WHERE uses > 0 ORDER BY uses`, "(Red,1) (gone,3) (blue,4)")
	d.expect(`SELECT uses FROM tags WHERE "Name" LIKE 'a%'`, "(0)")
}

func TestARecordThatChangesWhileItsLockIsAwaitedIsMatchedAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	holder := d.DB.Begin()
	if err := holder.Exec("UPDATE films SET code = 'Z' WHERE code = 'B'").Error; err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		d.submit(upload("code,title,price\nA,a,1\nC,c,1\nB,b,1\n"), tally{1, 1, 0}, failing{"4": "is no longer there"})
	}()
	await.Until(t, "the import waits for the lock", func() bool {
		return d.rows("SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") != ""
	})
	holder.Commit()
	<-done
	d.expect("SELECT code, title FROM films WHERE code IN ('B', 'Z') ORDER BY 1", "(Z,Beta)")
}

func TestARestrictedColumnIsNotWrittenForThoseWhoMayNotSeeIt(t *testing.T) {
	t.Parallel()
	resource := byCode()
	resource.Columns[3].Allow = ix.Roles("head")
	d := newDesk(t, resource)
	call := upload("code,stock\nA,99\n")
	d.submit(call, tally{0, 0, 1}, nil)
	call.As.Roles = []string{"head"}
	d.submit(call, tally{0, 1, 0}, nil)
}

func TestARunStoredForPerRowWorkIsFinishedByTheImportOfItsName(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(ix.Undoable(time.Hour)))
	call := numbered(50, "t", map[int]string{20: "13"})
	call.Meanwhile = func() {
		d.exec("UPDATE rundesk.runs SET kind = 'per_row', undo_for_ms = 0, sheet = (sheet::jsonb - 'check')::json")
	}
	if run := d.submit(call, tally{}, failing{"22": "Price"}); run.Succeeded != 49 {
		t.Errorf("the run is %+v", run)
	}
	d.expect("SELECT count(*) FROM films WHERE code LIKE 'N%'", "(49)")
}

func TestMistakesInADeclarationAreNamedAtStartUp(t *testing.T) {
	t.Parallel()
	type wrong struct {
		Colour     string `form:"colour"`
		Stock      string `form:"stock"`
		Title      string `form:"title"`
		LanguageID int64  `form:"language_id"`
		Language   string `form:"language"`
	}
	type unordered struct {
		Code     string `form:"code,required"`
		Title    string `form:"title,unique"`
		SequelOf string `form:"sequel_of"`
	}
	url := pgtest.URL(t)
	for resource, faults := range map[*ix.Resource[film]][]string{
		new(films(ix.Import[film, wrong]("i", ix.MatchBy("title", "sku"), ix.ReferBy("language", "iso"), ix.ReferBy("title", "code")))): {
			`"colour" is neither a column`, `"stock" is a string, which does not fit`, "add pick=languages", "written to the same column",
			`"title", which must then be required`, `"sku", which is not a field`, `"iso", which is not a column`, `ReferBy names "title"`,
		},
		new(films(ix.Import[film, filmRow]("i"))):                                    {"needs MatchBy"},
		new(films(ix.Import[language, filmRow]("i", ix.MatchBy("code")))):            {"but the resource is of"},
		new(byCode(ix.OnlyCreate(), ix.OnlyUpdate(), ix.Previewable())):              {"has both", "Previewable does not apply to Import"},
		new(films(ix.Import[film, unordered]("i", ix.MatchBy("code"), ix.Lanes(2)))): {`"sequel_of" may name a record`, `"title" is not in MatchBy`},
	} {
		_, err := rundesk.New(context.Background(), configOf(url, *resource))
		for _, fault := range faults {
			if err == nil || !strings.Contains(err.Error(), fault) {
				t.Errorf("want %q in: %v", fault, err)
			}
		}
	}
}
