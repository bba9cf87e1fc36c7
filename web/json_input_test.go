package web_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/frontend/script"
)

type everyKind struct {
	Name   string     `form:"name,required,max=5"`
	Count  int        `form:"count,min=1,max=9" default:"3"`
	Ratio  *float64   `form:"ratio"`
	Urgent bool       `form:"urgent" default:"true"`
	Words  []string   `form:"words,items=2"`
	At     *time.Time `form:"at"`
	Folder *int64     `form:"folder,pick=folders"`
}

func withEveryKind() change {
	return withResource("kinds", ix.ExecuteResource(func(_ context.Context, r *ix.Run[everyKind]) (ix.Result, error) {
		return ix.Value(r.Input), nil
	}))
}

func TestAnInputSchemaAgreesWithWhatACallAccepts(t *testing.T) {
	t.Parallel()
	c := newSite(t, withEveryKind()).bearer("staff")
	list, schemas := c.get("/v1/actions").want(200), map[string]*jsonschema.Schema{}
	for i := range list.find("actions.#").(int) {
		place := fmt.Sprintf("actions.%d.", i)
		schemas[list.at(place+"name")] = compilerOf(t, list.find(place+"input_schema")).MustCompile(schemaName)
	}
	list.is("actions.#", "7", "actions.0.name", "tickets.close", "actions.0.targets", "many", "actions.0.execution", "async")
	for input, valid := range map[string]bool{
		`{"name":"a"}`: true, `{"name":"ééééé","count":9,"ratio":1e2,"words":["a","b"],"folder":2}`: true,
		`{"name":"a","count":2.0}`: true, `{"name":"a","count":2.5}`: false,
		`{}`: false, `{"name":""}`: false, `{"name":"abcdef"}`: false, `{"name":1}`: false, `{"name":"a","other":1}`: false,
		`{"name":"a","count":10}`: false, `{"name":"a","count":"1"}`: false, `{"name":"a","urgent":"yes"}`: false,
		`{"name":"a","words":"a"}`: false, `{"name":"a","words":[1]}`: false, `{"name":"a","words":["a","b","c"]}`: false,
		`{"name":"a","at":"soon"}`: false, `{"name":["a"]}`: false,
	} {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(input))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "the schema accepts "+input, schemas["tickets.kinds"].Validate(value) == nil, valid)
		equal(t, "the status for "+input, c.call("kinds", `"input":`+input).Status, map[bool]int{true: 200, false: 422}[valid])
	}
	c.call("kinds", `"input":{"name":"a"}`).is("result.Count", "3", "result.Urgent", "true")
	c.call("kinds", `"input":{"name":"a","urgent":false,"ratio":0.25,"words":["x, y"],"at":"2030-01-01T09:00:30+02:00"}`).
		is("result.Urgent", "false", "result.Ratio", "0.25", "result.Words", `["x, y"]`, "result.At", "2030-01-01T07:00:30Z")
}

func TestABadCallNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryKind())
	c := s.bearer("staff")
	targets := func(targets string) string { return callJSON("flag", `"targets":`+targets) }
	kinds := func(input string) string { return callJSON("kinds", `"input":{"name":"a",`+input+`}`) }
	for _, bad := range []struct {
		body   string
		status int
		cause  string
	}{
		{``, 400, `"action" is required`},
		{`[]`, 400, "JSON object"},
		{`{"action":`, 400, "not valid JSON"},
		{`{"action":7}`, 400, `"action" must be of type string`},
		{`{"Action":"tickets.report"}`, 400, `no field "Action"`},
		{callJSON("report") + "{}", 400, "more after"},
		{callJSON("report", `"action":"x"`), 400, "given twice"},
		{callJSON("nothing"), 404, "no action"},
		{callJSON(`\u0000`), 404, "no action"},
		{callJSON("report", `"portal":"\u0000"`), 404, "no action"},
		{callJSON("flag", onIDs("1"), `"parent":"folders/\u0000"`), 404, ""},
		{callJSON("report", `"timeout_ms":"5"`), 400, "timeout_ms"},
		{callJSON("report", `"timeout_ms":1e99`), 400, "timeout_ms"},
		{callJSON("report", `"start_at":5`), 400, "start_at"},
		{callJSON("report", `"start_at":"tomorrow"`), 400, "start_at"},
		{callJSON("report", `"start_at":"2030-01-01T00:00:00+24:00"`), 400, "start_at"},
		{callJSON("report", `"start_at":"0000-01-01T00:00:00Z"`), 422, "start_at"},
		{callJSON("report", `"tags":"a"`), 400, "tags"},
		{callJSON("report", `"tags":["\u0000"]`), 400, "tag"},
		{callJSON("report", `"tags":["`+strings.Join(span(1, 21), `","`)+`"]`), 400, "20 tags"},
		{callJSON("report", `"input":[]`), 400, "input"},
		{callJSON("report", onIDs("1")), 422, "has none"},
		{callJSON("flag"), 422, "are required"},
		{targets(`{}`), 422, "are required"},
		{targets(`{"id":[1]}`), 400, `"targets.id"`},
		{targets(`{"ids":[]}`), 422, "at least one"},
		{targets(`{"ids":[1.5]}`), 400, "whole number"},
		{targets(`{"ids":[null]}`), 400, "whole number"},
		{targets(`{"ids":[1,9001]}`), 422, ""},
		{targets(`{"ids":[1,"\u0000"]}`), 422, ""},
		{targets(`{"ids":[99999999999999999999]}`), 422, ""},
		{targets(`{"ids":[1],"filter":{}}`), 422, "not both"},
		{targets(`{"filter":{"colour":"red"}}`), 400, "colour"},
		{targets(`{"filter":{"status":"\u0000"}}`), 400, ""},
		{targets(`{"filter":{"status":null}}`), 400, "filter"},
		{callJSON("close", because("x"), `"targets":{"filter":{"status":""}}`), 400, ""},
		{callJSON("close", because("x"), `"targets":{"q":"  "}`), 422, "targets are required"},
		{targets(`{"q":"\u0000"}`), 400, ""},
		{targets(`{"filter":{},"except":["x"]}`), 422, "except"},
		{targets(`{"filter":{}}`), 422, "5"},
		{callJSON("annotate", onIDs("1,2"), because("x")), 422, "exactly one"},
		{callJSON("annotate", onIDs(`"\u0000"`), because("x")), 404, ""},
		{callJSON("annotate", onIDs("1"), because(`a\u0000`)), 422, `"reason"`},
		{callJSON("annotate", onIDs("1"), because("\xff")), 400, "UTF-8"},
		{kinds(`"\u0000":1`), 422, "not an input"},
		{kinds(`"folder":9`), 422, `"folder"`},
		{kinds(`"ratio":1e999999999`), 422, `"ratio"`},
		{kinds(`"count":1e999999999`), 422, `"count"`},
		{kinds(`"words":` + strings.Repeat("[", 20) + strings.Repeat("]", 20)), 400, "16 levels"},
		{callJSON("report") + strings.Repeat(" ", script.MaxBody), 413, "16 MB"},
	} {
		got := c.post(callPath, bad.body)
		got.Path = fmt.Sprintf("%.100s", bad.body)
		got.refused(bad.status, bad.cause)
	}
	s.wantNothingMade()
}

func TestABadAddressOrQueryIsRefused(t *testing.T) {
	t.Parallel()
	c := newSite(t).bearer("staff")
	for _, list := range []string{"/v1/executions", "/v1/approvals"} {
		for _, query := range []string{"colour=red", "state=odd", "action=%00", "action=%ff", "limit=0", "limit=1001", "after=x", "%zz"} {
			c.get(list + "?" + query).refused(400)
		}
		for _, id := range []string{"7", "%00", "00000000-0000-0000-0000-000000000000"} {
			c.get(list + "/" + id).refused(404)
		}
	}
	run := c.call("report").execution()
	c.get(run+"/failures?after=-1").refused(400, "after")
	c.post(run+"/cancel", `{"force":true}`).refused(400, `"force"`)
	c.get(run).is("state", "pending")
}

func TestABadMultipartCallIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("copy", ix.ExecuteResource(copyPaper)))
	c, call := s.bearer("staff"), callJSON("copy")
	c.callWithParts("paper", "a", "call", call).refused(400, "first part")
	c.callWithParts("call", call).refused(422, `"paper"`)
	c.callWithParts("call", call, "other", "a").refused(422, `"other"`)
	c.callWithParts("call", call, "paper", "a", "paper", "b").refused(422, "at most 1 file")
	c.callWithParts("call", call, "paper", strings.Repeat("a", 2000)).refused(413, `"paper"`)
	c.call("copy", `"input":{"paper":"a"}`).refused(422, "multipart")
	s.bearer("viewer").callWithParts("call", call, "paper", "a").refused(403)
	const part = "--b\r\nContent-Disposition: form-data; name="
	whole := part + "call\r\n\r\n" + call + "\r\n" + part + "paper; filename=a\r\n\r\nsome bytes"
	send := func(body string) answer {
		return c.send(http.MethodPost, callPath, "multipart/form-data; boundary=b", strings.NewReader(body))
	}
	for cut := len(whole); cut > 0; cut -= 5 {
		send(whole[:cut]).refused(400)
	}
	s.wantNothingMade()
	send(whole + "\r\n--b--").want(200)
}

func TestTheContractCatchesAReplyThatDiffers(t *testing.T) {
	t.Parallel()
	c := newSite(t).bearer("staff")
	got := c.get(c.call("report").execution())
	got.value.(map[string]any)["state"] = "odd"
	if c.contract.check(http.MethodGet, got) == nil {
		t.Error("an unknown state passed")
	}
}
