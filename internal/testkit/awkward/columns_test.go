package awkward_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/text/words"
)

func where(condition string) ix.Policy {
	return ix.Policy{Name: "some", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where(condition) }}
}

// A town's key has two columns. A person refers to one, and to another person.
type (
	town struct {
		Country string `gorm:"primaryKey"`
		Code    int    `gorm:"primaryKey;autoIncrement:false"`
		Name    string
		Mayor   string
	}
	person struct {
		ID       int64
		Name     string
		Country  *string
		TownCode *int
		BossID   *int64
	}
)

func (person) TableName() string { return "things" }

var townsAndPeople = setup{byURL: true, schema: `
	CREATE TABLE towns (country text, code integer, name text, mayor text, PRIMARY KEY (country, code));
	INSERT INTO towns VALUES ('a~b', 0, 'Zug', 'Ida'), ('a~b', 1, 'Aarau', 'Urs'), ('c', 0, 'Secret', 'Spy');
	CREATE TABLE things (id bigint PRIMARY KEY, name text, country text, town_code integer, boss_id bigint, tags jsonb DEFAULT '{"vip": 1}');
	INSERT INTO things SELECT n, 'P' || n, (ARRAY['a~b', 'a~b', 'c', NULL])[1 + n % 4], n % 2, nullif(n / 10, 0) FROM generate_series(1, 130) AS n;
	CREATE TABLE payments AS SELECT n % 100 AS thing_id, n * 10.5 AS amount FROM generate_series(1, 300) AS n`}

func newPeopleSite(t *testing.T) *site {
	t.Helper()
	return newSite(t, townsAndPeople, ix.Resource[person]{
		Name: "things", Policy: everything, Order: "id", Title: func(p *person) string { return p.Name },
		Columns: []ix.Column[person]{
			{Name: "name"},
			{Name: "towns.name", Sort: true},
			{Name: "paid", SQL: "SELECT sum(amount) FROM payments WHERE thing_id = things.id -- so far", Currency: "USD", Sort: true},
			{Name: "boss.boss.name", Sort: true},
			{Name: "boss.paid", Sort: true},
			{Name: "vip", SQL: "tags ? 'vip'", Sort: true},
			{Name: "towns.mayor", Sort: true},
			{Name: "country,town_code", Link: "towns"},
			{Name: "boss_id", Link: "things", DetailOnly: true},
		},
		Parents: []ix.Parent{{Resource: "towns", Column: "country,town_code"}},
		Bulk:    []ix.Action[person]{ix.Export[person](ix.Admins)},
	}, ix.Resource[town]{
		Name: "towns", Policy: where("country <> 'c'"), Title: func(t *town) string { return t.Name },
		Columns: []ix.Column[town]{{Name: "name"}, {Name: "mayor", Allow: onlyAnn}},
	})
}

func TestJoinedAndComputedColumnsSortThroughEveryPage(t *testing.T) {
	t.Parallel()
	s := newPeopleSite(t)
	const paidBy = "(SELECT sum(amount) FROM payments WHERE thing_id = "
	for column, sql := range map[string]string{
		"towns.name":     "(SELECT name FROM towns WHERE (country, code) = (t.country, t.town_code) AND country <> 'c')",
		"paid":           paidBy + "t.id)",
		"boss.paid":      paidBy + "t.boss_id)",
		"boss.boss.name": "(SELECT top.name FROM things boss JOIN things top ON top.id = boss.boss_id WHERE boss.id = t.boss_id)",
	} {
		want := s.texts("SELECT name FROM things t ORDER BY " + sql + ", id")
		equal(t, "sorted by "+column, s.column(list+"?sort="+column, 1), want)
		slices.Reverse(want)
		equal(t, "sorted by -"+column, s.column(list+"?sort=-"+column, 1), want)
	}
}

func TestAJoinedColumnGoesThroughTheOtherPolicy(t *testing.T) {
	t.Parallel()
	s := newPeopleSite(t)
	s.Get(list).Want(200).Omits("Secret", "Spy").Says("thead", "Town", "Paid", "Boss", "Mayor").
		Says("tbody tr:first-child", "P1", "Aarau", "$3,181.50", "Yes", "Urs").Click("Zug").Want(200).Says("#related-things", "10 of 32", "P4")
	s.Get(list+"/120").Want(200).Says("#details", "Zug", "P1", "$3,528.00")

	lines := s.download(s.run("export", "Completed"))
	equal(t, "the export", lines[:4], []string{
		`name,towns.name,paid,boss.boss.name,boss.paid,vip,towns.mayor,"country,town_code",boss_id`,
		"P1,Aarau,3181.5,,,true,Urs,a%7Eb~1,", "P2,,3213.0,,,true,,c~0,", "P3,,3244.5,,,true,,,",
	})

	bob := s.asBob()
	bob.Get(list).Want(200).Omits("Mayor", "Urs").Says("tbody", "Aarau")
	bob.Get(list + "?sort=towns.mayor").Want(400)
	equal(t, "the header of Bob's export", bob.download(bob.run("export", "Completed"))[0], `name,towns.name,paid,boss.boss.name,boss.paid,vip,"country,town_code",boss_id`)
}

func TestTheStartSaysWhichColumnsSQLIsWrong(t *testing.T) {
	t.Parallel()
	s := newSite(t, townsAndPeople, ix.Resource[person]{Name: "things", Policy: everything, Columns: []ix.Column[person]{{Name: "paid", SQL: "people.amount"}}})
	s.wantLogged(`the SQL of the column \"paid\"`)
}

type film struct {
	ID          int64
	ReleaseYear int
	Zip         int
	Views       int
	Rating      string
	State       string
	Features    string `gorm:"type:text[]"`
	Scores      []int  `gorm:"serializer:json"`
	Price       decimal.Decimal
	Currency    string
	Poster      []byte
	Serial      int
	Opened      time.Time
}

func (film) TableName() string { return "things" }

func TestValuesLookLikeWhatTheyAre(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{settings: []string{"TimeZone = 'America/Lima'"}, schema: `CREATE TABLE things AS SELECT 1::bigint AS id, 2012 AS release_year, 90210 AS zip, 12345 AS views,
		'PG-13' AS rating, 'on_hold' AS state, ARRAY['Deleted Scenes', 'a, "b"', NULL] AS features, '[1, 2]'::jsonb AS scores,
		1234.5000 AS price, 'JPY'::char(4) AS currency, '\x00ff10'::bytea AS poster, 123456 AS serial, date '2026-03-04' AS opened`},
		ix.Resource[film]{Name: "things", Policy: everything, Bulk: []ix.Action[film]{ix.Export[film](ix.Admins)}, Columns: []ix.Column[film]{
			{Name: "release_year"}, {Name: "zip"}, {Name: "views"}, {Name: "serial", Plain: true},
			{Name: "rating", Tones: map[string]ix.Tone{"PG-13": ix.Warn}}, {Name: "state", Tones: map[string]ix.Tone{"open": ix.Good}},
			{Name: "price", Currency: "currency"}, {Name: "in_euros", SQL: "-price", Currency: "EUR"}, {Name: "poster"}, {Name: "opened"},
			{Name: "features"}, {Name: "scores"}, {Name: "words", SQL: "ARRAY['x', 'y']"},
		}})
	page := s.Get(list + "/1").Want(200)
	var shown []string
	for _, value := range page.Find("#details .text:not(:has(ul)), #details li").EachIter() {
		shown = append(shown, value.Text())
	}
	equal(t, "the values", shown, []string{
		"2012", "90210", "12,345", "123456", "PG-13", "On hold", "¥1,234.5", "-€1,234.50", "Binary data, 3 bytes", "4 Mar 2026",
		"Deleted Scenes", `a, "b"`, "—", "1", "2", "x", "y",
	})
	equal(t, "the export", s.download(s.run("export", "Completed"))[1],
		`2012,90210,12345,123456,PG-13,on_hold,1234.5000,-1234.5000,\x00ff10,2026-03-04,"{""Deleted Scenes"",""a, \""b\"""",NULL}","[1,2]","{x,y}"`)
}

// sale is a row of a view. Its ID repeats, and some rows are equal.
type sale struct {
	ID     *int64
	Region string
	Amount int
	Extra  string
}

func (sale) TableName() string { return "things" }

func TestRecordsWithNoKeyAreListedAndExported(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: `CREATE TABLE regions AS SELECT unnest(ARRAY['north', 'south']) AS name;
		CREATE TABLE sales AS SELECT nullif(n % 3, 0) AS id, (ARRAY['north', 'south', 'west'])[1 + n % 7 % 3] AS region, n % 900 AS amount FROM generate_series(1, 3000) AS n;
		CREATE VIEW things AS SELECT *, '{}'::json AS extra FROM sales`},
		ix.Resource[sale]{
			Name: "things", Keyless: true, Columns: []ix.Column[sale]{{Name: "region"}, {Name: "amount", Sort: true}},
			Policy:  ix.Policy{Name: "known", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Joins("JOIN regions ON name = region") }},
			Search:  []string{"region"},
			Filters: []ix.Filter{{Name: "amount", Range: true}}, Bulk: []ix.Action[sale]{ix.Export[sale](ix.Admins)},
		})
	const inScope = " FROM sales WHERE region <> 'west'"
	equal(t, "the pages", s.column(list+"?amount.to=60&sort=-amount", 2), s.texts("SELECT amount"+inScope+" AND amount <= 60 ORDER BY 1 DESC"))
	page := s.Get(list+"?amount.from=100").Want(200).Has(0, "tbody a, tbody input")
	page.Click("Next").Click("Previous").Has(50, "tbody tr").Has(0, "a[rel=prev]")
	s.Get(list + "/1").Want(404)
	s.Post(list+"/actions/export/select", url.Values{"ids": {"1"}}).Follow().Says("#flash", "have no key")

	matching := len(s.texts("SELECT region" + inScope + " AND amount >= 100"))
	form := page.Press("Export", nil).Follow().Says("h1", words.Count(matching, "thing", "things"))
	s.exec("INSERT INTO sales VALUES (1, 'north', 5000)")
	lines := s.download(form.Submit(nil).Follow().Ends("Completed").Says("h1", words.Count(matching+1, "thing", "things")))[1:]
	slices.Sort(lines)
	equal(t, "the export", lines, s.texts(`SELECT (region || ',' || amount) COLLATE "C"`+inScope+" AND amount >= 100 ORDER BY 1"))

	// A retry takes what matches by then.
	form = s.Get(list+"?q=south&amount.to=1").Press("Export", nil).Follow()
	s.exec("ALTER TABLE regions RENAME TO away")
	failed := form.Submit(nil).Follow().Ends("Failed")
	s.exec("ALTER TABLE away RENAME TO regions")
	retried := failed.Press("Retry what did not succeed", nil).Follow().Ends("Completed")
	equal(t, "the rows of the retry", len(s.download(retried))-1, len(s.texts("SELECT region FROM sales WHERE region = 'south' AND amount <= 1")))
}

func TestDerivedColumnsTakeNoQueryForEachRow(t *testing.T) {
	t.Parallel()
	s := newPeopleSite(t)
	count := func(address string, rows int) int {
		sent := s.statements.During(func() { s.Get(address).Want(200).Has(rows, "tbody tr") })
		// The type of an expression is asked for at most once a second.
		return len(slices.DeleteFunc(slices.Clone(sent), func(sql string) bool { return strings.Contains(sql, "pg_typeof") }))
	}
	many := count(list, 50)
	s.exec("DELETE FROM things WHERE id NOT IN (1, 12, 120)")
	// The longer list is also counted, which takes two.
	if few := count(list, 3); few == 0 || many > few+2 {
		t.Errorf("50 rows took %d statements, and 3 took %d", many, few)
	}
}
