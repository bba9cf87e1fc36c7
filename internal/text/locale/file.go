package locale

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// File is a language as it is written down. The file's name is the language's tag: de.json.
type File struct {
	// Name is what the language calls itself.
	Name string `json:"name"`
	// Note is for whoever reads the file.
	Note string `json:"note,omitempty"`
	// Labels are what an application has declared. Phrases are Rundesk's words, and the application's messages.
	Labels  map[string]Wording `json:"labels,omitempty"`
	Phrases map[string]Wording `json:"phrases"`
}

// Wording is a phrase's translation for each plural form, by the form's name.
// In a file it is a string if it has no form but "other". An empty one is not yet translated.
type Wording map[string]string

const otherForm = "other"

var pluralForms = map[string]plural.Form{
	"zero": plural.Zero, "one": plural.One, "two": plural.Two, "few": plural.Few, "many": plural.Many, otherForm: plural.Other,
}

// UnmarshalJSON reads a string, or an object of forms.
func (w *Wording) UnmarshalJSON(encoded []byte) error {
	var only string
	if json.Unmarshal(encoded, &only) == nil {
		*w = Wording{otherForm: only}
		return nil
	}
	if json.Unmarshal(encoded, (*map[string]string)(w)) != nil {
		return fmt.Errorf(`a translation is a string, or forms such as {"one": "…", "other": "…"}, and not %.100s`, encoded)
	}
	return nil
}

// ReadFile decodes a language's file.
func ReadFile(content []byte) (File, error) {
	var file File
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&file)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file is empty")
	}
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	}
	return file, err
}

// Bytes writes the file with one phrase a line, in order, so that changes to it merge.
func (f File) Bytes() []byte {
	labels := ""
	if len(f.Labels) > 0 {
		labels = section("labels", f.Labels) + ",\n"
	}
	return fmt.Appendf(nil, "{\n  \"name\": %s,\n  \"note\": %s,\n%s%s\n}\n", quote(f.Name), quote(f.Note), labels, section("phrases", f.Phrases))
}

func section(name string, wordings map[string]Wording) string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(wordings)) {
		wording := quote(wordings[id])
		if len(wordings[id]) <= 1 {
			wording = quote(wordings[id][otherForm])
		}
		lines = append(lines, "    "+quote(id)+": "+wording)
	}
	return "  " + quote(name) + ": {\n" + strings.Join(lines, ",\n") + "\n  }"
}

func quote[V string | Wording](value V) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings always encode.
	return strings.TrimSpace(encoded.String())
}

func (s *Set) addFile(source fs.FS, name string, isOwn bool) error {
	tag, err := language.Parse(strings.TrimSuffix(path.Base(name), ".json"))
	if err != nil {
		return fmt.Errorf("%s is not named for a language, as de.json and pt-BR.json are", name)
	}
	content, err := fs.ReadFile(source, name)
	if err != nil {
		return err
	}
	file, err := ReadFile(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l := s.ensure(tag)
	l.Name = cmp.Or(file.Name, l.Name)
	var problems []error
	for _, id := range slices.Sorted(maps.Keys(file.Phrases)) {
		if err := l.phrases.add(id, file.Phrases[id]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %q: %w", name, id, err))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(file.Labels)) {
		if err := l.labels.add(message.Label(label).ID, file.Labels[label].asFormats()); err != nil {
			problems = append(problems, fmt.Errorf("%s: %q: %w", name, label, err))
		}
	}
	if isOwn {
		s.own[tag] = file
	}
	return errors.Join(problems...)
}

// asFormats escapes the translation of a label, in which a per cent sign is no placeholder.
func (w Wording) asFormats() Wording {
	formats := Wording{}
	for form, text := range w {
		formats[form] = message.Label(text).ID
	}
	return formats
}

func (p phrasebook) add(id string, wording Wording) error {
	added := forms{}
	for name, format := range wording {
		form, known := pluralForms[name]
		if !known {
			return fmt.Errorf("%q is no plural form: they are zero, one, two, few, many and other", name)
		}
		if format == "" {
			continue
		}
		if err := checkVerbs(id, format); err != nil {
			return err
		}
		added[form] = format
	}
	if len(added) == 0 {
		return nil
	}
	if added[plural.Other] == "" {
		return errors.New(`the form "other" is missing`)
	}
	p[id] = added
	return nil
}

// bareSuffix keeps an action's label without its targets apart from any other that is spelt the same, as a noun may be.
const bareSuffix = "\x00action"

// addTitles makes two phrases of each action's label that has braces, since a message holds
// "Archive {}" as "Archive %s" where it names the targets, and otherwise as "Archive".
func addTitles(p phrasebook) {
	for _, id := range slices.Sorted(maps.Keys(p)) {
		if !strings.Contains(id, "{") {
			continue
		}
		label := p[id][plural.Other]
		p[words.Phrase(id, "%s")] = forms{plural.Other: words.Phrase(label, "%s")}
		bare := words.Phrase(id, "")
		p[bare+bareSuffix] = forms{plural.Other: words.Capitalize(words.Phrase(label, ""))}
		if p[bare] == nil {
			p[bare] = p[bare+bareSuffix]
		}
	}
}

// maxArguments is more than any phrase has.
const maxArguments = 20

// checkVerbs refuses a translation that would print an argument which its phrase does not have, or print one in another way.
func checkVerbs(id, format string) error {
	wanted, _ := verbsOf(id)
	used, wellFormed := verbsOf(format)
	for i, verb := range used {
		wellFormed = wellFormed && (verb == 0 || verb == wanted[i])
	}
	if !wellFormed {
		return fmt.Errorf("the placeholders of %q are not the phrase's own: write %%[2]s to move the second, and %%%% for a per cent sign", format)
	}
	return nil
}

// verbsOf returns the verb that a format gives to each argument, as package fmt itself reads it.
func verbsOf(format string) (verbs [maxArguments]verbProbe, wellFormed bool) {
	probes := make([]any, maxArguments)
	for i := range verbs {
		probes[i] = &verbs[i]
	}
	printed := message.Sprintf(format, probes)
	return verbs, !strings.Contains(printed, "%!") || strings.Contains(format, "%%!")
}

// verbProbe records the verb that it is printed with.
type verbProbe rune

func (p *verbProbe) Format(_ fmt.State, verb rune) {
	// A translation may quote a string in its language's own way.
	if verb == 'q' || verb == 'v' {
		verb = 's'
	}
	*p = verbProbe(verb)
}
