package web_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const markup = `"'><img id=injected src=x>`

func TestOddParametersStayTextOrAreRefused(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, withResource("survey", echo("survey", make(chan survey))), withResource("attach", echo("attach", make(chan attaching))))
	v := s.signIn("staff")
	run := startClosing(v, "1").Confirm("Cancel…").Location()
	questions, attach := v.Get(tickets).Click("Survey"), v.Get(tickets).Click("Attach")
	check := func(page *webtest.Page) {
		t.Helper()
		if page.Status == http.StatusSeeOther {
			page = v.Get(page.Location())
		}
		if page.Has(0, "#injected"); page.Status >= 500 || !utf8.Valid(page.Body) || bytes.Contains(page.Body, []byte{0}) {
			t.Errorf("%.200s answered %d, or with bytes that are not text: %.200s", page.Path, page.Status, page.Words("main"))
		}
	}
	for _, odd := range []string{markup, "a\x00b", "a\xffb", "-99999999999999999999", strings.Repeat("é", 1100)} {
		cursor := base64.RawURLEncoding.EncodeToString([]byte(`{"k":"1","v":"` + strings.ReplaceAll(odd, "\x00", `\u0000`) + `"}`))
		expand := strings.NewReplacer("{q}", url.QueryEscape(odd), "{p}", url.PathEscape(odd), "{cursor}", cursor).Replace
		for _, path := range []string{
			"/{p}", "/static/{p}", "/t/{p}/tickets", tickets + "/{p}", "/t/acme/folders/{p}/tickets", tickets + "/actions/{p}",
			tickets + "?q={q}", tickets + "?status={q}", tickets + "?sort={q}", tickets + "?before={q}", tickets + "?sort=subject&after={cursor}",
			tickets + "/1/actions/close?form={q}", tickets + "/1/actions/close?return_to=" + tickets + "?q={q}",
			questions.Path + "&_pick={q}", questions.Path + "&_pick=folder_id&_find={q}",
			runs + "/{p}", runs + "?by={q}", runs + "?after={cursor}", runs + "/list?sort=total&before={cursor}",
			runs + "/banner?resource={q}", runs + "/banner?resource=tickets&since={q}", runs + "/banner?resource=tickets&since=1&page=" + tickets + "?{q}",
			run + "/files/{p}", run + "/failures?group={q}", run + "/failures?from={q}", run + "/retry/form?scope={q}", run + "/retry/form?form={q}",
		} {
			check(v.Get(expand(path)))
		}
		for _, posted := range []url.Values{
			form("ids", odd, "ids", "1"), form("all", "1", "except", odd), form("all", "1", "match.q", odd), form("all", "1", "match.status", odd),
			form("all", "1", "match."+odd, "x"), form("ids", "1", "return_to", tickets+"?"+odd),
		} {
			check(v.Post(tickets+"/actions/close/select", posted))
		}
		_, everyField := questions.Form("Survey")
		for name := range everyField {
			everyField.Set(name, odd)
		}
		everyField["folder_id"], everyField["sizes"] = []string{odd}, []string{odd}
		check(questions.Submit(everyField))
		check(attach.Upload(form("picture", odd, "return_to", tickets+"?"+odd), webtest.TextFile("papers", odd+".txt", odd)))
		check(v.Get(tickets + "/3").Click("Annotate").Submit(form("reason", odd)))
		guest := webtest.NewVisitor(t, s.url)
		check(guest.Get("/login?" + form("return_to", tickets+"?"+odd).Encode()))
		check(guest.Post("/login", form("email", "staff@example.com", "password", webtest.Password, "time_zone", odd)))
		check(guest.Post("/login", form("email", odd, "password", odd)))
	}
	for contentType, body := range map[string]string{
		"application/json": "{}", "application/x-www-form-urlencoded": "note=%zz", "multipart/form-data; boundary=b": "--b\r\ncut short",
	} {
		v.Do("POST", attach.Path, http.Header{"Content-Type": {contentType}}, strings.NewReader(body)).Want(400)
	}
}

func TestMarkupInRecordsAndNamesStaysText(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, column := range []string{"tickets SET subject", "folders SET name", "rundesk.users SET name", "rundesk.tenants SET name"} {
		s.exec("UPDATE "+column+" = ?", markup)
	}
	v := s.signIn("staff")
	run := choose(v, "Close", "1").Submit(form("reason", markup)).Follow().Says("#inputs", markup)
	for _, path := range []string{run.Path, runs, tickets, tickets + "/1", "/t/acme/folders/1/tickets"} {
		v.Get(path).Says("main", markup).Has(0, "#injected")
	}
}
