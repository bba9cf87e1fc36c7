package web_test

import (
	"context"
	"net/url"
	"testing"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

type keyed[K any] struct {
	Code     K `gorm:"primaryKey"`
	TenantID int64
	Parent   K
	Touches  int
}

func (keyed[K]) TableName() string { return "things" }

var awkwardKeys = []string{
	"plain", "a/b", "/", "//x", "a/../b", ".", "..", "actions", "~", "~actions", "", " padded ", "50%", "%2F", "a?b#c&d=e+f",
	`quote"\,{}`, "NULL", "<b>", "日本語 é", "@name", "=1+1",
}

func TestEveryKindOfKeyIsShownNestedRunAndRetried(t *testing.T) {
	t.Parallel()
	t.Run("integer", func(t *testing.T) { tryKeys[int32](t, "integer", "-2147483648", "-1", "0", "2147483647") })
	t.Run("UUID", func(t *testing.T) { tryKeys[uuid.UUID](t, "uuid", uuid.Nil.String(), uuid.Max.String()) })
	t.Run("text", func(t *testing.T) { tryKeys[string](t, "text", awkwardKeys...) })
}

func withThings[K any](d *helpDesk, _ *rundesk.Config) {
	bump := func(r *ix.Run[ix.NoInput], thing *keyed[K]) error {
		return r.DB.Exec("UPDATE things SET touches = touches + 1 WHERE code = ?", thing.Code).Error
	}
	d.others = []ix.Registration{ix.Resource[keyed[K]]{
		Name: "things", Policy: byTenant, Parents: []ix.Parent{{Resource: "things", Column: "parent"}},
		Record: []ix.Action[keyed[K]]{{Name: "poke", Allow: staff, Do: ix.Execute(
			func(_ context.Context, r *ix.Run[ix.NoInput], thing *keyed[K]) (ix.Result, error) {
				return ix.Result{}, bump(r, thing)
			})}},
		Bulk: []ix.Action[keyed[K]]{{Name: "bump", Allow: staff, Do: ix.Async(ix.PerRecord("bump",
			func(_ context.Context, r *ix.Run[ix.NoInput], thing *keyed[K]) error {
				if thing.Touches == 0 {
					return ix.Failf("Poke it first.")
				}
				return bump(r, thing)
			}, ix.OnFailure(ix.Continue)))}},
	}}
}

func (s *site) addThings(column string, keys []string) {
	s.exec("CREATE TABLE things (code " + column + " PRIMARY KEY, tenant_id bigint DEFAULT 1, parent " + column + ", touches int DEFAULT 0)")
	for _, key := range keys {
		s.exec("INSERT INTO things (code, parent) VALUES (?, ?)", key, key)
	}
}

func tryKeys[K any](t *testing.T, column string, keys ...string) {
	t.Parallel()
	s := newSite(t, withThings[K]).work()
	s.addThings(column, keys)
	v := s.signIn("staff")
	index := v.Get("/t/acme/things").Has(len(keys), "[name=ids]")
	run := index.Press("Bump", url.Values{"ids": listed(index)}).Follow().Has(0, "#left-out").Submit(nil).Follow().Ends("Completed with errors")

	for _, link := range run.Click("List them all").Has(len(keys), "tbody a").Attrs("tbody a", "href") {
		nested := v.Get(v.Get(link).Want(200).Attrs("#related a", "href")[0]).Want(200).Has(1, "tbody tr")
		page := v.Get(nested.Attrs("tbody th a", "href")[0]).Want(200)
		page.Click("Poke").Submit(nil).LeadsTo(page.Path)
	}
	run.Press(retry, nil).Follow().Ends("Completed")
	equal(t, "how often each was changed", s.texts("SELECT DISTINCT touches FROM things"), []string{"2"})
	for _, absent := range []string{"99999999999", "absent", "%00", "%ff"} {
		v.Get("/t/acme/things/" + absent).Want(404)
	}
}

func TestASoftDeletedRecordIsOutOfSight(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET deleted_at = now() WHERE id = 2")
	v := s.signIn("staff")
	v.Get(tickets).Says(".pager", "9 tickets").Press("Close", form("all", "1")).Follow().Says("#targets", "9 tickets")
	equal(t, "an OR filter's rows", listed(v.Get(tickets+"?either=or")), []string{"1"})
	v.Get(tickets + "/2").Want(404)
	v.Get(tickets + "/2/actions/annotate").Want(404)
	choose(v, "Close", "1", "2").Says("#left-out", "1 ticket could not be found")
}
