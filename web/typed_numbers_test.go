package web_test

import (
	"net/http"
	"net/url"
	"testing"
	"testing/fstest"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const crates = "/t/acme/crates"

type Crate struct {
	ID, TenantID int64
	Code, Size   string
	Weight       decimal.Decimal
}

type weighed struct {
	Code   string          `form:"code"`
	Weight decimal.Decimal `form:"weight,required,min=0.001"`
}

// crateSite has weights that differ only in how they are read, and its own German.
func crateSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t, func(d *helpDesk, config *rundesk.Config) {
		config.Languages = fstest.MapFS{"de.json": {Data: []byte(`{"labels": {"crate": "Kiste", "crates": "Kisten", "Weight": "Gewicht", "small": "klein"}}`)}}
		d.others = append(d.others, ix.Resource[Crate]{
			Name: "crates", Policy: byTenant, Order: "id", Search: []string{"code", "weight"},
			Columns: []ix.Column[Crate]{{Name: "id"}, {Name: "code"}, {Name: "size"}, {Name: "weight"}},
			Filters: []ix.Filter{{Name: "weight", Range: true}},
			Record:  []ix.Action[Crate]{ix.Update[Crate, weighed](staff)}, Bulk: []ix.Action[Crate]{ix.Export[Crate](staff)},
		})
	})
	s.exec(`CREATE TYPE size AS ENUM ('small');
		CREATE TABLE crates (id bigint PRIMARY KEY, tenant_id bigint DEFAULT 1, code text, size size DEFAULT 'small', weight numeric);
		INSERT INTO crates (id, code, weight) VALUES (1, 'small', 1.234), (2, 'B', 1234), (3, 'C', 2500.5)`)
	return s
}

// choosing has a visitor choose their language on the account page.
func choosing(v *webtest.Visitor, tag string) *webtest.Visitor {
	v.Post("/t/acme/-/account/language", form("language", tag)).Want(http.StatusSeeOther)
	return v
}

func valueOf(page *webtest.Page, name string) string {
	return page.Find("[name='"+name+"']").AttrOr("value", "missing")
}

func TestAGermanFormIsReadAndWrittenAsGermansDo(t *testing.T) {
	t.Parallel()
	s := crateSite(t)
	german := choosing(s.signIn("staff"), "de")
	edit := func() *webtest.Page { return german.Get(crates + "/1").Click("Bearbeiten") }
	weight := func() string { return s.texts("SELECT weight::text FROM crates WHERE id = 1")[0] }

	equal(t, "the weight as the form opens", valueOf(edit(), "weight"), "1,234")
	edit().Submit(form("code", "A")).Want(http.StatusSeeOther)
	equal(t, "a weight that was left alone", weight(), "1.234")

	refused := edit().Submit(form("weight", "1.5")).Want(http.StatusUnprocessableEntity).Says(".problem", "Gewicht ist nicht eindeutig")
	equal(t, "what was typed", valueOf(refused, "weight"), "1.5")
	refused.Submit(form("weight", "0,0001")).Want(http.StatusUnprocessableEntity).Says(".problem", "mindestens 0,001").
		Submit(form("weight", "1.234")).Want(http.StatusSeeOther)
	equal(t, "1.234", weight(), "1234")

	opened := edit()
	s.exec("UPDATE crates SET weight = 7.125 WHERE id = 1")
	rebased := opened.Submit(form("code", "Z")).Want(http.StatusConflict).Says(".problem", "7,125")
	rebased.Submit(nil).Want(http.StatusSeeOther)
	equal(t, "a colleague's weight, after a conflict", weight(), "7.125")
}

func TestAFormIsReadInTheLanguageThatItWasShownIn(t *testing.T) {
	t.Parallel()
	s := crateSite(t)
	v := s.signIn("staff")
	edit := func() *webtest.Page { return v.Get(crates + "/1/actions/edit").Follow() }
	weight := func() string { return s.texts("SELECT weight::text FROM crates WHERE id = 1")[0] }

	// This is also what a page of the release before sends.
	english := edit().Has(0, "[name=_typed_in]")
	choosing(v, "de")
	english.Submit(form("weight", "1,234")).Want(http.StatusUnprocessableEntity).Says(".problem", "Geben Sie den Wert neu ein")
	again := english.Submit(form("weight", "2.345", "code", "\x00")).Want(http.StatusUnprocessableEntity)
	equal(t, "an English weight, shown again in German", valueOf(again, "weight"), "2,345")
	again.Submit(form("code", "A")).Want(http.StatusSeeOther)
	equal(t, "that weight", weight(), "2.345")

	german := edit()
	choosing(v, "en")
	german.Submit(form("weight", "3.456", "_typed_in", "no tag")).Want(http.StatusBadRequest)
	german.Submit(form("weight", "3.456")).Want(http.StatusSeeOther)
	equal(t, "a German weight", weight(), "3456")
}

func TestGermanDefaultsListsAndTimesComeBackUnchanged(t *testing.T) {
	t.Parallel()
	type planning struct {
		Rate  float64     `form:"rate" default:"1.125"`
		Sizes []float64   `form:"sizes" default:"2.500|1000"`
		Days  []time.Time `form:"days,date" default:"2030-02-01"`
	}
	got := make(chan planning, 1)
	s := newSite(t, withResource("plan", echo("plan", got))).work()
	choosing(s.signIn("staff"), "de").Get(tickets).Click("Plan").Says("[name=sizes]", "2,5 1000").Says("[name=days]", "01.02.2030").Submit(nil).Follow().
		Says("#inputs", "1,125")
	equal(t, "the input", <-got, planning{1.125, []float64{2.5, 1000}, []time.Time{time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC)}})
}

func TestAListsAddressMeansTheSameInEveryLanguage(t *testing.T) {
	t.Parallel()
	s := crateSite(t)
	german, english := choosing(s.signIn("staff"), "de"), s.signIn("colleague")
	// apply sends the toolbar as a browser does.
	apply := func(v *webtest.Visitor, name, value string) string {
		query := url.Values{name: {value}, "_typed_in": v.Get(crates).Attrs(".toolbar [name=_typed_in]", "value")}
		return crates + "?" + query.Encode()
	}
	for address, want := range map[string][]string{
		apply(german, "weight.from", "1.234"): {"2", "3"}, apply(english, "weight.from", "1.234"): {"1", "2", "3"},
		apply(german, "weight.to", "1,234"): {"1"}, apply(german, "weight.from", "2.500,5"): {"3"},
		apply(german, "q", "1.234"): {"2"}, apply(german, "q", "1,234"): {"1"}, apply(english, "q", "1.234"): {"1"},
		apply(german, "q", "Kiste 3"): {"3"},
	} {
		equal(t, address+" in German", listed(german.Get(address)), want)
		equal(t, address+" in English", listed(english.Get(address)), want)
	}
	equal(t, "a German bound in English", valueOf(english.Get(apply(german, "weight.from", "2.500,5")), "weight.from"), "2500.5")
	german.Get(apply(german, "weight.from", "2500,5")).Says(".toolbar", "ab 2.500,5")
	equal(t, "an English bound in German", valueOf(german.Get(apply(english, "weight.from", "1.234")), "weight.from"), "1,234")
	german.Get(apply(german, "weight.from", "1.23")).Want(http.StatusBadRequest).Says(".empty", "„Gewicht“ ist nicht eindeutig")

	heavy := german.Get(apply(german, "weight.from", "1.234"))
	heavy.Press("Ansicht speichern", form("name", "Schwer", "shared", "true")).Follow().Says("#flash", "gespeichert")
	equal(t, "the shared view", listed(english.Get(crates).Click("Schwer")), []string{"2", "3"})
	heavy.Click("Alle 2 Treffer auswählen").Press("Exportieren", nil).Follow().Says("h1", "2 Kisten exportieren").Says("#action", "Gewicht")
	// The code is data, though it is spelt like the enum's value.
	german.Get(crates).Lists("tbody tr:first-child td:not(.tick, .row-menu)", "small", "klein", "1,234").Says("tbody tr:last-child", "2.500,5")
}

func TestBrowserFiltersCountsAndKeepsADraftInGerman(t *testing.T) {
	t.Parallel()
	s := crateSite(t)
	choosing(s.signIn("staff"), "de")
	tab := s.browse(crates).Click(box(1)).Shows("[data-count]", "1 ausgewählt").
		Click("[data-filter=Gewicht] summary").Type("[name='weight.from']", "1.234").
		Shows(".tally", "2 Kisten").Shows(".bulk", "1 nicht auf dieser Seite")

	tab.Go(crates + "/1/actions/edit").Run(element("[name=weight]") + ".value = '5.678'")
	s.exec("DELETE FROM rundesk.sessions; DELETE FROM rundesk.preferences")
	signInAgain(tab.Follow("Änderungen speichern"), "staff").Until(element("[name=weight]") + ".value === '5678'")
}

func TestBrowserSendsWhatTheReleaseBeforeWouldMisreadUnderAnotherToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, marking).work()
	tab := s.browse(tickets).Click(box(1)).Click(box(2)).Follow("Mark")
	const sentTo = `(() => {
		addEventListener("submit", (event) => event.preventDefault(), { once: true });
		const form = document.querySelector("form#action");
		form.requestSubmit();
		return [...new URL(form.action).searchParams.keys()];
	})()`
	equal(t, "a plain English form", browsertest.Eval[[]string](tab, sentTo), []string{"form", "return_to"})
	tab.Run(element("[name=_try_first]") + ".value = '1'")
	equal(t, "a trial", browsertest.Eval[[]string](tab, sentTo), []string{"new_form", "return_to"})
	tab.Follow("Mark 2 tickets").Shows("#progress", "The trial of 1 ticket is done.")
}

func TestABadgeWithNoToneIsTranslatedAndAnActionIsNoNoun(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, config *rundesk.Config) {
		config.Languages = fstest.MapFS{"de.json": {Data: []byte(
			`{"labels": {"On hold": "Angehalten", "Lost": "Verloren", "Export": "Ausfuhr", "Export {}": "{} ausführen"}}`)}}
		d.others = append(d.others, ix.Resource[Crate]{
			Name: "crates", Policy: byTenant, Order: "id", Bulk: []ix.Action[Crate]{ix.Export[Crate](staff)},
			Columns: []ix.Column[Crate]{{Name: "code", Tones: map[string]ix.Tone{"open": ix.Info}}},
		})
	})
	s.exec(`CREATE TABLE crates (id bigint PRIMARY KEY, tenant_id bigint DEFAULT 1, code text, size text DEFAULT '', weight numeric DEFAULT 0);
		INSERT INTO crates (id, code) VALUES (1, 'on_hold'), (2, 'Lost')`)
	german := choosing(s.signIn("staff"), "de")
	// The second is not written as a name in code, and so is data.
	german.Get(crates).Says("tbody", "Angehalten", "Lost")
	german.Get("/t/acme/runs").Says(".toolbar", "Crates: Ausführen")
}
