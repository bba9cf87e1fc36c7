package locale_test

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/text/locale"
)

var prune = flag.Bool("prune", false, "take the phrases that nothing uses out of de.json, and put the rest in order")

const germanFile = "languages/de.json"

var (
	verb   = regexp.MustCompile(`%[-+# 0-9.\[\]]*[a-zA-Z%]`)
	letter = regexp.MustCompile(`\pL`)
)

// needsTranslating is false for a phrase that only joins its arguments, unless it numbers them so that they can be moved.
func needsTranslating(phrase string) bool {
	return letter.MatchString(verb.ReplaceAllString(phrase, "")) || strings.Contains(phrase, "%[")
}

// builtInLabels are those that the built-in actions get from their names and tags. The sample's test finds any that is missing.
var builtInLabels = []string{
	"Export {}", "Edit {}", "Delete {}", "Detach {}", "Import {}", "Format", "Columns", "File", "Give other records by",
	"Left empty, by their keys. An import takes titles and codes too.", "With none chosen, the file has them all.",
	"Key", "Title", "Code, or title where there is none", "CSV", "Excel workbook (XLSX)",
	"A CSV, TSV or XLSX file. You can check how it is read before anything is changed.",
}

// libraryPhrases returns every phrase that a page can show.
func libraryPhrases(s *source) map[string]use {
	phrases := maps.Clone(s.phrases)
	maps.DeleteFunc(phrases, func(phrase string, _ use) bool { return !needsTranslating(phrase) })
	for _, label := range builtInLabels {
		phrases[label] = use{at: "the built-in actions"}
	}
	for month := range 12 {
		for day := range 7 {
			for _, layout := range []string{"Jan", "January", "Mon", "Monday"} {
				phrases[time.Date(2026, time.Month(1+month), 1+day, 0, 0, 0, 0, time.UTC).Format(layout)] = use{at: "dates"}
			}
		}
	}
	return phrases
}

// de.json is also the list of phrases that a translator is given, so it holds no more and no fewer than the source.
func TestGermanHasEveryPhraseAndNoOther(t *testing.T) {
	content, err := os.ReadFile(germanFile)
	if err != nil {
		t.Fatal(err)
	}
	german, err := locale.ReadFile(content)
	if err != nil {
		t.Fatal(err)
	}
	source := readSource(t)
	phrases := libraryPhrases(source)
	if *prune {
		maps.DeleteFunc(german.Phrases, func(phrase string, _ locale.Wording) bool { return phrases[phrase] == use{} })
		content = german.Bytes()
		if err := os.WriteFile(germanFile, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}

	for _, at := range slices.Sorted(maps.Keys(source.built)) {
		t.Errorf("%s: the phrase is no constant, so it cannot be translated", at)
	}
	for _, phrase := range slices.Sorted(maps.Keys(phrases)) {
		switch used, wording := phrases[phrase], german.Phrases[phrase]; {
		case used.one != "" && (wording["one"] == "" || wording["other"] == ""):
			t.Errorf(`%s: German lacks the forms "one" and "other" of %q, whose singular is %q`, used.at, phrase, used.one)
		case wording["other"] == "":
			t.Errorf("%s: German lacks %q", used.at, phrase)
		}
	}
	for _, phrase := range slices.Sorted(maps.Keys(german.Phrases)) {
		if phrases[phrase] == (use{}) {
			t.Errorf("nothing uses %q: run this test with -prune", phrase)
		}
	}
	if string(content) != string(german.Bytes()) {
		t.Error("de.json is not one phrase a line, in order: run this test with -prune")
	}
	// It panics on a file that does not load.
	if got := locale.BuiltIn().Choose("de").Name; got != "Deutsch" {
		t.Errorf("German is called %q", got)
	}
}
