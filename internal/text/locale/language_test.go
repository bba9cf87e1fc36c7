package locale_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

func load(files map[string]string) (*locale.Set, error) {
	source := fstest.MapFS{}
	for name, content := range files {
		source["languages/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return locale.Load(source)
}

func languages(t *testing.T) *locale.Set {
	t.Helper()
	set, err := load(map[string]string{
		"de.json": "\ufeff" + `{"phrases": {"order": "Bestellung", "orders": "Bestellungen", "Take 10%% {off}": "10 %% {von} abziehen",
			"Archive {}": "{} archivieren", "%s owes %.2f on %d orders.": "Aus %[3]d Bestellungen schuldet %[1]s %.2[2]f.",
			"The price %s is too low.": "Der Preis %s ist zu niedrig.", "%s is closed.": "Geschlossen.", "Not yet": ""}}`,
		"de-CH.json": `{"phrases": {"Large": "Gross"}}`,
		"pl.json": `{"name": "Polski", "phrases": {"orders": {"one": "zamówienie", "few": "zamówienia", "other": "zamówień"},
			"2 Jan 2006": "2 January 2006", "December": "grudnia"}}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestAStoredMessageIsReadInTheReadersLanguage(t *testing.T) {
	set := languages(t)
	newYearsEve := message.Date(time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC))
	for _, c := range []struct {
		language string
		text     message.Text
		want     string
	}{
		{"de", message.Count(1, "order", "orders"), "1 Bestellung"},
		{"de", message.Title("Archive {}", 1204, "order", "orders"), "1.204 Bestellungen archivieren"},
		{"de", message.Title("Archive {}", 0, "order", "orders"), "Archivieren"},
		{"de", message.Title("Take 10% {off}", 2, "order", "orders"), "10 % von 2 Bestellungen abziehen"},
		{"de", message.New("%s owes %.2f on %d orders.", "A. Ng", 12.5, int32(3)), "Aus 3 Bestellungen schuldet A. Ng 12,50."},
		{"de", message.New("The price %s is too low.", decimal.RequireFromString("1.5")), "Der Preis 1,5 ist zu niedrig."},
		{"de", message.New("%s is closed.", "It"), "Geschlossen."},
		{"de", message.New("Not yet"), "Not yet"},
		{"de", message.Literal("orders"), "orders"},
		{"de", message.New("%s", 90*time.Second), "1\u00a0Min. 30\u00a0Sek."},
		{"de", message.New("The run took longer than its time limit of %s.", 24*time.Hour), "Der Lauf hat sein Zeitlimit (24\u00a0Std.) überschritten."},
		{"de", message.New("%v", 1500*time.Millisecond), "1,5s"},
		{"de", message.New("%v", time.Hour+time.Second), "1h0m1s"},
		{"de", message.New("in %s", time.Minute).Rewrite(strings.NewReplacer("1m0s", "[secret]").Replace), "in [secret]"},
		{"en", message.New("within %s", time.Minute), "within 1 min"},
		{"de", message.Size(1536), "1,5 KB"},
		{"de", newYearsEve, "31.12.2026"},
		{"de-CH", message.Count(1204, "order", "orders"), "1’204 Bestellungen"},
		{"pl", message.Count(1, "order", "orders"), "1 zamówienie"},
		{"pl", message.Count(22, "order", "orders"), "22 zamówienia"},
		{"pl", message.Count(12, "order", "orders"), "12 zamówień"},
		{"pl", newYearsEve, "31 grudnia 2026"},
		{"en", message.Plural(1, "%s was left.", "%s were left.", message.Number(1)), "1 was left."},
		{"en", message.Span(400 * time.Millisecond), "under a second"},
		{"en", message.Span(59600 * time.Millisecond), "1 min"},
		{"en", message.Span(26*time.Hour + time.Minute), "26 h 1 min"},
		{"en", message.Span(169 * time.Hour), "7 days 1 h"},
	} {
		encoded, err := json.Marshal(c.text)
		var stored message.Text
		if err != nil || json.Unmarshal(encoded, &stored) != nil {
			t.Fatalf("%s cannot be stored: %v", c.text, err)
		}
		if got := set.Choose(c.language).Text(stored); got != c.want {
			t.Errorf("%s: got %q, want %q", c.language, got, c.want)
		}
	}
	if got := message.New("within %s", time.Minute).String(); got != "within 1m0s" {
		t.Errorf("scripts and logs get %q", got)
	}
}

func TestTheFirstWishThatCanBeMetIsChosen(t *testing.T) {
	set := languages(t)
	for _, c := range []struct{ account, browser, want string }{
		{"", "", "en"},
		{"", "de-AT,en;q=0.8", "de"},
		{"", "en-GB,de;q=0.9", "en"},
		{"", "fr-FR,fr;q=0.9,de;q=0.8,en;q=0.7", "de"},
		{"", "en;q=0.5,pl", "pl"},
		{"", "de;q=0", "en"},
		{"", "ja", "en"},
		{"", "*;;;", "en"},
		{"en", "de", "en"},
		{"de-CH", "en", "de-CH"},
		{"fr", "de", "de"},
	} {
		if got := set.Choose(c.account, c.browser).Tag.String(); got != c.want {
			t.Errorf("an account in %q with a browser in %q reads %s, want %s", c.account, c.browser, got, c.want)
		}
	}
}

func TestAFaultyFileIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"german.json", `{}`, "not named for a language"},
		{"de.txt", `{}`, "no file such as de.json"},
		{"de.json", "{\n\"phrases\": {,}}", "de.json: line 2"},
		{"de.json", `{"order": "Bestellung"}`, `unknown field "order"`},
		{"de.json", `{"phrases": {"order": 1}}`, "a translation is a string"},
		{"de.json", `{"phrases": {"orders": {"one": "Bestellung"}}}`, `"other" is missing`},
		{"de.json", `{"phrases": {"orders": {"plural": "x"}}}`, `"plural" is no plural form`},
		{"de.json", `{"phrases": {"%s has %d": "%d hat %s"}}`, "placeholders"},
		{"de.json", `{"phrases": {"%s left": "%s von %s"}}`, "placeholders"},
		{"de.json", `{"phrases": {"Ten off": "10 %"}}`, "placeholders"},
	} {
		if _, err := load(map[string]string{c.name: c.content}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s holding %s gave %v, want %q", c.name, c.content, err, c.want)
		}
	}
}
