package web_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"math"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

type point struct {
	Label string
	Value *float64
}

func points(values ...float64) (rows []point) {
	for i, value := range values {
		rows = append(rows, point{fmt.Sprintf("<p%d>", i+1), &value})
	}
	return rows
}

func number(text string) *decimal.Decimal { return new(decimal.RequireFromString(text)) }

type mixedRow struct {
	FolderID int64
	Day      time.Time `gorm:"type:date"`
	At       time.Time
	Year     int
	Amount   decimal.NullDecimal
	State    string
	Urgent   bool
	Comment  sql.NullString
}

var (
	newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	mixed   = ix.Table[mixedRow]{
		Label: "Mixed",
		Rows: []mixedRow{
			{1, newYear, newYear, 2026, decimal.NewNullDecimal(*number("-1204.5")), "on_hold", true, sql.NullString{String: "<b>x</b>", Valid: true}},
			{FolderID: 9},
		},
		Columns: []ix.Column[mixedRow]{
			{Name: "folder_id", Link: "folders"}, {Name: "day"}, {Name: "at"}, {Name: "year"}, {Name: "amount", Currency: "EUR"},
			{Name: "state", Tones: map[string]ix.Tone{"on_hold": ix.Warn}}, {Name: "urgent"}, {Name: "comment"},
			{Name: "twice", Text: func(r *mixedRow) string { return r.State + r.State }},
		},
	}
	// withAwkwardContent has the values that are hard to draw.
	withAwkwardContent = withWidgets(
		widget("up", showing(ix.Figure{Value: *number("1500"), Previous: number("1200"), Currency: "EUR", Note: "This month"})),
		widget("worse", showing(ix.Figure{Value: *number("3"), Previous: number("0"), LowerIsBetter: true, Unit: "days"})),
		widget("loss", showing(ix.Figure{Value: *number("-300"), Previous: number("-100"), URL: "tickets"})),
		widget("vast", showing(ix.Figure{Value: *number("1e40"), Previous: number("1e40")})),
		ix.Widget{Name: "signed", Width: 2, Allow: staff, Show: showing(ix.Chart[point]{Rows: points(1200, -340.5, 0, math.NaN(), 90), URL: "tickets"})},
		ix.Widget{Name: "huge", Width: 2, Allow: staff, Show: showing(ix.Chart[point]{Kind: ix.Lines, Rows: points(-math.MaxFloat64, 1, math.Inf(1), math.MaxFloat64)})},
		widget("empty", showing(ix.Chart[point]{})),
		widget("zero", showing(ix.Chart[point]{Rows: points(0)})),
		ix.Widget{Name: "ranked", Width: 2, Allow: staff, Show: showing(ix.Chart[point]{
			Kind: ix.HorizontalBars, Rows: append(points(5e15, -2e15, 1), point{Label: strings.Repeat("Wolfeschlegelstein", 12)}),
		})},
		ix.Widget{Name: "several", Width: 4, Allow: staff, Show: showing(templ.Join(severalSeries(ix.Lines, 90), severalSeries(ix.Bars, 6), severalSeries(ix.HorizontalBars, 2)))},
		ix.Widget{Name: "table", Width: 4, Allow: staff, Show: showing(mixed)},
	)
)

func severalSeries(kind ix.ChartKind, days int) ix.Content {
	type row struct {
		Day                     time.Time `gorm:"type:date"`
		Web, Phone, Store, Post int
	}
	chart := ix.Chart[row]{Label: string(kind), Kind: kind}
	for n := range days {
		chart.Rows = append(chart.Rows, row{newYear.AddDate(0, 0, n), 200 + n*7%40 + 3*n, 150 - n, 60 + n%9*4, n - 30})
	}
	return chart
}

func TestFiguresChartsAndTablesShowAwkwardValues(t *testing.T) {
	t.Parallel()
	s := newSite(t, withAwkwardContent)
	s.exec("UPDATE rundesk.users SET time_zone = 'America/Santiago', zone_chosen = true")
	home := s.signIn("staff").Get(wholeHome).Has(0, ".failed").Omits("NaN", "Inf", "Globex").
		Says("#widget-up", "€1,500.00", "This month").Says("#widget-up .tone-good", "Up 25% from €1,200.00.").
		Says("#widget-worse .tone-bad", "Up 3 from 0.").Says("#widget-loss .tone-bad", "Down 200% from -100.").
		Says("#widget-vast", "10"+strings.Repeat(",000", 13), "No change").
		Lists("#widget-signed .ticks span", "1.5K", "1K", "500", "0", "-500").
		Lists("#widget-signed .data tbody td", "1,200", "-340.5", "0", "—", "90").
		Says("#widget-huge .ticks", "2e308", "-2e308").Says("#widget-empty", "There is nothing to show.").
		Lists("#widget-ranked dd", "5,000,000,000,000,000", "-2,000,000,000,000,000", "1", "—").
		Says("#widget-several .legend", "Web", "Post").Says("#widget-several .labels", "1 Jan").
		Lists("#widget-table tbody tr:first-child > *", "Inbox", "1 Jan 2026", "31 Dec 2025, 21:00", "2026", "-€1,204.50", "On hold", "Yes", "<b>x</b>", "on_holdon_hold").
		Has(1, "#widget-table a[href='/t/acme/folders/1']").Has(1, "#widget-table a").Has(0, "main [style], main style, main script")
	equal(t, "what a screen reader hears", home.Attrs("#widget-signed [role=img]", "aria-label"),
		[]string{"A chart from <p1> to <p5>. Value: highest 1,200 (<p1>), lowest -340.5 (<p2>)."})
}

func TestFaultyContentNamesItsCause(t *testing.T) {
	t.Parallel()
	columns := func(columns ...ix.Column[point]) ix.Content {
		return ix.Chart[point]{Rows: points(1), Columns: columns}
	}
	type column = ix.Column[point]
	faulty := map[string]ix.Content{
		`"valu" of web_test.point is not one of its fields`: columns(column{Name: "label"}, column{Name: "valu"}),
		"only a resource's columns":                         columns(column{Name: "label"}, column{Name: "value", Allow: staff}),
		"1 to 6 of numbers":                                 columns(column{Name: "label"}),
		`"Label" is not of numbers`:                         columns(column{Name: "value"}, column{Name: "label"}),
		"differ in Currency":                                columns(column{Name: "label"}, column{Name: "value"}, column{Name: "value", Currency: "EUR"}),
		"at most 1000":                                      ix.Chart[point]{Rows: make([]point, 1001)},
		`unknown Kind "pie"`:                                ix.Chart[point]{Kind: "pie"},
		"must be structs":                                   ix.Table[string]{},
		"three capitals":                                    ix.Figure{Currency: "€"},
	}
	s := newSite(t, withWidgets(widget("all", func(ctx context.Context, _ *ix.Reader) (templ.Component, error) {
		return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
			for want, shown := range faulty {
				if err := shown.Render(ctx, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("the error does not say %q: %v", want, err)
				}
			}
			return templ.Raw("checked").Render(ctx, w)
		}), nil
	})))
	s.signIn("staff").Get(wholeHome).Says("#widget-all", "checked")
}

type tallying struct {
	Key string `form:"key,required,secret"`
}

// withTally gives a result that has a value, a chart and a table too long to show, from inline and from background work.
func withTally(d *helpDesk, config *rundesk.Config) {
	tally := func(_ context.Context, r *ix.Run[tallying]) (ix.Result, error) {
		rows := points(make([]float64, 1500)...)
		rows[0].Label, rows[1499].Label = "=1+"+r.Input.Key, "last "+r.Input.Key
		return ix.Value(map[string]int{"tallied": 1500}).
			Show(ix.Figure{Label: "With " + r.Input.Key, Value: *number("7")}, ix.Chart[point]{Label: "Drawn", Rows: points(1, 2)}).
			Show(ix.Table[point]{Label: "Long", Rows: rows}, mixed), nil
	}
	withResource("tally", ix.Async(ix.Opaque("tally", tally)))(d, config)
	withResource("tally-now", ix.ExecuteResource(tally))(d, config)
}

func TestAResultShowsItsContentAndScriptsKeepItsValue(t *testing.T) {
	t.Parallel()
	s := newSite(t, withTally).work()
	v := s.signIn("staff")
	// The secret is also a name in the stored JSON.
	for _, action := range []string{"Tally", "Tally now"} {
		run := v.Get(tickets).Click(action).Submit(form("key", "rows")).Follow().Ends("Completed").
			Says("#result", "With [secret]", "first 200 of 1,500 rows", "Inbox", "-€1,204.50").Has(1, "#result [role=img]").Omits("tallied", "Globex")
		address := run.Labelled("a", "Download all rows").AttrOr("href", "")
		lines := strings.Split(strings.TrimSpace(string(v.Get(address).Want(http.StatusOK).Body)), "\r\n")
		equal(t, "the file", []string{fmt.Sprint(len(lines)), lines[1], lines[len(lines)-1]}, []string{"1501", "'=1+[secret],0", "last [secret],0"})

		colleague := s.signIn("colleague")
		colleague.Get(run.Path).Has(0, "#result")
		colleague.Get(address).Want(http.StatusForbidden)
		value := v.Do(http.MethodGet, "/v1/executions/"+path.Base(run.Path)+"/result", http.Header{"Authorization": {"Bearer " + s.bearer("staff").token}}, nil)
		equal(t, "a script's result", string(value.Body), `{"tallied":1500}`+"\n")
	}
	equal(t, "files that runs hold", len(s.texts("SELECT file_id FROM rundesk.run_files")), 2)
}

func TestBrowserFindsNoAccessibilityFaultInWidgetsWithAnyAccent(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	axe := fetchAxe(t)
	s := newSite(t, withAwkwardContent, withBrand, withWorkload, withTally, withWidgets(widget("broken", counting("none"))))
	tab := s.browse(wholeHome).Run(`for (const folded of document.querySelectorAll(".data")) folded.open = true`)
	wantAccessible(t, tab, axe)
	wantAccessible(t, tab.Go("/t/acme/workload"), axe)
	wantAccessible(t, tab.Go(tickets).Follow("Tally now").Type("[name=key]", "k3y").Follow("Tally now").Shows("#result", "Drawn"), axe)
}
