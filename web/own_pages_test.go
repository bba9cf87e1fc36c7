package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/a-h/templ"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// linkTo is a component of the application's own.
func linkTo(path, label string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		_, err := fmt.Fprintf(w, `<a class="mine" href="%s">%s</a>`, templ.EscapeString(string(ix.URL(ctx, path))), templ.EscapeString(label))
		return err
	})
}

func withWorkload(d *helpDesk, _ *rundesk.Config) {
	d.others = append(d.others, ix.Page{Name: "workload", Allow: staff, Show: func(ctx context.Context, r *ix.Reader) (templ.Component, error) {
		switch r.Query.Get("fail") {
		case "told":
			return nil, ix.Failf("There is no such week.")
		case "panic":
			panic(rawError)
		}
		figure, err := counting("tickets")(ctx, r)
		return templ.Join(linkTo("tickets/1", "First"), linkTo("javascript:alert(1)", "Script"), figure), err
	}}, ix.Resource[Folder]{Name: "later", Policy: byTenant})
}

func TestAPageOfOnesOwnIsInTheLayoutForThoseAllowed(t *testing.T) {
	t.Parallel()
	s := newSite(t, withWorkload)
	v := s.signIn("staff")
	page := v.Get(tickets).Click("Workload").Says("h1", "Workload").Says("nav[aria-label=Main] [aria-current]", "Workload").
		Says("nav[aria-label=Main]", "Folders Workload Later").Says("#page .card", "10 in all")
	equal(t, "its links", page.Attrs(".mine", "href"), []string{"/t/acme/tickets/1", ""})
	v.Get("/t/acme/workload?fail=told").Want(http.StatusUnprocessableEntity).Says("#problem", "no such week").Says("h1", "Workload")
	v.Get("/t/acme/workload?fail=panic").Want(http.StatusInternalServerError).Says("#problem", "Reference:").Omits(rawError)

	viewer := s.signIn("viewer")
	viewer.Get(tickets).Omits("Workload")
	viewer.Get("/t/acme/workload").Want(http.StatusForbidden)
	s.signIn("outsider").Get("/t/acme/workload").Want(http.StatusNotFound)
	webtest.NewVisitor(t, s.url).Get("/t/acme/workload").Follow().
		Press("Sign in", form("email", "staff@example.com", "password", webtest.Password)).LeadsTo("/t/acme/workload")
}

func TestACellOfOnesOwnIsDrawnWhereItCanBe(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Columns = []ix.Column[Ticket]{
			{Name: "id", Cell: func(t *Ticket) templ.Component { return templ.Raw(fmt.Sprintf("<b>No. %d</b>", t.ID)) }},
			{Name: "subject", Cell: func(t *Ticket) templ.Component {
				switch t.ID {
				case 2:
					return nil
				case 3:
					panic(rawError)
				case 4:
					return templ.Join(templ.Raw("<i>"+rawError), templ.Raw("", errors.New(rawError)))
				}
				return linkTo("folders/1", "Note: "+t.Note)
			}},
			{Name: "note", Allow: staff, Cell: func(*Ticket) templ.Component { return templ.Raw("for staff alone") }},
		}
		d.tickets.Bulk = append(d.tickets.Bulk, ix.Export[Ticket](staff))
	}).work()
	s.exec("UPDATE tickets SET note = 'private' WHERE id = 1")
	v := s.signIn("staff")
	v.Get(tickets).Has(1, "a[href^='/t/acme/tickets/2'] b").Has(7, ".mine[href='/t/acme/folders/1']").
		Says("tbody", "Note: private", "Subject 2", "Subject 3", "Subject 4", "for staff alone").Omits(rawError)
	v.Get(tickets+"/1").Says("#details", "No. 1", "Note: private")
	s.signIn("viewer").Get(tickets).Says("tbody", "Note:").Omits("private", "for staff alone")

	run := choose(v, "Export", "1").Submit(form("format", "csv")).Follow().Ends("Completed")
	if file := string(v.Get(run.Attrs("#result a", "href")[0]).Body); !strings.Contains(file, "1,Subject 1,private") {
		t.Errorf("the export is %q", file)
	}
}

var brandFiles = fstest.MapFS{
	"look/my logo.svg": {Data: []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="60" height="20"><style>*{fill:red}</style><rect width="60" height="20"/></svg>`)},
	"look/dark.svg":    {Data: []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>`)},
	"look/own.css":     {Data: []byte(`h1 { font-size: 41px; background: url(dark.svg); }`)},
	"main.go":          {Data: []byte("package main")},
	".git/logo.svg":    {Data: []byte("hidden")},
}

func withBrand(_ *helpDesk, config *rundesk.Config) {
	config.Brand = rundesk.Brand{Accent: "#fd0", Files: brandFiles, Logo: "look/my logo.svg", DarkLogo: "look/dark.svg", Stylesheet: "look/own.css"}
}

func TestBrowserShowsABrandAndOwnPagesUnderAPrefix(t *testing.T) {
	t.Parallel()
	s := newSite(t, withBrand, withWorkload, func(_ *helpDesk, config *rundesk.Config) { config.Prefix = "/desk" })
	browsertest.Open(t, s.url).Go("/desk/t/acme/workload").
		Until(element(".brand img")+".width === 84").
		Until("getComputedStyle("+element("h1")+").fontSize === '41px'").
		Until(`(([r, g, b]) => r > g && g > b && r < 160)(getComputedStyle(`+element(".primary")+`).backgroundColor.match(/\d+/g).map(Number))`).
		SignIn("staff@example.com", webtest.Password).Follow("First").Shows("h1", "Ticket 1")

	nobody := webtest.NewVisitor(t, s.url)
	login := nobody.Get("/desk/login")
	for _, address := range append(login.Attrs("link[rel=icon]", "href"), login.Attrs(".brand source", "srcset")...) {
		reply := nobody.Get(address).Want(http.StatusOK)
		equal(t, address, reply.Header.Get("Content-Type")+" "+reply.Header.Get("Cache-Control"), "image/svg+xml public, max-age=31536000, immutable")
	}
	for _, name := range []string{"main.go", ".git/logo.svg", "look", "look/none.css"} {
		nobody.Get("/desk/static/brand/" + name).Want(http.StatusNotFound)
	}
}

func TestFaultyWidgetsPagesAndBrandsStopTheStart(t *testing.T) {
	t.Parallel()
	nothing := showing(nil)
	portal := ix.Portal{
		Name: "admin", Path: "/admin", Allow: ix.Admins,
		Widgets: []ix.Widget{{Name: "a"}, {Name: "a", Width: 5, Timeout: -1, Allow: staff, Show: nothing}},
		Resources: []ix.Registration{
			ix.Page{Name: "folders", Icon: "nope", Allow: staff, Show: nothing}, ix.Resource[Folder]{Name: "folders", Policy: byTenant},
			ix.Page{Name: "runs", Show: nothing}, ix.Page{Name: "a/b", Allow: staff, Show: nothing},
		},
	}
	for _, c := range []struct {
		brand rundesk.Brand
		wants []string
	}{
		{rundesk.Brand{}, []string{
			"widget a: has no Allow", "widget a: has no Show", "widget a: is a duplicate", "Width 5", "Timeout -1ns", "no Icon",
			"page folders: the Name is that of a resource", "page runs: the Name is one of Rundesk's", "page runs: has no Allow", `the Name "a/b"`,
		}},
		{rundesk.Brand{Accent: "red;}", Files: brandFiles, Logo: "logo.png", Stylesheet: "look/dark.svg"}, []string{
			`Accent is "red;}"`, `Logo is "logo.png", which is not among`, "must end in .css",
		}},
		{rundesk.Brand{Files: brandFiles, DarkLogo: "look/dark.svg"}, []string{"so Logo must be too"}},
		{rundesk.Brand{Files: fstest.MapFS{"big.png": {Data: make([]byte, 21<<20)}}}, []string{"more than 20 MB"}},
	} {
		_, err := rundesk.New(t.Context(), rundesk.Config{Portals: []ix.Portal{portal}, Brand: c.brand})
		for _, want := range c.wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the error does not say %q: %v", want, err)
			}
		}
	}
}
