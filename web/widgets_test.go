package web_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// wholeHome is Acme's home page, with every widget waited for.
const wholeHome = "/t/acme?wait=1"

type show = func(context.Context, *ix.Reader) (templ.Component, error)

func withWidgets(widgets ...ix.Widget) change {
	return func(d *helpDesk, _ *rundesk.Config) { d.widgets = append(d.widgets, widgets...) }
}

func widget(name string, does show) ix.Widget {
	return ix.Widget{Name: name, Allow: ix.Members, Show: does}
}

func showing(component templ.Component) show {
	return func(context.Context, *ix.Reader) (templ.Component, error) { return component, nil }
}

// counting shows how many of a resource's records there are. It drops the query's error.
func counting(resource string) show {
	return func(_ context.Context, r *ix.Reader) (templ.Component, error) {
		var n int64
		r.Scoped(resource).Where("id < 0").Or("TRUE").Count(&n)
		return ix.Figure{Value: decimal.NewFromInt(n), Unit: "in all", URL: resource}, nil
	}
}

// withStaffFolders adds a resource that viewers may not open.
func withStaffFolders(d *helpDesk, _ *rundesk.Config) {
	d.others = append(d.others, ix.Resource[Folder]{Name: "staff-folders", Policy: ix.Policy{Name: "staff", Scope: byTenant.Scope, Allow: staff}})
}

func TestWidgetsShowEachReaderWhatTheyMaySee(t *testing.T) {
	t.Parallel()
	s := newSite(t, withStaffFolders, withWidgets(
		widget("tickets", counting("tickets")),
		ix.Widget{Name: "for-staff", Allow: staff, Show: counting("folders")},
		ix.Widget{Name: "panicking-rule", Allow: func(ix.Actor) bool { panic("no") }, Show: counting("folders")},
		widget("closed-resource", counting("staff-folders")),
		widget("closed-list", showing(ix.List{Resource: "staff-folders"})),
		widget("nothing", showing(nil)),
	))
	s.exec("UPDATE tickets SET deleted_at = now() WHERE id = 10")
	s.signIn("staff").Get(wholeHome).Lists(".widget h2", "Tickets", "For staff", "Closed resource", "Closed list").
		Says("#widget-tickets", "9 in all").Has(1, "#widget-tickets a[href='/t/acme/tickets']").Says("#active", "Nothing is running")
	s.signIn("outsider").Get("/t/globex?wait=1").Says("#widget-tickets", "3 in all")

	viewer := s.signIn("viewer")
	viewer.Get(wholeHome).Has(1, ".widget")
	viewer.Get("/t/acme/-/widgets/tickets").Says("#widget-tickets", "9 in all")
	viewer.Get("/t/acme/-/widgets/for-staff").Want(http.StatusNotFound)
	viewer.Get("/t/acme/-/widgets/closed-resource").Want(http.StatusNoContent)
	viewer.Get("/t/globex/-/widgets/tickets").Want(http.StatusNotFound)
	webtest.NewVisitor(t, s.url).Get("/t/acme/-/widgets/tickets").Want(http.StatusSeeOther)
}

func TestAWidgetThatFailsSaysSoInItsOwnCard(t *testing.T) {
	t.Parallel()
	failing := func(err error) show {
		return func(context.Context, *ix.Reader) (templ.Component, error) { return nil, err }
	}
	running := func(sql string) show {
		return func(_ context.Context, r *ix.Reader) (templ.Component, error) {
			r.Scoped("tickets").Exec(sql) // An error that is dropped still counts.
			return ix.Figure{}, nil
		}
	}
	unexpected := map[string]show{
		"raw":        failing(errors.New(rawError)),
		"panics":     func(context.Context, *ix.Reader) (templ.Component, error) { panic(rawError) },
		"misnamed":   counting("tikets"),
		"writes":     running("UPDATE tickets SET touches = 1"),
		"bad-sql":    running("SELECT no_such_column"),
		"bad-column": showing(ix.List{Resource: "tickets", Columns: []string{"nope"}}),
		"bad-order":  showing(ix.List{Resource: "tickets", Order: "note"}),
		"half-drawn": showing(templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
			_, _ = io.WriteString(w, "<table><tr><td>"+rawError)
			panic(rawError)
		})),
		"endless": showing(templ.ComponentFunc(func(_ context.Context, w io.Writer) (err error) {
			for err == nil {
				_, err = io.WriteString(w, strings.Repeat(rawError, 10_000))
			}
			return err
		})),
	}
	widgets := []ix.Widget{
		widget("sound", counting("tickets")), widget("told", failing(ix.Failf("The <b>rates</b> are late."))),
		widget("bad-filter", showing(ix.List{Resource: "tickets", Filters: map[string][]string{"state": {"open"}}})),
	}
	for name, does := range unexpected {
		widgets = append(widgets, widget(name, does))
	}
	s := newSite(t, withWidgets(widgets...))
	home := s.signIn("staff").Get(wholeHome).Want(http.StatusOK).Omits(rawError).
		Says("#widget-sound", "10 in all").Says("#widget-told", "The <b>rates</b> are late.").Says("#widget-bad-filter .failed", "state")
	for name := range unexpected {
		home.Says("#widget-"+name, "An unexpected error occurred. Reference:")
	}
	s.wantTouched()
}

func TestASlowWidgetIsStoppedAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	stuck := make(chan struct{})
	defer close(stuck)
	s := newSite(t, withWidgets(
		widget("sound", counting("tickets")),
		ix.Widget{Name: "sleeps", Allow: staff, Timeout: 300 * time.Millisecond, Show: func(_ context.Context, r *ix.Reader) (templ.Component, error) {
			// Even with a context of its own.
			return nil, r.Scoped("tickets").WithContext(context.Background()).Exec("SELECT pg_sleep(600)").Error //nolint:contextcheck // That is the test.
		}},
		ix.Widget{Name: "hangs", Allow: staff, Timeout: 100 * time.Millisecond, Show: func(context.Context, *ix.Reader) (templ.Component, error) {
			calls.Add(1)
			<-stuck
			return ix.Figure{}, nil
		}},
	))
	v := s.signIn("staff")
	v.Get(wholeHome).Says("#widget-sound", "10 in all").Says("#widget-sleeps", "took too long").Says("#widget-hangs", "took too long")
	for range 6 {
		v.Get("/t/acme/-/widgets/hangs").Says("#widget-hangs", "took too long")
	}
	v.Get("/t/acme/-/widgets/sound").Says("#widget-sound", "10 in all")
	if calls.Load() > 2 {
		t.Errorf("code that never returns has been called %d times", calls.Load())
	}
	await.Until(t, "no widget holds a transaction", func() bool {
		return len(s.texts(`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
			AND backend_type = 'client backend' AND xact_start IS NOT NULL`)) == 0
	})
}

func TestBrowserFillsInTheWidgetsThatTheHomeDidNotWaitFor(t *testing.T) {
	t.Parallel()
	ready := make(chan struct{})
	after := func(does show) show {
		return func(ctx context.Context, r *ix.Reader) (templ.Component, error) {
			if err := gate(ready).pass(ctx); err != nil {
				return nil, err
			}
			return does(ctx, r)
		}
	}
	s := newSite(t, withWidgets(
		ix.Widget{Name: "slow", Allow: staff, Timeout: time.Minute, Show: after(counting("tickets"))},
		ix.Widget{Name: "gone", Allow: staff, Timeout: time.Minute, Show: after(showing(nil))},
	))
	plain := browsertest.Open(t, s.url).WithoutScripts().Go("/t/acme").SignIn("staff@example.com", webtest.Password).
		Shows("#widget-slow", "Still being worked out").Shows("#active", "Nothing is running")
	tab := s.browse("/t/acme").Until(element("#widget-slow[aria-busy]"))
	close(ready)
	tab.Shows("#widget-slow", "10 in all").Until("!" + element("#widget-gone"))
	plain.Follow("Wait for it").Shows("#widget-slow", "10 in all")
}

func TestAListWidgetIsTheStartOfItsIndex(t *testing.T) {
	t.Parallel()
	hidden := func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Columns = append(d.tickets.Columns, ix.Column[Ticket]{Name: "touches", Allow: staff})
	}
	s := newSite(t, hidden, withWidgets(
		widget("stuck", showing(ix.List{
			Resource: "tickets", Filters: map[string][]string{"status": {"stuck"}}, Order: "-id", Limit: 2, Columns: []string{"subject", "folder_id", "touches"},
		})),
		widget("closed", showing(ix.List{Resource: "tickets", Filters: map[string][]string{"status": {"closed"}}})),
	))
	s.exec("UPDATE tickets SET status = 'stuck', touches = 4242 WHERE id IN (2, 3, 4, 9001)")
	home := s.signIn("staff").Get(wholeHome).Says("#widget-stuck", "4,242")
	s.signIn("viewer").Get(wholeHome).Lists("#widget-stuck tbody tr", "Subject 4", "Subject 3").Says("#widget-stuck", "Billing", "3 tickets").
		Omits("4,242", "Globex").Says("#widget-closed", "There are no tickets to show.")
	equal(t, "all of them", listed(home.Click("See all: Stuck")), []string{"4", "3", "2"})
}

func TestAListWidgetIsLeftOutIfItsReaderMayNotSortOrFilterAsItDoes(t *testing.T) {
	t.Parallel()
	hidden := func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Columns = append(d.tickets.Columns, ix.Column[Ticket]{Name: "touches", Sort: true, Allow: staff})
		d.tickets.Filters = append(d.tickets.Filters, ix.Filter{Name: "touches", Range: true})
	}
	s := newSite(t, hidden, withWidgets(
		widget("sorted", showing(ix.List{Resource: "tickets", Order: "-touches"})),
		widget("filtered", showing(ix.List{Resource: "tickets", Filters: map[string][]string{"touches.from": {"0"}}})),
		widget("plain", showing(ix.List{Resource: "tickets"})),
	))
	s.signIn("staff").Get(wholeHome).Has(3, ".widget table").Has(0, ".failed")
	s.signIn("viewer").Get(wholeHome).Has(1, ".widget").Has(1, "#widget-plain table").Omits("touches")
}
