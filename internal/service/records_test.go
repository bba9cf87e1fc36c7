package service_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// Part has a key of text, and Line one of two columns, beside a column named id that is no key.
type (
	Part struct {
		Code   string `gorm:"primaryKey"`
		Name   string
		Cost   decimal.Decimal
		Card   string
		Weight float64
		Fresh  bool
		MadeOn *time.Time `gorm:"type:date"`
		Tags   []string   `gorm:"serializer:json"`
	}
	Line struct {
		OrderID  int64  `gorm:"primaryKey;autoIncrement:false"`
		PartCode string `gorm:"primaryKey"`
		Other    int64  `gorm:"column:id"`
		Limit    int64
	}
	Region struct{ Region string }
)

func newWorldWithParts(t *testing.T, changes ...func(*rundesk.Config)) *world {
	all := ix.Policy{Name: "all", Scope: ix.Everything}
	w := newWorld(t, func(c *rundesk.Config) {
		c.Portals[0].Resources = append(c.Portals[0].Resources,
			ix.Resource[Part]{
				Name: "parts", Policy: all, Order: "code", Search: []string{"name"}, Title: func(p *Part) string { return p.Name },
				Columns: []ix.Column[Part]{
					{Name: "name", Sort: true}, {Name: "cost", Sort: true, Allow: ix.Roles("manager")}, {Name: "weight"}, {Name: "fresh"}, {Name: "made_on"},
					{Name: "card", Text: func(*Part) string { return "masked" }}, {Name: "tags", DetailOnly: true},
				},
				Filters: []ix.Filter{{Name: "fresh"}, {Name: "cost", Range: true}, {Name: "made_on", Empty: true}},
			},
			ix.Resource[Line]{
				Name: "lines", Policy: all, Parents: []ix.Parent{{Resource: "orders", Column: "order_id"}},
				Columns: []ix.Column[Line]{
					{Name: "order_id", Link: "orders"}, {Name: "part_code", Link: "parts"}, {Name: "id"}, {Name: "order.region", Sort: true}, {Name: "part_code.cost"},
				},
				Filters: []ix.Filter{{Name: "part_code", Pick: "parts", Multiple: true}, {Name: "limit", Choices: ix.Choices("1", "2")}},
				Bulk:    []ix.Action[Line]{ix.Export[Line](ix.Members)},
			},
			ix.Resource[Region]{Name: "regions", Policy: all, Keyless: true, Order: "region", Columns: []ix.Column[Region]{{Name: "region"}}})
		for _, change := range changes {
			change(c)
		}
	})
	w.exec(`CREATE TABLE parts (code text PRIMARY KEY, name text, cost numeric, card text, weight float8, fresh boolean, made_on date, tags jsonb);
		INSERT INTO parts VALUES ('a/b,c', 'Red bolt', 12345678901234567.89, '4111', 1.5, true, '2030-01-02', '["x","y"]'),
			('..', 'Blue bolt', 2, '4111', 'NaN', false, NULL, NULL), ('~z', 'Nut', 3, '4111', 0, false, NULL, NULL);
		CREATE TABLE lines (order_id bigint, part_code text, id bigint, "limit" bigint, PRIMARY KEY (order_id, part_code));
		INSERT INTO lines VALUES (1, 'a/b,c', 71, 1), (1, '..', 72, 2), (5, '~z', 73, 2);
		CREATE VIEW regions AS SELECT DISTINCT region FROM orders`)
	return w
}

// reader gets a path under /v1/resources as someone, and wants a status with some words.
func (w *world) reader(name string, limits service.TokenLimits) func(path string, status int, words ...string) reply {
	token := w.limitedToken(name, "acme", limits)
	return func(path string, status int, words ...string) reply {
		w.t.Helper()
		return reply(strings.TrimSpace(string(wants(w.t, w.callJSON(token, http.MethodGet, "/v1/resources"+path, ""), status, words...).Body)))
	}
}

func TestRecordsInJSONAreThoseOfThePages(t *testing.T) {
	t.Parallel()
	w := newWorldWithParts(t)
	nora, mia := w.reader("nora", service.TokenLimits{}), w.reader("mia", service.TokenLimits{})
	const ok = http.StatusOK
	equal(t, "a record", mia("/parts/a%2Fb%2Cc", ok),
		`{"_title":"Red bolt","card":"masked","cost":"12345678901234567.89","fresh":true,"id":"a/b,c","made_on":"2030-01-02","name":"Red bolt","tags":["x","y"],"weight":1.5}`)
	equal(t, "a list, for a clerk", nora("/parts?q=bolt+blue", ok),
		`{"records":[{"_title":"Blue bolt","card":"masked","fresh":false,"id":"..","made_on":null,"name":"Blue bolt","weight":"NaN"}],"total":1,"total_exact":true}`)
	equal(t, "keys that cannot stand in a path", nora("/parts/~..", ok).at("name")+" "+nora("/parts/~~z", ok).at("name"), "Blue bolt Nut")
	equal(t, "chosen columns", nora("/parts?fresh=true&columns=tags", ok).at("records.0"), "map[_title:Red bolt id:a/b,c tags:[x y]]")
	equal(t, "a range, sorted", mia("/parts?cost.to=5&sort=-cost", ok).at("records.*.name"), "Nut,Blue bolt")
	equal(t, "the columns that a clerk is told of", nora("", ok).at("resources.1.columns.*.name"), "name,weight,fresh,made_on,card,tags")
	equal(t, "and the filters", nora("", ok).at("resources.1.filters.*.name"), "fresh,made_on.empty")

	equal(t, "a link and a joined column within her scope", nora("/lines?filter.limit=1", ok).at("records.0"),
		`map[_links:map[order_id:map[id:1 resource:orders title:Order 1] part_code:map[id:a/b,c resource:parts title:Red bolt]] `+
			`_title:Line 1~a/b%2Cc column.id:71 id:1~a/b%2Cc order.region:north order_id:1 part_code:a/b,c]`)
	outside := nora("/lines?part_code=~z", ok)
	if outside.at("records.0.order_id") != "5" || strings.Contains(string(outside), "south") || outside.at("records.0._links.order_id") != "" {
		t.Errorf("an order outside her scope shows through its line: %s", outside)
	}
	equal(t, "several values", nora("/lines?part_code=~z&part_code=..", ok).at("total"), "2")
	equal(t, "under a parent", nora("/lines?parent=orders/1", ok).at("total"), "2")
	equal(t, "records with no key", nora("/regions", ok), `{"records":[{"region":"east"},{"region":"north"},{"region":"south"}],"total":3,"total_exact":true}`)

	for _, list := range []string{"/lines?sort=order.region", "/lines?sort=", "/parts?sort=-name", "/regions?sort="} {
		var paged []string
		for after, more := "", true; more; more = after != "" {
			page := mia(list+"&limit=1&after="+url.QueryEscape(after), ok)
			paged, after = append(paged, page.at("records.*")), page.at("next")
			if id := page.at("records.0.id"); strings.HasPrefix(list, "/lines") {
				equal(t, "a record by the id in a list", mia("/lines/"+url.PathEscape(id), ok).at("id"), id)
			}
		}
		equal(t, "the pages of "+list, strings.Join(paged, ","), mia(list, ok).at("records.*"))
	}
}

func TestAListOfRecordsIgnoresNoParameter(t *testing.T) {
	t.Parallel()
	nora := newWorldWithParts(t).reader("nora", service.TokenLimits{})
	for path, refusal := range map[string]string{
		"/parts?colour=red": "The filters of parts are: fresh, made_on", "/parts?cost.to=5": "The filters of parts are: fresh, made_on",
		"/parts?sort=cost": "It can by: code, name.", "/parts?sort=card": "It can by: code, name.", "/parts?columns=cost": "There is no column",
		"/parts?fresh=perhaps": "Fresh", "/parts?fresh=": "Fresh", "/parts?fresh=true&fresh=false": "Fresh", "/lines?part_code=%00": "Part",
		"/parts?q=a&q=b": "takes one value", "/parts?q=%00": "must be text", "/parts?limit=0": "from 1 to 1000", "/parts?after=nonsense": "",
		"/lines?q=bolt": "search", "/lines?parent=": "customers/7", "/lines?parent=parts/1": "Their parents are: orders.",
		"/parts/~..?q=a": "cannot be given here", "/regions/east": "have no key", "?q=a": "takes no parameters",
	} {
		nora(path, http.StatusBadRequest, refusal)
	}
	for _, path := range []string{"/nothing", "/orders/5", "/orders/x", "/lines/1", "/parts/%00", "/lines?parent=orders/5", "/orders?portal=admin"} {
		nora(path, http.StatusNotFound)
	}
}

func TestATokenWithNamedActionsReadsOnlyTheRecordsThatTheyUse(t *testing.T) {
	t.Parallel()
	read := newWorldWithParts(t).reader("nora", service.TokenLimits{Actions: []string{"lines.export"}})
	equal(t, "its resources", read("", http.StatusOK).at("resources.*.name"), "parts,lines")
	read("/parts", http.StatusOK)
	for _, path := range []string{"/orders", "/orders/1", "/regions"} {
		read(path, http.StatusForbidden, "which none of its actions uses")
	}
}

func TestAHostsAgentWorksOnTextAndCompositeKeys(t *testing.T) {
	t.Parallel()
	w := newWorldWithParts(t, func(c *rundesk.Config) {
		c.Identity = &rundesk.Identity{
			Current: func(r *http.Request) (string, error) { return r.Header.Get("X-User"), nil },
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
			Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
				return &ix.Actor{Name: id, Roles: []string{"north"}, Admin: id == "ada|7"}, nil
			},
		}
	})
	as := func(user string) http.Header { return http.Header{"X-User": {user}, "Rundesk-Tenant": {"1"}} }
	a := connect(t, w.url+"/mcp", as("nora|3"))
	part := a.call("get_record", `{"resource":"parts","id":"~z"}`)
	equal(t, "a part, with a masked column and a hidden one", []string{part.at("name"), part.at("card"), part.at("cost")}, []string{"Nut", "masked", ""})
	a.isRefused("There is no column", "list_records", `{"resource":"lines","columns":["part_code.cost"]}`)

	line := a.call("list_records", `{"resource":"lines","filter":{"part_code":"a/b,c"}}`).at("records.0.id")
	const export = `{"action":"lines.export","input":{"format":"csv"},"targets":{"ids":[%q]},"execution":"async"}`
	id := w.awaitEnd(a.call("call_action", export, line).at("execution_id"))
	equal(t, "another's inbox", connect(t, w.url+"/mcp", as("sam|4")).call("inbox", "").at("results.*.execution_id"), "")
	text := a.call("get_result", `{"execution_id":%q}`, id).at("text")
	if !strings.Contains(text, "a/b,c") || strings.Contains(text, "12345678901234567") {
		t.Errorf("the export lacks its line, or has the hidden cost: %s", text)
	}

	events := func(user string) *webtest.Page {
		return webtest.NewVisitor(t, w.url).Do(http.MethodGet, "/v1/events", as(user), nil)
	}
	events("nora|3").Want(http.StatusForbidden)
	feed := reply(events("ada|7").Want(http.StatusOK).Body)
	equal(t, "the events", feed.at("events.*.type")+" "+feed.at("events.*.origin"), "run.submitted,run.ended,run.result_read mcp,mcp,mcp")
}
