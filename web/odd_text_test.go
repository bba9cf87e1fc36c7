package web_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/PuerkitoBio/goquery"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// oddTexts are apart, since one that is refused would hide how another is stored.
var oddTexts = []string{markup + " 100% _\\ --", "a\r\nSet-Cookie: injected=1\n", "a\x00b", "a\xffb"}

func wantTextOrRefusal(t *testing.T, v *webtest.Visitor, what string, page *webtest.Page) {
	t.Helper()
	if strings.Contains(strings.Join(page.Header.Values("Set-Cookie"), ""), "injected") {
		t.Errorf("%s set a cookie", what)
	}
	if page.Status == http.StatusSeeOther {
		page = v.Get(page.Location())
	}
	isText := utf8.Valid(page.Body) && !bytes.Contains(page.Body, []byte{0})
	if page.Status >= 500 || page.Find("main").Length() > 0 && (!isText || page.Find("#injected").Length() > 0) {
		t.Errorf("%q answered %d, or with what is not text: %.200s", what, page.Status, page.Words("main"))
	}
}

func TestOddTextInEveryVariableOfEveryRouteStaysTextOrIsRefused(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	b := newBusySite(t)
	admin, token := b.signIn("admin"), b.bearer("staff").token
	for _, route := range b.routes {
		if strings.HasPrefix(route.Template, "/inbox") || strings.HasPrefix(route.Template, "/admin") {
			continue // The same handlers again.
		}
		for _, name := range variable.FindAllString(route.Template, -1) {
			for _, odd := range oddTexts {
				address := b.address(strings.Replace(route.Template, name, url.PathEscape(odd), 1))
				wantTextOrRefusal(t, admin, route.Method+" "+address, admin.Do(route.Method, address, http.Header{"Authorization": {"Bearer " + token}}, nil))
			}
		}
	}
}

func TestOddTextInEveryFieldOfEveryPageStaysTextOrIsRefused(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	b := newBusySite(t)
	admin, tried := b.signIn("admin"), map[string]bool{}
	for _, page := range b.pages(admin) {
		page.Find("main form").Each(func(_ int, found *goquery.Selection) {
			button := strings.Join(strings.Fields(found.Find("button").First().Text()), " ")
			if button == "" || strings.HasPrefix(page.Path, "/admin") || strings.HasPrefix(button, "Remove") {
				return
			}
			address, values := page.Form(button)
			for _, name := range found.Find("[name]").Map(func(_ int, s *goquery.Selection) string { return s.AttrOr("name", "") }) {
				if values.Get(name) == "" && found.Find("[required][name='"+name+"']").Length() > 0 {
					values.Set(name, "x")
				}
			}
			found.Find("[name]").Each(func(_ int, field *goquery.Selection) {
				name := field.AttrOr("name", "")
				if tried[address+" "+name] {
					return
				}
				tried[address+" "+name] = true
				for _, odd := range oddTexts {
					filled := maps.Clone(values)
					filled.Set(name, odd)
					what := address + " with " + name + "=" + odd
					if found.AttrOr("method", "") == "get" {
						wantTextOrRefusal(t, admin, what, admin.Get(address+"?"+filled.Encode()))
					} else {
						wantTextOrRefusal(t, admin, what, admin.Post(address, filled))
					}
				}
			})
		})
	}
	if admin.Get(users).Want(200); len(tried) < 50 {
		t.Errorf("only %d fields were tried", len(tried))
	}
}

func TestOddTextInJSONAndFileNamesStaysTextOrIsRefused(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	b := newBusySite(t)
	c, manager, v := b.bearer("staff"), b.bearer("manager"), b.signIn("staff")
	for _, odd := range oddTexts {
		quoted, _ := json.Marshal(odd)
		text := strings.ReplaceAll(string(quoted), `\ufffd`, "\xff")
		for _, fields := range []string{
			`"targets":{"ids":[?]}`, `"targets":{"q":?}`, `"targets":{"filter":{?:?}}`, `"targets":{"filter":{"status":?}}`,
			`"targets":{"filter":{},"except":[?]}`, onIDs("5") + `,"tags":[?]`, onIDs("5") + `,"parent":?`, onIDs("5") + `,"portal":?`,
			onIDs("5") + `,"execution":?`, onIDs("5") + `,"start_at":?`, onIDs("5") + `,"sheet":{?:?}`, `?:1`,
		} {
			wantTextOrRefusal(t, v, fields, c.call("close", because("x"), strings.ReplaceAll(fields, "?", text)).Page)
		}
		wantTextOrRefusal(t, v, "an input", c.call("close", onIDs("5"), `"input":{"reason":`+text+"}").Page)
		wantTextOrRefusal(t, v, "an action", c.post(callPath, `{"action":`+text+"}").Page)
		wantTextOrRefusal(t, v, "a reason", manager.post(c.refund("6,7").pending()+"/deny", `{"reason":`+text+"}").Page)
		for _, list := range []string{"executions?state", "executions?outcome", "executions?action", "executions?tag", "executions?after", "approvals?action", "approvals?limit"} {
			wantTextOrRefusal(t, v, list, c.get("/v1/"+list+"="+url.QueryEscape(odd)).Page)
		}

		checked := v.Get(tickets).Click("Import").Upload(nil, webtest.TextFile("file", odd+".csv", "ticket,note\n2,x\n"))
		if wantTextOrRefusal(t, v, "a file's name", checked); checked.Status != http.StatusOK {
			continue
		}
		run := checked.Submit(nil).Follow().Ends("Completed with errors")
		wantTextOrRefusal(t, v, "the file's run", run)
		for _, link := range append(run.Attrs("#inputs a", "href"), run.Path+"/failed-rows") {
			if disposition := v.Get(link).Want(200).Header.Get("Content-Disposition"); !strings.HasPrefix(disposition, "attachment; filename") {
				t.Errorf("the file %q is served as %q", odd, disposition)
			}
		}
	}
}
