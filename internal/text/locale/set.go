package locale

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

// Set is the languages that an application can be read in. The first is for readers who wish for none of them.
type Set struct {
	// All are those that can be chosen, and loaded those that there are files for.
	All, loaded []*Language
	// own has the application's files as they were written.
	own     map[language.Tag]File
	matcher language.Matcher
}

//go:embed languages/*.json
var builtIn embed.FS

// BuiltIn returns the languages that Rundesk ships.
var BuiltIn = sync.OnceValue(func() *Set {
	set, err := load(builtIn)
	if err != nil {
		panic(err) // A test loads the same files.
	}
	return set
})

// Load returns the built-in languages with an application's own files, which may be nil.
// A phrase in one of those takes the place of a built-in one. The error lists every fault.
func Load(own fs.FS) (*Set, error) {
	if own == nil {
		return BuiltIn(), nil
	}
	return load(builtIn, own)
}

func load(sources ...fs.FS) (*Set, error) {
	set := &Set{All: []*Language{newLanguage(English.Tag, English.Name)}, own: map[language.Tag]File{}}
	var problems []error
	for i, source := range sources {
		found := false
		err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path.Ext(name) == ".json" {
				found = true
				problems = append(problems, set.addFile(source, name, i > 0))
			}
			return err
		})
		if err == nil && !found {
			err = errors.New("there is no file such as de.json")
		}
		problems = append(problems, err)
	}
	tags := make([]language.Tag, len(set.All))
	for i, l := range set.All {
		tags[i] = l.Tag
		addTitles(l.phrases)
		addTitles(l.labels)
	}
	for _, l := range set.All {
		set.inherit(l)
	}
	set.loaded, set.matcher = set.All, language.NewMatcher(tags)
	return set, errors.Join(problems...)
}

// ensure returns the language with a tag. It adds one that is missing.
func (s *Set) ensure(tag language.Tag) *Language {
	if i := slices.IndexFunc(s.All, func(l *Language) bool { return l.Tag == tag }); i >= 0 {
		return s.All[i]
	}
	l := newLanguage(tag, tag.String())
	s.All = append(s.All, l)
	return l
}

// inherit gives the language of a region, such as de-CH, the phrases that only de has.
func (s *Set) inherit(l *Language) {
	for tag := l.Tag.Parent(); !tag.IsRoot(); tag = tag.Parent() {
		i := slices.IndexFunc(s.All, func(other *Language) bool { return other.Tag == tag })
		if i < 0 {
			continue
		}
		l.phrases.fillFrom(s.All[i].phrases)
		l.labels.fillFrom(s.All[i].labels)
	}
}

func (p phrasebook) fillFrom(other phrasebook) {
	for id, wording := range other {
		if p[id] == nil {
			p[id] = wording
		}
	}
}

// Only returns a set in which every reader is given the language with a tag.
func (s *Set) Only(tag string) (*Set, error) {
	l := s.Offered(tag)
	if l == nil {
		var tags []string
		for _, l := range s.All {
			tags = append(tags, l.Tag.String())
		}
		return nil, fmt.Errorf("must be one of %s, or have a file in Config.Languages", strings.Join(tags, ", "))
	}
	return &Set{All: []*Language{l}, loaded: s.loaded, own: s.own, matcher: language.NewMatcher([]language.Tag{l.Tag})}, nil
}

// Offered returns the language with exactly that tag, if it can be chosen, or else nil.
func (s *Set) Offered(tag string) *Language { return withTag(s.All, tag) }

func withTag(languages []*Language, tag string) *Language {
	if i := slices.IndexFunc(languages, func(l *Language) bool { return strings.EqualFold(l.Tag.String(), tag) }); i >= 0 {
		return languages[i]
	}
	return nil
}

// Find returns the language that a page was written in, even if it is no longer offered. It is otherwise like [ForNumbers].
func (s *Set) Find(tag string) (l *Language, known bool) {
	if l := withTag(s.loaded, tag); l != nil {
		return l, true
	}
	return ForNumbers(tag)
}

// ForNumbers returns a language with no phrases, which needs no file. For "", or what is no tag, it is English.
func ForNumbers(tag string) (l *Language, known bool) {
	if tag == "" || len(tag) > maxWish {
		return English, tag == ""
	}
	parsed, err := language.Parse(tag)
	if err != nil {
		return English, false
	}
	return newLanguage(parsed, tag), true
}

// maxWish is the most bytes read of an Accept-Language header.
const maxWish = 1000

// Choose returns the language for the first wish that can be met, or else the first of the set.
// A wish is a tag such as "de-AT", the value of an Accept-Language header, or "".
func (s *Set) Choose(wishes ...string) *Language {
	for _, wish := range wishes {
		if wish == "" || len(wish) > maxWish {
			continue
		}
		tags, _, _ := language.ParseAcceptLanguage(wish)
		// One at a time, since the matcher would rather give a reader their second language than their first without its region.
		for _, tag := range tags {
			if _, i, confidence := s.matcher.Match(tag); confidence >= language.High {
				return s.outsideRegion(s.All[i], tag)
			}
		}
	}
	return s.All[0]
}

// outsideRegion gives de in place of de-CH to a reader from elsewhere, such as Austria, whom the matcher finds nearer to that.
func (s *Set) outsideRegion(l *Language, wish language.Tag) *Language {
	own, _ := l.Tag.Region()
	wished, _ := wish.Region()
	if general := s.Offered(l.Tag.Parent().String()); general != nil && own != wished {
		return general
	}
	return l
}
