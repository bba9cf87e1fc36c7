package upsert_test

import (
	"context"
	"database/sql"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const schema = `
	CREATE TABLE languages (id serial PRIMARY KEY, tenant_id bigint NOT NULL, code smallint NOT NULL, name text NOT NULL);
	INSERT INTO languages (tenant_id, code, name) VALUES (1, 2, 'English'), (1, 1, 'Czech'), (2, 3, 'Welsh'), (1, 4, 'Sami'), (1, 5, 'Sami'), (2, 2, 'English');
	CREATE TABLE films (
		id serial PRIMARY KEY, tenant_id bigint NOT NULL, code varchar(8) NOT NULL, title text NOT NULL,
		price numeric(6, 2) NOT NULL CHECK (price <> 13), stock integer NOT NULL DEFAULT 5, rating text NOT NULL, note text,
		listed boolean NOT NULL DEFAULT true, shown_at timestamp, language_id integer REFERENCES languages, sequel_of_id integer REFERENCES films,
		created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL, UNIQUE (tenant_id, code));
	INSERT INTO films (tenant_id, code, title, price, stock, rating, note, created_at, updated_at) VALUES
		(1, 'A', 'Alpha', 1.50, 10, 'PG', 'first', '2020-01-01', '2020-01-01'),
		(1, 'B', 'Beta', 2, 20, 'PG', NULL, '2020-01-01', '2020-01-01'),
		(2, 'A', 'Theirs', 3, 30, 'PG', NULL, '2020-01-01', '2020-01-01')`

type language struct {
	ID, TenantID int64
	Code         int64
	Name         string
}

type film struct {
	ID, TenantID           int64
	Code, Title, Rating    string
	Price                  decimal.Decimal
	Stock                  int
	Note                   sql.NullString
	Listed                 bool
	ShownAt                *time.Time
	LanguageID, SequelOfID *int64
	CreatedAt, UpdatedAt   time.Time
}

type filmRow struct {
	Code     string          `form:"code,required"`
	Title    string          `form:"title,required"`
	Price    decimal.Decimal `form:"price,required"`
	Stock    *int32          `form:"stock"`
	Rating   string          `form:"rating,required" default:"G"`
	Note     string          `form:"note"`
	Listed   bool            `form:"listed"`
	ShownAt  *time.Time      `form:"shown_at"`
	Language string          `form:"language"`
}

func (r filmRow) Validate(context.Context, ix.Form) error {
	if r.Rating == "X" && r.Price.IsZero() {
		return ix.Invalid("rating", "cannot be X for a free film")
	}
	return nil
}

var acme = ix.Actor{ID: "clerk", TenantID: "1", TenantSlug: "acme", TenantName: "Acme Ltd"}

func anyone(ix.Actor) bool { return true }

func films(importing ix.RunType[ix.NoTarget, ix.Upload]) ix.Resource[film] {
	return ix.Resource[film]{
		Name: "films", Policy: ix.Policy{Name: "own", Scope: ix.InTenant("tenant_id")}, Title: func(f *film) string { return f.Title },
		Columns: []ix.Column[film]{
			{Name: "code"}, {Name: "title"}, {Name: "price"}, {Name: "stock"}, {Name: "shown_at"},
			{Name: "language_id", Link: "languages"}, {Name: "sequel_of_id", Link: "films"},
		},
		Resource: []ix.Action[ix.NoTarget]{{Name: "import", Allow: anyone, Do: ix.Async(importing)}},
	}
}

func byCode(options ...ix.Option) ix.Resource[film] {
	return films(ix.Import[film, filmRow]("films.import", append(options, ix.MatchBy("code"))...))
}

func configOf(url string, resource ix.Registration) rundesk.Config {
	languages := ix.Resource[language]{
		Name: "languages", Policy: ix.Policy{Name: "own", Scope: ix.InTenant("tenant_id")}, Title: func(l *language) string { return l.Name },
	}
	portal := ix.Portal{Name: "office", Path: "/t/{tenant}", Allow: anyone, Resources: []ix.Registration{resource, languages}}
	return rundesk.Config{DatabaseURL: url, Portals: []ix.Portal{portal}}
}

type desk struct {
	*interactiontest.Desk
	t *testing.T
}

func newDesk(t *testing.T, resource ix.Registration, moreSQL ...string) desk {
	t.Helper()
	url := pgtest.URL(t)
	if err := pgtest.Open(t, url).Exec(schema + ";" + strings.Join(moreSQL, ";")).Error; err != nil {
		t.Fatal(err)
	}
	return desk{interactiontest.New(t, configOf(url, resource)), t}
}

func upload(csv string) interactiontest.Call {
	return interactiontest.Call{Action: "films.import", As: acme, Files: []interactiontest.File{{Field: "file", Name: "films.csv", Content: []byte(csv)}}}
}

// tally is how many rows create, update and change nothing.
type tally [3]int64

// failing has some words of each failed row's reason, by its number.
type failing map[string]string

func (d desk) submit(call interactiontest.Call, want tally, wantFailed failing) *interactiontest.Run {
	d.t.Helper()
	run, err := d.Submit(call)
	if err != nil {
		d.t.Fatal(err)
	}
	if got := (tally{run.Created, run.Updated, run.Unchanged}); got != want {
		d.t.Errorf("created, updated and unchanged are %v, want %v (%s)", got, want, run.Error)
	}
	d.expectFailures(run, wantFailed)
	return run
}

func (d desk) expectFailures(run *interactiontest.Run, want failing) {
	d.t.Helper()
	failed := failing{}
	for _, failure := range run.Failures {
		failed[failure.Key] = failure.Reason
	}
	if !maps.EqualFunc(failed, want, strings.Contains) {
		d.t.Errorf("the failures are %q, want %q", failed, want)
	}
}

func (d desk) exec(sql string) {
	d.t.Helper()
	if err := d.DB.Exec(sql).Error; err != nil {
		d.t.Fatal(err)
	}
}

// rows returns a query's rows as text.
func (d desk) rows(query string) (text string) {
	d.t.Helper()
	if err := d.DB.Raw("SELECT coalesce(string_agg(found::text, ' '), '') FROM (" + query + ") AS found").Scan(&text).Error; err != nil {
		d.t.Fatal(err)
	}
	return text
}

func (d desk) expect(query, want string) {
	d.t.Helper()
	if got := d.rows(query); got != want {
		d.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}
