package webtest

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// Says fails the test unless the text of what a selector finds holds every phrase.
func (p *Page) Says(selector string, phrases ...string) *Page {
	p.v.t.Helper()
	for _, phrase := range phrases {
		if words := p.Words(selector); !strings.Contains(words, phrase) {
			p.v.t.Errorf("%s: %s does not say %q, but: %.600q", p.Path, selector, phrase, words)
		}
	}
	return p
}

// Lists is Says for phrases that run across the cells of a table, which have no space between them. It ignores all spaces.
func (p *Page) Lists(selector string, phrases ...string) *Page {
	p.v.t.Helper()
	text := p.Words(selector)
	for _, phrase := range phrases {
		if !strings.Contains(strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(phrase, " ", "")) {
			p.v.t.Errorf("%s: %s does not list %q, but: %.2000q", p.Path, selector, phrase, text)
		}
	}
	return p
}

// Omits fails the test if any of the texts is anywhere in the reply, markup included.
// An error page omits nearly anything, so it fails too, unless Want has asked for it.
func (p *Page) Omits(texts ...string) *Page {
	p.v.t.Helper()
	if p.Status >= http.StatusBadRequest && !p.wanted {
		p.v.t.Errorf("%s answered %d, so what it omits proves nothing", p.Path, p.Status)
	}
	for _, text := range texts {
		if bytes.Contains(p.Body, []byte(text)) {
			p.v.t.Errorf("%s holds %q", p.Path, text)
		}
	}
	return p
}

// Has fails the test unless a selector finds that many elements.
func (p *Page) Has(count int, selector string) *Page {
	p.v.t.Helper()
	if found := p.Find(selector).Length(); found != count {
		p.v.t.Errorf("%s has %d of %s, want %d", p.Path, found, selector, count)
	}
	return p
}

// LeadsTo fails the test unless the reply is a 303 to the path.
func (p *Page) LeadsTo(path string) *Page {
	p.v.t.Helper()
	if to := p.Want(http.StatusSeeOther).Location(); to != path {
		p.v.t.Errorf("%s leads to %s, want %s", p.Path, to, path)
	}
	return p
}

// Attrs lists an attribute of everything that a selector finds.
func (p *Page) Attrs(selector, name string) []string {
	return p.Find(selector).Map(func(_ int, s *goquery.Selection) string { return s.AttrOr(name, "") })
}

// Reload asks for the page again.
func (p *Page) Reload() *Page {
	p.v.t.Helper()
	return p.v.Get(p.Path).Want(http.StatusOK)
}

// Poll asks for the fragment that the page's script would.
func (p *Page) Poll() *Page {
	p.v.t.Helper()
	path, ok := p.Find("[data-poll]").Attr("data-poll")
	if !ok {
		p.v.t.Fatalf("%s does not poll", p.Path)
	}
	return p.v.Do(http.MethodGet, path, http.Header{"Rundesk-Fragment": {"1"}}, nil)
}

// Until reloads the page until the text of what a selector finds holds a phrase.
func (p *Page) Until(selector, phrase string) *Page {
	p.v.t.Helper()
	await.Until(p.v.t, selector+" says "+phrase, func() bool {
		p = p.Reload()
		return strings.Contains(p.Words(selector), phrase)
	})
	return p
}

// Ends reloads a run's page until it stops polling, and fails the test unless the run has that outcome.
func (p *Page) Ends(outcome string) *Page {
	p.v.t.Helper()
	await.Until(p.v.t, "the run ends", func() bool {
		p = p.Reload()
		return p.Find("[data-poll]").Length() == 0
	})
	if got := p.Words("#outcome"); got != outcome {
		p.v.t.Fatalf("%s ended as %q, want %q: %.800s", p.Path, got, outcome, p.Words("main"))
	}
	return p
}
