package awkward_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/accounts"
)

// Pay is embedded by pointer, so a copy of a worker shares it.
type Pay struct{ Salary decimal.Decimal }

type worker struct {
	ID     int64
	Label  string
	Email  *string
	BossID int64
	*Pay
}

func (worker) TableName() string { return "things" }

// secrets are what Bob must not meet anywhere.
var secrets = []string{"@secret", "7654", "7,654", "7655", "7,655", "Salary", "salary"}

func newPayrollSite(t *testing.T, approval *ix.Approval) (ann, bob *site) {
	t.Helper()
	raise := ix.Edit("raise", func(_ context.Context, _ *ix.EditRun[ix.NoInput], w *worker) error {
		if w.Label == "b" {
			return ix.Failf("%s already earns %s, in team 76540.", *w.Email, w.Salary.StringFixed(2))
		}
		w.Salary = w.Salary.Add(decimal.NewFromInt(1))
		return nil
	}, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))
	ann = newSite(t, setup{schema: `CREATE TABLE things (id bigint PRIMARY KEY, label text, email text, boss_id bigint, salary numeric);
		INSERT INTO things VALUES (1, 'a', 'a@secret.example', 1, 7654), (2, 'b', 'b@secret.example', 1, 7654), (3, 'c', 'c@secret.example', 1, 1)`},
		ix.Resource[worker]{
			Name: "things", Policy: everything, Order: "salary",
			Title: func(w *worker) string { return fmt.Sprintf("%s on %s", w.Label, w.Salary) },
			Columns: []ix.Column[worker]{
				{Name: "label"}, {Name: "email", Allow: onlyAnn, Sort: true}, {Name: "salary", Allow: onlyAnn, Sort: true},
				{Name: "contact", Text: func(w *worker) string { return "mailto:" + *w.Email }},
				{Name: "yearly", SQL: "salary", Allow: onlyAnn}, {Name: "boss_id", Link: "things", Allow: onlyAnn}, {Name: "boss.label"},
			},
			Search:  []string{"label", "email"},
			Filters: []ix.Filter{{Name: "salary", Range: true}},
			Parents: []ix.Parent{{Resource: "things", Column: "boss_id"}},
			Bulk: []ix.Action[worker]{ix.Export[worker](ix.Admins), {
				Name: "raise", Allow: ix.Admins, Do: ix.Async(raise), Approval: approval,
				When: func(_ ix.Actor, w *worker) error {
					if w.Label == "c" {
						return ix.Failf("%q has left.", *w.Email)
					}
					return nil
				},
			}},
		})
	return ann, ann.asBob()
}

func TestARestrictedColumnIsAbsentFromPages(t *testing.T) {
	t.Parallel()
	ann, bob := newPayrollSite(t, nil)
	equal(t, "Ann's order", ann.column(list, 1), []string{"c", "a", "b"})
	ann.Get(list+"/1").Says("h1", "a on 7654").Says("#details", "mailto:a@secret.example", "7,654", "Boss").Says("#related-things", "3")
	ann.Get(list+"?q=secret").Has(3, "tbody tr")

	equal(t, "Bob's order", bob.column(list, 1), []string{"c", "b", "a"})
	bob.Get(list).Want(200).Omits(secrets...).Omits("Email", "Yearly", "Boss")
	bob.Get(list+"/1").Want(200).Omits(secrets...).Omits("Boss").Has(0, "#related-things")
	bob.Get(list + "/1/things").Want(404)
	bob.Get(list + "?sort=salary").Want(400)
	bob.Get(list+"?q=secret").Has(0, "tbody tr")
	bob.Get(list+"?salary.from=100").Has(3, "tbody tr")
	bob.Post(list+"/actions/export/select", url.Values{"all": {"1"}, "match.salary.from": {"100"}}).Want(400)
	equal(t, "Bob's export", bob.download(bob.run("export", "Completed")), []string{"label,contact", "c,", "b,", "a,"})
}

func TestARestrictedColumnIsAbsentFromRuns(t *testing.T) {
	t.Parallel()
	ann, bob := newPayrollSite(t, nil)
	withoutTeam := strings.NewReplacer("76540", "")
	wantNoSecret := func(what string, body []byte) {
		t.Helper()
		for _, secret := range secrets {
			if strings.Contains(withoutTeam.Replace(string(body)), secret) {
				t.Errorf("%s has %q", what, secret)
			}
		}
	}
	preview := bob.open("raise").Says("main", `"[hidden]" has left.`).Press("Preview", nil).
		Says("#preview", "No change in what you can see", "[hidden] already earns [hidden], in team 76540.")
	wantNoSecret("the preview", preview.Body)

	run := ann.run("raise", "Completed with errors").Says("#changes", "Salary", "7,655")
	equal(t, "the salaries", ann.texts("SELECT salary FROM things ORDER BY id"), []string{"7655", "7654", "1"})
	address := run.Attrs("#changes a[href$='/changes'], #failures a[href$='/failures']", "href")[0]
	address = address[:strings.LastIndex(address, "/")]
	for _, page := range []string{"", "/changes", "/failures", "/failures.csv"} {
		wantNoSecret("Bob's "+address+page, bob.Get(address+page).Want(200).Body)
	}
	token, err := accounts.Store{DB: ann.db}.CreateToken(t.Context(), catalog.Actor{ID: ann.texts("SELECT id FROM rundesk.users WHERE name = 'Bob'")[0]}, "test", nil)
	must(t, err)
	for _, page := range []string{"", "/changes", "/failures"} {
		path := strings.Replace(address, "/desk/runs", "/v1/executions", 1) + page
		wantNoSecret(path, bob.Do("GET", path, map[string][]string{"Authorization": {"Bearer " + token}}, nil).Want(200).Body)
	}
}

func TestAnApproverPreviewsTheirOwnColumns(t *testing.T) {
	t.Parallel()
	ann, bob := newPayrollSite(t, &ix.Approval{Approvers: ix.Admins})
	asked := ann.open("raise").Submit(nil).Location()
	bob.Get(asked).Says("#preview", "No change in what you can see").Omits("@secret", "7,655", "Salary", "on 7654")

	asked = bob.open("raise").Submit(nil).Location()
	ann.Get(asked).Says("#preview", "Salary", "7,655")
}
