package locale

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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
	Note    string             `json:"note,omitempty"`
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
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	}
	return file, err
}

// Bytes writes the file with one phrase a line, in order, so that changes to it merge.
func (f File) Bytes() []byte {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(f.Phrases)) {
		wording := quote(f.Phrases[id])
		if len(f.Phrases[id]) <= 1 {
			wording = quote(f.Phrases[id][otherForm])
		}
		lines = append(lines, "    "+quote(id)+": "+wording)
	}
	return fmt.Appendf(nil, "{\n  \"name\": %s,\n  \"note\": %s,\n  \"phrases\": {\n%s\n  }\n}\n", quote(f.Name), quote(f.Note), strings.Join(lines, ",\n"))
}

func quote[V string | Wording](value V) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings always encode.
	return strings.TrimSpace(encoded.String())
}

func (s *Set) addFile(source fs.FS, name string) error {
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
		if err := l.addPhrase(id, file.Phrases[id]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %q: %w", name, id, err))
		}
	}
	return errors.Join(problems...)
}

func (l *Language) addPhrase(id string, wording Wording) error {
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
	l.phrases[id] = added
	return nil
}

// addTitles makes two phrases of each action's label that has braces, since a message holds
// "Archive {}" as "Archive %s" where it names the targets, and otherwise as "Archive".
func (l *Language) addTitles() {
	for _, id := range slices.Sorted(maps.Keys(l.phrases)) {
		if !strings.Contains(id, "{") {
			continue
		}
		label := l.phrases[id][plural.Other]
		l.phrases[words.Phrase(id, "%s")] = forms{plural.Other: words.Phrase(label, "%s")}
		if bare := words.Phrase(id, ""); l.phrases[bare] == nil {
			l.phrases[bare] = forms{plural.Other: words.Capitalize(words.Phrase(label, ""))}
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
