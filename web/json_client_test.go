package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const callPath = "/v1/actions/call"

// caller uses the JSON routes with a token, and checks every reply against the served OpenAPI document.
type caller struct {
	*site
	token, key string
	contract   *contract
}

// bearer makes a token in the tenant that the user belongs to; the admin's is in none.
func (s *site) bearer(name string) caller {
	s.t.Helper()
	store, tenant := accounts.Store{DB: s.db}, "acme"
	if other, ok := map[string]string{"outsider": "globex", "admin": ""}[name]; ok {
		tenant = other
	}
	actor, err := store.ActorByEmail(s.t.Context(), name+"@example.com", tenant)
	if err != nil {
		s.t.Fatal(err)
	}
	token, err := store.CreateToken(s.t.Context(), actor, "tests", nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return caller{site: s, token: token, contract: s.servedContract()}
}

func (c caller) withKey(key string) caller { c.key = key; return c }

// on is the same caller at another process of the application.
func (c caller) on(other *site) caller { c.site = other; return c }

func (c caller) get(path string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, path, "", nil)
}

func (c caller) post(path, body string) answer {
	c.t.Helper()
	return c.send(http.MethodPost, path, "application/json", strings.NewReader(body))
}

// callJSON is the body for an action on tickets. fields are further members of the object.
func callJSON(action string, fields ...string) string {
	return "{" + strings.Join(append([]string{`"action":"tickets.` + action + `"`}, fields...), ",") + "}"
}

func onIDs(ids string) string        { return `"targets":{"ids":[` + ids + `]}` }
func because(reason string) string   { return `"input":{"reason":"` + reason + `"}` }
func executed(execute string) string { return `"execution":"` + execute + `"` }

func (c caller) call(action string, fields ...string) answer {
	c.t.Helper()
	return c.post(callPath, callJSON(action, fields...))
}

// callWithParts sends pairs of a part's name and its content.
func (c caller) callWithParts(pairs ...string) answer {
	c.t.Helper()
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for pair := range slices.Chunk(pairs, 2) {
		part, _ := parts.CreateFormFile(pair[0], pair[0]+".bin") // A buffer takes every write.
		_, _ = io.WriteString(part, pair[1])
	}
	_ = parts.Close()
	return c.send(http.MethodPost, callPath, parts.FormDataContentType(), &body)
}

func (c caller) send(method, path, contentType string, body io.Reader) answer {
	c.t.Helper()
	header := http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {contentType}, "Idempotency-Key": {c.key}}
	a := answer{t: c.t, Page: webtest.NewVisitor(c.t, c.url).Do(method, path, header, body)}
	if a.Header.Get("Content-Type") == "application/json" {
		var err error
		if a.value, err = jsonschema.UnmarshalJSON(bytes.NewReader(a.Body)); err != nil {
			c.t.Errorf("%s is not JSON: %v", path, err)
		}
	}
	if err := c.contract.check(method, a); err != nil {
		c.t.Errorf("%s %s answered %d, against its OpenAPI document: %v\n%.600s", method, path, a.Status, err, a.Body)
	}
	return a
}

// until gets a path until the value at a place in its reply is as wanted.
func (c caller) until(path, place, want string) (a answer) {
	c.t.Helper()
	await.Until(c.t, path+" has "+place+" "+want, func() bool {
		a = c.get(path).want(http.StatusOK)
		return a.at(place) == want
	})
	return a
}

// ended waits for an execution to end, and wants that outcome.
func (c caller) ended(path, outcome string) answer {
	c.t.Helper()
	return c.until(path, "poll_after_ms", "").is("outcome", outcome)
}

type answer struct {
	*webtest.Page
	t     *testing.T
	value any
}

func (a answer) want(status int) answer {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("%s answered %d, want %d: %.600s", a.Path, a.Status, status, a.Body)
	}
	return a
}

// refused wants an error whose message or fields hold every phrase.
func (a answer) refused(status int, phrases ...string) {
	a.t.Helper()
	said := a.at("message") + " " + a.at("fields")
	if a.Status != status || a.at("status") != "error" || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(said, p) }) {
		a.t.Errorf("%s answered %d %.400s, want %d with %q", a.Path, a.Status, a.Body, status, phrases)
	}
}

// find follows a dotted place, in which # is an array's length.
func (a answer) find(place string) any {
	value := a.value
	for step := range strings.SplitSeq(place, ".") {
		switch within := value.(type) {
		case map[string]any:
			value = within[step]
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); step == "#" {
				value = len(within)
			} else if err == nil && i < len(within) {
				value = within[i]
			}
		default:
			return nil
		}
	}
	return value
}

// at is the value at a place as text: "" if it is null or absent, and JSON unless it is a string.
func (a answer) at(place string) string {
	switch value := a.find(place).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		encoded, _ := json.Marshal(value) // It was decoded from JSON.
		return string(encoded)
	}
}

// is takes pairs of a place and the text wanted there.
func (a answer) is(pairs ...string) answer {
	a.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := a.at(pair[0]); got != pair[1] {
			a.t.Errorf("%s: %s is %q, want %q, in %.700s", a.Path, pair[0], got, pair[1], a.Body)
		}
	}
	return a
}

// execution is the path of the run that a call or an approval names.
func (a answer) execution() string {
	a.t.Helper()
	id := a.at("execution_id") + a.at("execution.id")
	if id == "" {
		a.t.Fatalf("%s names no execution: %.600s", a.Path, a.Body)
	}
	return "/v1/executions/" + id
}

// pending wants a call to wait for approval, and returns the approval's path.
func (a answer) pending() string {
	a.t.Helper()
	return "/v1/approvals/" + a.want(http.StatusAccepted).is("status", "pending_approval", "execution_id", "").at("approval_id")
}

type contract struct {
	document answer
	mutex    sync.Mutex
	compiler *jsonschema.Compiler
}

func (s *site) servedContract() *contract {
	s.t.Helper()
	page := webtest.NewVisitor(s.t, s.url).Get("/v1/openapi.json").Want(http.StatusOK)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(page.Body))
	if err != nil {
		s.t.Fatal(err)
	}
	return &contract{document: answer{value: document}, compiler: compilerOf(s.t, document)}
}

const schemaName = "urn:test:schema"

func compilerOf(t *testing.T, document any) *jsonschema.Compiler {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaName, document); err != nil {
		t.Fatal(err)
	}
	return compiler
}

var idInPath = regexp.MustCompile(`^(/v1/(?:executions|approvals|checks))/[^/]+`)

func (c *contract) check(method string, a answer) error {
	path, _, _ := strings.Cut(a.Path, "?")
	steps := []string{"paths", idInPath.ReplaceAllString(path, "$1/{id}"), strings.ToLower(method), "responses", "default", "content"}
	if a.Status < http.StatusBadRequest {
		steps[4] = strconv.Itoa(a.Status)
	}
	content, _ := c.document.find(strings.Join(steps, ".")).(map[string]any)
	if content["*/*"] != nil {
		return nil
	}
	mediaType := a.Header.Get("Content-Type")
	if content[mediaType] == nil {
		return fmt.Errorf("it has no %s under %q", mediaType, steps)
	}
	pointer := "#"
	for _, step := range append(steps, mediaType, "schema") {
		pointer += "/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(step)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	schema, err := c.compiler.Compile(schemaName + pointer)
	if err != nil {
		return err
	}
	return schema.Validate(a.value)
}

// collide holds a lock until every request waits in the database, so that they really do race.
func (s *site) collide(lock string, requests ...func() answer) []answer {
	s.t.Helper()
	answers := make([]answer, len(requests))
	var running sync.WaitGroup
	defer running.Wait()
	tx := s.db.Begin()
	defer tx.Rollback()
	if err := tx.Exec(lock).Error; err != nil {
		s.t.Fatal(err)
	}
	for i, request := range requests {
		running.Go(func() { answers[i] = request() })
		s.awaitWaiters(i + 1)
	}
	return answers
}

func (s *site) awaitWaiters(count int) {
	s.t.Helper()
	await.Until(s.t, "the requests wait for a lock", func() bool {
		return len(s.texts("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")) >= count
	})
}

// wantNothingMade wants no trace of any call.
func (s *site) wantNothingMade() {
	s.t.Helper()
	s.wantTouched()
	equal(s.t, "rows", s.texts(`SELECT 'run' FROM rundesk.runs UNION ALL SELECT 'approval' FROM rundesk.approvals
		UNION ALL SELECT 'job' FROM rundesk.river_job UNION ALL SELECT event FROM rundesk.audit_log`), nil)
}
