package locale

import (
	"embed"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"

	"golang.org/x/text/language"
)

// Set is the languages that an application can be read in. The first is English.
type Set struct {
	All     []*Language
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
	set := &Set{All: []*Language{newLanguage(English.Tag, English.Name)}}
	var problems []error
	for _, source := range sources {
		found := false
		err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path.Ext(name) == ".json" {
				found = true
				problems = append(problems, set.addFile(source, name))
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
		l.addTitles()
	}
	for _, l := range set.All {
		set.inherit(l)
	}
	set.matcher = language.NewMatcher(tags)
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
		for id, wording := range s.All[i].phrases {
			if l.phrases[id] == nil {
				l.phrases[id] = wording
			}
		}
	}
}

// maxWish is the most bytes read of an Accept-Language header.
const maxWish = 1000

// Choose returns the language for the first wish that can be met, or English.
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
				return s.All[i]
			}
		}
	}
	return s.All[0]
}
