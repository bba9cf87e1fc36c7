package interactions_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/a-h/templ"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

// look serves a portal over two invoices, on a PostgreSQL of its own, and prints what an admin reads in a part of a page.
func look(portal ix.Portal, path, selector string) {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "rundesk-example-")
	check(err)
	defer os.RemoveAll(dir)
	portal.Name, portal.Path, portal.Allow = "admin", "/admin", ix.Admins
	app, err := rundesk.New(ctx, rundesk.Config{DataDir: dir, Portals: []ix.Portal{portal}, Identity: &rundesk.Identity{
		Current: func(*http.Request) (string, error) { return "ops", nil },
		Load: func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) {
			return &ix.Actor{Name: "Ops", Admin: true}, nil
		},
	}})
	check(err)
	defer app.Close()
	check(app.DB().AutoMigrate(&Invoice{}))
	check(app.Migrate(ctx))
	check(app.DB().Create([]Invoice{{Payer: "Ada", Cents: 125050}, {Payer: "Bo", Cents: 500}}).Error)
	reply := httptest.NewRecorder()
	app.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	page, err := goquery.NewDocumentFromReader(reply.Body)
	check(err)
	for _, part := range page.Find(selector).EachIter() {
		fmt.Println(strings.TrimSpace(part.Text()))
	}
}

var allInvoices = ix.Resource[Invoice]{Name: "invoices", Policy: ix.Policy{Name: "all", Scope: ix.Everything}}

func ExampleWidget() {
	owed := ix.Widget{Name: "owed", Allow: ix.Admins, Show: func(_ context.Context, r *ix.Reader) (templ.Component, error) {
		figure := ix.Figure{Currency: "EUR", URL: "invoices"}
		err := r.Scoped("invoices").Select("coalesce(sum(cents), 0) / 100.0").Scan(&figure.Value).Error
		return figure, err
	}}

	look(ix.Portal{Widgets: []ix.Widget{owed}, Resources: []ix.Registration{allInvoices}}, "/admin?wait=1", ".widget h2, .figure")
	// Output:
	// Owed
	// €1,255.50
}

func ExamplePage() {
	type debt struct {
		Payer string
		Owed  decimal.Decimal
	}
	debtors := ix.Page{Name: "debtors", Allow: ix.Admins, Show: func(_ context.Context, r *ix.Reader) (templ.Component, error) {
		chart := ix.Chart[debt]{Kind: ix.HorizontalBars, Columns: []ix.Column[debt]{{Name: "payer"}, {Name: "owed", Currency: "EUR"}}}
		err := r.Scoped("invoices").Select("payer, sum(cents) / 100.0 AS owed").Group("payer").Order("owed DESC").Scan(&chart.Rows).Error
		return templ.Join(chart, ix.List{Label: "Latest", Resource: "invoices"}), err
	}}

	look(ix.Portal{Resources: []ix.Registration{allInvoices, debtors}}, "/admin/debtors", "h1, main dt, main dd")
	// Output:
	// Debtors
	// Ada
	// Owed €1,250.50
	// Bo
	// Owed €5.00
}

func ExampleColumn_cell() {
	// In an application, templ generates this from a .templ file.
	initial := func(invoice *Invoice) templ.Component {
		return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
			_, err := fmt.Fprintf(w, `<span class="badge tone-info">%s</span>`, templ.EscapeString(fmt.Sprintf("%.1s.", invoice.Payer)))
			return err
		})
	}
	invoices := allInvoices
	invoices.Columns = []ix.Column[Invoice]{{Name: "id"}, {Name: "payer", Cell: initial}}

	look(ix.Portal{Resources: []ix.Registration{invoices}}, "/admin/invoices", "tbody .badge")
	// Output:
	// B.
	// A.
}

func ExampleResult_Show() {
	unpaid := ix.Opaque("invoices.unpaid", func(_ context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		table := ix.Table[Invoice]{Label: "Unpaid", Columns: []ix.Column[Invoice]{{Name: "id", Link: "invoices"}, {Name: "cents"}}}
		err := r.Scoped("invoices").Where("cents > 0").Find(&table.Rows).Error
		return ix.Flash("%d are unpaid.", len(table.Rows)).Show(table), err
	})

	try(ix.Resource[Invoice]{Resource: []ix.Action[ix.NoTarget]{{Name: "unpaid", Allow: ix.Admins, Do: ix.Async(unpaid)}}},
		rundesk.Call{Action: "invoices.unpaid"})
	// Output:
	// Unpaid: completed
	// [{1 Ada 500} {2 Bo 0}]
}

func ExampleActor_Days() {
	santiago, _ := time.LoadLocation("America/Santiago")
	day := time.Date(2026, time.September, 6, 0, 0, 0, 0, time.UTC) // as a date input gives it
	start, end := ix.Actor{Zone: santiago}.Days(day, day)
	fmt.Println(start.Format(time.RFC3339), end.Sub(start))
	// Output: 2026-09-06T01:00:00-03:00 23h0m0s
}
