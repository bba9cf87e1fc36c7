// Package webtest uses the pages over HTTP as a browser with scripts off would, for tests.
package webtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

// Visitor keeps one person's cookies. It follows no redirect unless asked.
type Visitor struct {
	Base   string
	Client *http.Client

	t testing.TB
}

// NewVisitor returns someone who has not signed in to the server at base.
func NewVisitor(t testing.TB, base string) *Visitor {
	jar, _ := cookiejar.New(nil) // Fails only on options.
	client := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Visitor{Base: base, Client: client, t: t}
}

// SignIn returns a visitor who has signed in.
func SignIn(t testing.TB, base, email, password string) *Visitor {
	t.Helper()
	v := NewVisitor(t, base)
	v.Post("/login", url.Values{"email": {email}, "password": {password}}).Want(http.StatusSeeOther)
	return v
}

// Page is an HTTP response, parsed as HTML. Its checks return it, so that they can be chained.
type Page struct {
	*goquery.Document
	// Path is the address that was asked for, with its query.
	Path   string
	Status int
	Header http.Header
	Body   []byte

	v *Visitor
	// wanted is set once a test has said what Status it expects.
	wanted bool
}

// Get asks for a path.
func (v *Visitor) Get(path string) *Page {
	v.t.Helper()
	return v.Do(http.MethodGet, path, nil, nil)
}

// Post sends a URL-encoded form.
func (v *Visitor) Post(path string, form url.Values) *Page {
	v.t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	return v.Do(http.MethodPost, path, header, strings.NewReader(form.Encode()))
}

// Do sends any request.
func (v *Visitor) Do(method, path string, header http.Header, body io.Reader) *Page {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.Base+path, body)
	if err != nil {
		v.t.Fatal(err)
	}
	maps.Copy(request.Header, header)
	reply, err := v.Client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer reply.Body.Close()
	page := &Page{Path: path, Status: reply.StatusCode, Header: reply.Header, v: v}
	if page.Body, err = io.ReadAll(reply.Body); err != nil {
		v.t.Fatal(err)
	}
	markup := page.Body
	if strings.HasPrefix(reply.Header.Get("Content-Disposition"), "attachment") {
		markup = nil
	}
	if page.Document, err = goquery.NewDocumentFromReader(bytes.NewReader(markup)); err != nil {
		v.t.Fatal(err)
	}
	return page
}

// Want fails the test unless the reply has that status.
func (p *Page) Want(status int) *Page {
	p.v.t.Helper()
	if p.Status != status {
		p.v.t.Fatalf("%s answered %d, want %d: %.600s", p.Path, p.Status, status, p.Words("body"))
	}
	p.wanted = true
	return p
}

// Location is where a redirect leads.
func (p *Page) Location() string { return p.Header.Get("Location") }

// Follow follows redirects, and wants a 200 at the end.
func (p *Page) Follow() *Page {
	p.v.t.Helper()
	const mostRedirects = 10
	for i := 0; p.Status == http.StatusSeeOther && i < mostRedirects; i++ {
		p = p.v.Get(p.Location())
	}
	return p.Want(http.StatusOK)
}

// Words is the text of what a selector finds, with its white space folded.
func (p *Page) Words(selector string) string { return fold(p.Find(selector).Text()) }

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }

// Labelled finds the elements of a kind whose whole text is label.
func (p *Page) Labelled(kind, label string) *goquery.Selection {
	return p.Find(kind).FilterFunction(func(_ int, s *goquery.Selection) bool { return fold(s.Text()) == label })
}

// Click follows the link with that text.
func (p *Page) Click(label string) *Page {
	p.v.t.Helper()
	href, ok := p.Labelled("a", label).Attr("href")
	if !ok {
		p.v.t.Fatalf("%s has no link %q", p.Path, label)
	}
	return p.v.Get(href).Follow()
}

// Form returns what pressing the button with that text would post, and where.
func (p *Page) Form(button string) (path string, values url.Values) {
	p.v.t.Helper()
	pressed := p.Labelled("button", button).First()
	if pressed.Length() == 0 {
		p.v.t.Fatalf("%s has no button %q among: %s", p.Path, button, p.Words("button"))
	}
	form, values := pressed.Closest("form"), url.Values{}
	form.Find("input[name], textarea[name], select[name]").AddSelection(pressed.Filter("[name]")).Each(func(_ int, s *goquery.Selection) {
		name := s.AttrOr("name", "")
		switch {
		case s.Is("textarea"):
			values.Add(name, s.Text())
		case s.Is("select"):
			values.Add(name, s.Find("[selected]").AttrOr("value", ""))
		case s.Is("[type=file]"), s.Is("[type=checkbox], [type=radio]") && !s.Is("[checked]"):
		default:
			values.Add(name, s.AttrOr("value", ""))
		}
	})
	return pressed.AttrOr("formaction", form.AttrOr("action", p.Path)), values
}

// Press posts a button's form, with filled in place of the values that it has.
func (p *Page) Press(button string, filled url.Values) *Page {
	p.v.t.Helper()
	path, values := p.Form(button)
	maps.Copy(values, filled)
	return p.v.Post(path, values)
}

// Confirm follows the link with that text to a confirmation, and gives it.
func (p *Page) Confirm(link string) *Page {
	p.v.t.Helper()
	return p.Click(link).Submit(nil)
}

// Submit presses the main button of an action's form.
func (p *Page) Submit(filled url.Values) *Page {
	p.v.t.Helper()
	return p.Press(p.Words("#action footer button.primary"), filled)
}
