package awkward_test

import (
	"strings"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func filtering(filters ...ix.Filter) func(*ix.Resource[libraryBook]) {
	return func(books *ix.Resource[libraryBook]) { books.Filters = filters }
}

func (s *site) wantFiltered(cases map[string]string) {
	s.t.Helper()
	for query, want := range cases {
		s.wantMatches(query, want)
	}
}

func (s *site) wantDescribed(cases map[string]string) {
	s.t.Helper()
	for query, want := range cases {
		s.selectAll(query).Follow().Says("main", "All books matching "+want)
	}
}

func (s *site) wantRefused(cases map[string]string) {
	s.t.Helper()
	for query, want := range cases {
		s.selectAll(query).Want(400).Says("main", want)
	}
}

func TestFiltersTakeTheirChoicesFromTheColumn(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newLibrary(t, filtering(
		ix.Filter{Name: "rating", Multiple: true, Empty: true}, ix.Filter{Name: "lent"}, ix.Filter{Name: "long"},
		ix.Filter{Name: "note", Empty: true}, ix.Filter{Name: "tags", Empty: true}, ix.Filter{Name: "pages", Range: true, Empty: true},
	))
	page := s.Get(list).Says("[data-filter=Rating]", "G PG-13 empty a, b").Says("[data-filter=Lent]", "Any Yes No")
	s.exec("ALTER TYPE rating ADD VALUE 'R'")
	page.Until("[data-filter=Rating]", "a, b R")
	s.wantFiltered(map[string]string{
		"rating=PG-13": "2", "rating=G&rating=PG-13&rating=G": "1 2", "rating=empty": "3", "rating=a,+b": "4", "rating=&rating=G": "1",
		"rating.empty=true": "5", "rating.empty=false": "1 2 3 4", "rating=G&rating.empty=true": "1 5", "rating=G&rating.empty=false": "1",
		"lent=true": "1 4", "lent=false": "2 5", "lent=true&lent=false": "1 4", "lent=true&rating=G&rating=PG-13": "1", "long=true": "4 5",
		"note.empty=true": "2 3 5", "note.empty=false": "1 4", "tags.empty=true": "2 3 5",
		"pages.from=200&pages.to=400": "2 4", "pages.to=100&pages.empty=true": "1 3", "pages.empty=true": "3",
	})
	s.wantDescribed(map[string]string{
		"rating=G&rating=PG-13&lent=false": "Lent: No, Rating: G or PG-13", "rating=G&rating.empty=true": "Rating: G, or empty",
		"note.empty=false": "Note is not empty", "pages.from=1&pages.to=2000": "Pages from 1, Pages up to 2",
	})
	s.wantRefused(map[string]string{
		"rating=G&rating=X": `has no choice "X"`, "rating=": `has no choice ""`, "lent=yes": `has no choice "yes"`, "note=signed": "has no choice",
		"lent=true&lent=false": "takes one value", "lent.empty=true": "no filter named", "note.empty=yes": "must be true or false",
		"rating.empty=true&rating.empty=false": "takes one value", "pages=100": "no filter named",
		strings.Repeat("rating=G&", 101): "at most 100 values",
	})
}

func TestFiltersPickRecordsThroughTheirPolicy(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, filtering(
		ix.Filter{Name: "writer_id", Pick: "writers", Multiple: true, Empty: true}, ix.Filter{Name: "room,place", Pick: "shelves", Empty: true},
		ix.Filter{Name: "shelves", Label: "Shelved", Pick: "shelves", Multiple: true}, ix.Filter{Name: "genres", Pick: "genres", Multiple: true, Empty: true},
		ix.Filter{Name: "writer.town_id", Pick: "towns"},
		ix.Filter{Name: "other", Pick: "writers", Where: func(db *gorm.DB, key string) *gorm.DB { return db.Where("writer_id <> ?", key) }},
	))
	s.wantFiltered(map[string]string{
		"writer_id=1": "1", "writer_id=2&writer_id=03": "2 3", "writer_id=1&writer_id.empty=true": "1 5", "other=1": "2 3 4",
		"room,place=a%257Eb~2": "2", "room,place.empty=true": "4 5", "shelves=a%257Eb~1&shelves=a%257Eb~2": "1 2",
		"genres=2": "1 2", "genres=1&genres=2": "1 2", "genres.empty=true": "3 4 5", "genres=1&genres.empty=true": "1 3 4 5",
		"writer.town_id=a,b+": "2",
	})
	s.wantDescribed(map[string]string{
		"writer_id=1&writer_id=2": "Writer: Jonas Kowalski or Zoë Müller", "genres=1": "Genre: Crime", "room,place=a%257Eb~1": "Shelf: Window",
		"writer.town_id=kr": "Town: Kraków",
	})
	s.wantRefused(map[string]string{
		"genres=3": `has no choice "3"`, "genres=4": `has no choice "4"`, "genres=x": `has no choice "x"`, "room,place=c~1": "has no choice",
		"writer.town_id=s": "has no choice", "writer_id=99999999999": "has no choice", "other=1+OR+TRUE": "has no choice",
	})

	s.Get(list).Has(0, "details[open]").Omits("Poetry")
	s.Get(list+"?_pick=genres").Says("details[open]", "Crime", "Poetry").Omits("Secret")
	s.Get(list+"?writer_id=1&_pick=writer_id&_find=smith+mary").Says("details[open] summary", "Writer: Jonas Kowalski").
		Says("details[open] .options", "Jonas Kowalski Writer no. 1 Mary Smith Writer no. 3 Mary Smith Writer no. 4").Omits("hidden.example")
	s.Get("/desk/shelves/a%257Eb~1/things").Want(200).Has(0, "[data-filter=Shelf]").Has(1, "[data-filter=Writer]")
}

func TestFiltersOnJoinedAndComputedColumns(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, filtering(
		ix.Filter{Name: "writer.town.coastal", Empty: true}, ix.Filter{Name: "writer.town.founded", Range: true},
		ix.Filter{Name: "writer.town.name", Choices: ix.Choices("Kraków", "Secret"), Multiple: true, Empty: true}, ix.Filter{Name: "leaves", Range: true},
	))
	s.wantFiltered(map[string]string{
		"writer.town.coastal=true": "2", "writer.town.coastal=false": "1", "writer.town.coastal.empty=true": "3 4 5",
		"writer.town.founded.from=1257-06-05": "1", "writer.town.founded.to=1257-06-05": "1 2",
		"writer.town.name=Secret": "", "writer.town.name=Krak%C3%B3w&writer.town.name.empty=true": "1 3 4 5",
		"leaves.from=99.5&leaves.to=200": "2 4",
	})
	s.Get(list).Has(1, "[type=date][name='writer.town.founded.from']").Has(1, "[type=number][name='leaves.to']")
}

func TestSeveralValuesOfAFilterWithWhere(t *testing.T) {
	t.Parallel()
	kind := ix.Filter{Name: "pages", Choices: ix.Choices("short", "polish", "pulped"), Multiple: true, Empty: true,
		Where: func(db *gorm.DB, value string) *gorm.DB {
			switch value {
			case "short":
				return db.Where("pages < 150").Or("pages = 200")
			case "polish":
				return db.Joins("JOIN writers ON writers.id = writer_id AND town_id = 'kr'")
			}
			return db.Unscoped().Where("title = 'Pulped'")
		}}
	cases := map[string]string{
		"pages=short": "1 2", "pages=short&pages=polish": "1 2", "pages=polish&pages=pulped": "1 6", "pages=polish&pages.empty=true": "1 3",
	}
	newLibrary(t, filtering(kind)).wantFiltered(cases)
	withoutIndex := setup{schema: librarySQL + "; ALTER TABLE books DROP CONSTRAINT books_pkey"}
	newSite(t, withoutIndex, library(filtering(kind))...).wantFiltered(cases)
}

func TestAFilterThatTheReaderLacksIsLikeOneThatDoesNotExist(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, func(books *ix.Resource[libraryBook]) {
		books.Columns = append(books.Columns, ix.Column[libraryBook]{Name: "rating", Allow: nobody}, ix.Column[libraryBook]{Name: "room", Allow: nobody},
			ix.Column[libraryBook]{Name: "pages", Allow: ix.Admins})
		books.Filters = []ix.Filter{
			{Name: "rating", Empty: true}, {Name: "lent", Allow: nobody}, {Name: "writer.email", Empty: true}, {Name: "shelves", Pick: "shelves"},
			{Name: "pages", Range: true},
		}
	})
	s.Get(list).Has(1, ".chip").Has(1, "[data-filter=Pages]").Omits("PG-13")
	for _, query := range []string{"rating=G", "rating.empty=true", "lent=true", "writer.email.empty=true", "shelves=a%257Eb~1", "unknown=1"} {
		s.wantMatches(query, "1 2 3 4 5")
		s.wantRefused(map[string]string{query: "Books have no filter named"})
	}
	s.Get(list + "?_pick=shelves").Want(200).Omits("Window")
	s.selectAll("pages.from=432").Follow().Says("main", "All books matching the filter “Pages”").Omits("from 432")
}
