package locale

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Wanted is what an application needs translated. Each entry is true if it agrees with a number.
type Wanted struct{ Labels, Phrases map[string]bool }

// Template returns an application's file for a language, with an empty translation for all that the language lacks.
// Nothing that the file has is dropped, since a stored message may still need it.
func (s *Set) Template(tagName string, wanted Wanted) (File, error) {
	tag, err := language.Parse(tagName)
	if err != nil || tag.IsRoot() {
		return File{}, fmt.Errorf("%q is not the tag of a language, such as de or pt-BR", tagName)
	}
	l := withTag(s.loaded, tag.String())
	if l == nil {
		l = newLanguage(tag, "")
		s.inherit(l)
	}
	own := s.own[tag]
	file := File{Name: l.Name, Note: own.Note, Labels: map[string]Wording{}, Phrases: map[string]Wording{}}
	maps.Copy(file.Labels, own.Labels)
	maps.Copy(file.Phrases, own.Phrases)

	phrases, err := builtInPhrases()
	if base, _ := tag.Base(); base.String() == "en" {
		clear(phrases)
	}
	rundesks := maps.Clone(phrases)
	for phrase, counted := range wanted.Phrases {
		phrases[phrase] = phrases[phrase] || counted
	}
	for phrase, counted := range phrases {
		if l.phrases[phrase] == nil && file.Phrases[phrase] == nil {
			file.Phrases[phrase] = l.blank(counted)
		}
	}
	for label, counted := range wanted.Labels {
		// A label that is spelt like one of Rundesk's phrases is still asked for, since it may mean something else.
		// Only the titles and the help of built-in actions are not.
		_, isBuiltIn := rundesks[label]
		isBuiltIn = isBuiltIn && (strings.Contains(label, "{") || strings.HasSuffix(label, "."))
		if !isBuiltIn && l.labels[message.Label(label).ID] == nil && file.Labels[label] == nil {
			// A noun's singular is a label of its own, which is enough for a language of two forms.
			file.Labels[label] = l.blank(counted && len(l.PluralForms()) > 2)
		}
	}
	return file, err
}

// builtInPhrases lists Rundesk's own phrases, which a test keeps the same as German's.
func builtInPhrases() (map[string]bool, error) {
	content, err := builtIn.ReadFile("languages/de.json")
	if err != nil {
		return map[string]bool{}, err
	}
	german, err := ReadFile(content)
	phrases := map[string]bool{}
	for phrase, wording := range german.Phrases {
		phrases[phrase] = len(wording) > 1
	}
	return phrases, err
}

// blank is a translation to fill in.
func (l *Language) blank(counted bool) Wording {
	wording := Wording{otherForm: ""}
	if counted {
		for form := range l.PluralForms() {
			wording[form] = ""
		}
	}
	return wording
}

// Blanks lists the labels and the phrases that are not wholly translated.
func (f File) Blanks() (blanks []string) {
	for _, wordings := range []map[string]Wording{f.Labels, f.Phrases} {
		for _, id := range slices.Sorted(maps.Keys(wordings)) {
			if slices.Contains(slices.Collect(maps.Values(wordings[id])), "") {
				blanks = append(blanks, id)
			}
		}
	}
	return blanks
}
