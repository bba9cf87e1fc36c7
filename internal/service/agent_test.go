package service_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// agent is the SDK's own client.
type agent struct {
	t       *testing.T
	session *mcp.ClientSession
}

// withHeaders adds headers to each request, and keeps no connection open.
type withHeaders http.Header

func (headers withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range headers {
		r.Header[name] = values
	}
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func connect(t *testing.T, address string, headers http.Header) agent {
	t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: withHeaders(headers)}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil))(t)
	t.Cleanup(func() { check(t, session.Close()) })
	return agent{t, session}
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

func (w *world) agentWith(token string) agent {
	w.t.Helper()
	if _, connected := w.agents[token]; !connected {
		w.agents[token] = connect(w.t, w.url+"/mcp", bearer(token))
	}
	return w.agents[token]
}

// agentOf connects with a new token of someone's in Acme.
func (w *world) agentOf(name string, limits service.TokenLimits) agent {
	w.t.Helper()
	return w.agentWith(w.limitedToken(name, "acme", limits))
}

// reply is JSON as it came.
type reply string

// at returns the value at a path such as records.0.id, as text. It is "" if there is none. The step * takes each entry of a list.
func (r reply) at(path string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(r)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return "not JSON: " + string(r)
	}
	return valueAt(value, strings.Split(path, "."))
}

func valueAt(value any, path []string) string {
	switch v := value.(type) {
	case nil:
		return ""
	case map[string]any:
		if len(path) > 0 {
			return valueAt(v[path[0]], path[1:])
		}
	case []any:
		var found []string
		for i, entry := range v {
			if len(path) > 0 && (path[0] == "*" || path[0] == fmt.Sprint(i)) {
				found = append(found, valueAt(entry, path[1:]))
			}
		}
		return strings.Join(found, ",")
	}
	return fmt.Sprint(value)
}

// try calls a tool, whose arguments are a format.
func (a agent) try(tool, arguments string, args ...any) (answer reply, refused bool) {
	a.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(cmp.Or(arguments, "{}"), args...))}
	result := must(a.session.CallTool(a.t.Context(), params))(a.t)
	return reply(result.Content[0].(*mcp.TextContent).Text), result.IsError
}

func (a agent) call(tool, arguments string, args ...any) reply {
	a.t.Helper()
	answer, refused := a.try(tool, arguments, args...)
	if refused {
		a.t.Fatalf("%s was refused: %s", tool, answer)
	}
	return answer
}

// isRefused wants a refusal that has some words.
func (a agent) isRefused(words, tool, arguments string, args ...any) {
	a.t.Helper()
	answer, refused := a.try(tool, arguments, args...)
	if !refused || !strings.Contains(answer.at("message")+answer.at("fields"), words) {
		a.t.Errorf("%s %s: got %s, want a refusal with %q", tool, arguments, answer, words)
	}
}

func (p person) byTool(line string) (refusal, body string) {
	tool, arguments, _ := strings.Cut(line, " ")
	answer, refused := p.agentWith(p.token).try(tool, arguments)
	if refused {
		return cmp.Or(map[string]string{"forbidden": forbidden, "not_found": notFound}[answer.at("code")], string(answer)), ""
	}
	return "", cmp.Or(answer.at("text"), string(answer))
}

// wants fails the test unless a reply has a status, and some words anywhere in its body.
func wants(t *testing.T, page *webtest.Page, status int, words ...string) *webtest.Page {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(string(page.Body), word) {
			t.Errorf("%s does not say %q: %.300s", page.Path, word, page.Body)
		}
	}
	return page.Want(status)
}
