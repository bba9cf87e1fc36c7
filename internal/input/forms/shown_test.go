package forms_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestShownValuesAreStoredAsMessagesBesideTheirEnglish(t *testing.T) {
	form := compile[struct {
		Urgent bool
		Note   string
		Title  string
	}](t)
	parsed := parse(t, form, forms.Values{"urgent": {"on"}, "title": {"Yes"}}, forms.Env{Held: forms.Values{"note": {"old"}}})
	stored, err := json.Marshal(parsed.Shown)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(stored), `[{"name":"urgent","label":"Urgent","text":["Yes"],"messages":[{"id":"Yes"}]},`+
		`{"name":"note","label":"Note","text":["(emptied)"],"messages":[{"id":"(emptied)"}]},`+
		`{"name":"title","label":"Title","text":["Yes"]}]`)

	var shown []forms.Shown
	if err := json.Unmarshal(stored, &shown); err != nil {
		t.Fatal(err)
	}
	equal(t, shown[0].Values(), []message.Text{message.New("Yes")})
	// What a person typed is literal, as is all that an earlier release stored.
	equal(t, shown[2].Values(), []message.Text{message.Literal("Yes")})
}

func TestARepeatedTimeIsKnownByItsValue(t *testing.T) {
	for typed, want := range map[string]bool{
		"2026-10-25T02:30": true, "2026-10-25T02:30+01:00": false, "2026-10-25T03:30": false, "2026-03-29T02:30": false, "": false,
	} {
		if got := forms.IsRepeatedTime(typed, zone(t, "Europe/Paris")); got != want {
			t.Errorf("%q: got %t", typed, got)
		}
	}
}

func TestAFormTakesFewerSpellingsThanASheet(t *testing.T) {
	checkReadings(t, single[float64](``), map[string]string{
		"(75.63)": "!a number", "5-": "!a number", "999,--": "!a number", "5 EUR": "!a number",
	})
	checkReadings(t, single[time.Time](`form:",date"`), map[string]string{
		"4. März 2026": "2026-03-04", "20260304": "2026-03-04", "3. 4. 2026": "!day first or month first",
		"31/12/99": "!year-month-day", "4 Mar 26": "!year-month-day", "2026-03-04 00:00": "!year-month-day",
	})
}
