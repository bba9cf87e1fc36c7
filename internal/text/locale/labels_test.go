package locale_test

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

func withOwnGerman(t *testing.T) *locale.Set {
	t.Helper()
	set, err := locale.Load(fstest.MapFS{"de.json": {Data: []byte(`{"labels": {
		"Cancel {}": "{} stornieren", "Refund {}": "{} erstatten", "Refund": "Erstattung", "Tax %": "Steuer in %",
		"order": "Auftrag", "orders": "Aufträge", "Gone": "Fort", "Later": ""}}`)}})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestAnApplicationsLabelsAreApartFromRundesksPhrases(t *testing.T) {
	set, none := withOwnGerman(t), message.Text{}
	for want, text := range map[string]message.Text{
		"Abbrechen": message.New("Cancel"), "Stornieren": message.Phrase("Cancel {}", none),
		"Erstattung": message.Label("Refund"), "Erstatten": message.Phrase("Refund {}", none),
		"1 Auftrag stornieren": message.Title("Cancel {}", 1, "order", "orders"), "Steuer in %": message.Label("Tax %"),
		"Auftrag hinzufügen": message.Phrase("Add order {}", none), "Add note": message.Label("Add note"),
		"„Stornieren“ rückgängig machen: 1.204 Aufträge": message.Title("Undo “Cancel” {on}", 1204, "order", "orders"),
		"„Erstatten“ rückgängig machen":                  message.Phrase("Undo “Refund” {on}", none),
		"„Cut 5%“ rückgängig machen":                     message.Phrase("Undo “Cut 5%” {on}", none),
	} {
		for _, tag := range []string{"de", "de-CH"} {
			if got := set.Choose(tag).Text(text); got != want && (tag == "de" || len(text.Args) == 0) {
				t.Errorf("%q in %s is %q, want %q", text, tag, got, want)
			}
		}
	}
}

func TestATemplateKeepsWhatIsTranslatedAndBlanksTheRest(t *testing.T) {
	file, err := withOwnGerman(t).Template("de", locale.Wanted{
		Labels:  map[string]bool{"Cancel {}": false, "Export {}": false, "Back": false, "Later": false},
		Phrases: map[string]bool{"%s are late": true, "Sign in": false},
	})
	if want := []string{"Back", "Later", "%s are late"}; err != nil || !slices.Equal(file.Blanks(), want) {
		t.Errorf("the blanks are %q (%v), want %q", file.Blanks(), err, want)
	}
	if file.Labels["Gone"]["other"] != "Fort" {
		t.Error("a label that is no longer declared was dropped")
	}
	if _, err := locale.Load(fstest.MapFS{"de.json": {Data: file.Bytes()}}); err != nil {
		t.Errorf("the template does not load: %v", err)
	}
}
