package awkward_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func searching(columns ...string) func(*ix.Resource[libraryBook]) {
	return func(books *ix.Resource[libraryBook]) { books.Search = columns }
}

func (s *site) wantSearches(cases map[string]string) {
	s.t.Helper()
	for search, want := range cases {
		s.wantMatches("q="+url.QueryEscape(search), want)
	}
}

func TestASearchFindsWhatPeopleType(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newLibrary(t, searching("title", "rating", "writers.given", "writer.family", "writer.town.name", "shelves.name"))
	s.wantSearches(map[string]string{
		"Kowalski Jonas": "1", "Kowalski, Jonas": "1", "mary smith": "3 4", "blue mug": "1", "mug JONAS krakow window": "1",
		"Zoe Muller": "2", "Zoe\u0308": "2", "Baker's": "2", "bakers": "2", "arhus": "2", "new york": "3", "New\u00a0York": "3",
		"pg-13": "2", "mug e g j l": "1", "smith ca": "4", "blue dozen": "", "mary kowalski": "", "pulped": "", "%": "", "_": "", "'": "", "\u200b": "",
		// The key, though it is not in Search.
		"Book 5": "5", "book\u00a0#5": "5", "#5": "5", "5": "5", "2": "2 4", "#2": "2", "Book 6": "", "Shelf 5": "", "99999999999999999999": "",
		// Out of scope in their own resources.
		"secret": "",
	})
	s.selectAll("q=blue+mug").Follow().Says("main", "All books matching Search: “blue mug”")
	s.Get(list+"?q="+strings.Repeat("x", 201)).Want(400).Says("main", "at most 200 characters")
	var words []string
	for i := range 33 {
		words = append(words, fmt.Sprint("w", i))
	}
	s.wantMatches("q="+strings.Join(words[:32], "+"), "")
	s.Get(list+"?q="+strings.Join(words, "+")).Want(400).Says("main", "at most 32 words")
}

func TestASearchReadsComputedColumnsAndTextVectors(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: librarySQL, settings: []string{"default_text_search_config = german"}}, library(searching("words", "shout", "leaves"))...)
	s.wantSearches(map[string]string{
		"runs": "1", "the runner": "1", "cakes, CATEGORIES": "2", "cake dozen": "2", "runn": "", "the": "", "the anonymous": "", "cake & | !(": "2",
		"york?!x": "", "new york": "3", "100": "2", "10": "",
	})
}

func TestAColumnThatTheReaderMayNotSeeIsNotSearched(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, func(books *ix.Resource[libraryBook]) {
		books.Search = []string{"title", "note", "writer.email", "shelves.name", "rating"}
		books.Columns = append(books.Columns, ix.Column[libraryBook]{Name: "note", Allow: nobody}, ix.Column[libraryBook]{Name: "room", Allow: nobody},
			ix.Column[libraryBook]{Name: "rating", Allow: ix.Admins})
		books.Filters = []ix.Filter{{Name: "writer_id", Pick: "writers"}}
	})
	s.wantSearches(map[string]string{"signed": "", "mug signed": "", "hidden": "", "window": "", "mug": "1", "PG-13": "2"})
	s.Get(list+"?_pick=writer_id&_find=hidden").Says(".options", "No writers match.")
	// Others may read the run, and would learn the rating of its book.
	s.selectAll("q=PG-13").Follow().Says("main", "All books matching a search").Omits("PG-13")
}

func TestAnExactKeyComesFirstAndOnlyOnce(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	// With 2,001 the search is past what is listed by key.
	for _, count := range []int{120, 2001} {
		s := newLibrary(t, func(books *ix.Resource[libraryBook]) {
			books.Search, books.Filters = []string{"title", "writer.given"}, []ix.Filter{{Name: "lent"}, {Name: "id", Pick: "things"}}
		})
		s.exec(fmt.Sprintf(`INSERT INTO books (id, title, lent) SELECT n, 'Volume 177 ' || n, n <> 177 FROM generate_series(100, %d) AS n`, 99+count))
		byTitle := s.texts("SELECT id FROM books WHERE id >= 100 ORDER BY title, id")
		want := append([]string{"177"}, slices.DeleteFunc(slices.Clone(byTitle), func(id string) bool { return id == "177" })...)

		page := s.Get(list+"?q=177").Says(".pager", fmt.Sprint(count%1000, " books"))
		first := firstCells(page)
		equal(t, "back on the first page", firstCells(page.Click("Next").Click("Previous")), first)
		got := first
		for page.Find("a[rel=next]").Length() > 0 {
			page = page.Click("Next")
			got = append(got, firstCells(page)...)
		}
		equal(t, "every page", got, want)
		equal(t, "in another order", firstCells(s.Get(list + "?q=177&sort=id"))[0], "100")
		equal(t, "filtered out", firstCells(s.Get(list + "?q=177&lent=true"))[0], want[1])
		equal(t, "two words", firstCells(s.Get(list+"?q=177+volume")), byTitle[:50])
		equal(t, "in a picker", s.Get(list+"?_pick=id&_find=177").Attrs("[data-picker] .options input", "value")[1:], want[:20])
	}
}

func TestASearchOfALargeTableIsCountedUpToItsBound(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, searching("title"))
	s.exec(`INSERT INTO books (id, title) SELECT n, 'Volume ' || CASE WHEN n > 100 THEN 'late' ELSE 'early' END FROM generate_series(100, 2100) AS n;
		ALTER TABLE books SET (autovacuum_enabled = false); UPDATE pg_class SET reltuples = 1e6 WHERE oid = 'books'::regclass`)
	s.Get(list+"?q=volume").Says(".pager", "1–50 of more than 2,000 books")
	s.Get(list+"?q=volume+late").Says(".pager", "1–50 of 2,000 books")
}

func TestASearchOfRecordsWithNoKeyIsExportedAsListed(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: "CREATE TABLE things (id text, label text); INSERT INTO things VALUES ('a', 'Zoë Müller'), ('a', 'Zoe'), ('b', 'Müller, Zoe'), ('', 'Zoe Muller')"},
		ix.Resource[addressed]{
			Name: "things", Keyless: true, Policy: wholeLibrary, Order: "id", Columns: []ix.Column[addressed]{{Name: "id"}},
			Search: []string{"label"}, Filters: []ix.Filter{{Name: "id", Choices: ix.Choices("a", "b"), Multiple: true}}, Bulk: []ix.Action[addressed]{ix.Export[addressed](ix.Admins)},
		})
	s.Get(list+"?q=muller+zoe&id=a&id=b").Has(2, "tbody tr")
	run := s.Post(list+"/actions/export/select", url.Values{"all": {"1"}, "match.q": {"muller zoe"}, "match.id": {"a", "b"}}).Follow().Submit(url.Values{"format": {"csv"}}).Follow().Ends("Completed")
	equal(t, "the export", slices.Sorted(slices.Values(s.download(run)[1:])), []string{"a", "b"})
}

func TestWordsAreFoundThroughALinkToManyRecords(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, searching("title", "writer.given", "writer.family"))
	s.exec(`INSERT INTO writers SELECT n, 'Mary', 'Common', '' FROM generate_series(100, 10200) AS n;
		INSERT INTO books (id, title, writer_id) VALUES (8, 'Smith', 10200), (9, 'Smith', 1)`)
	s.wantSearches(map[string]string{"mary": "3 4 8", "smith mary": "3 4 8", "common mary": "8", "common jonas": "", "smith jo": "9"})
}

type addressed struct {
	ID    string
	Label string
}

func (addressed) TableName() string { return "things" }

func TestAnyTextCanBeSearchedForWhateverTheKeyIs(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for keyType, key := range map[string]string{
		"inet": "10.0.0.1", "numeric": "1.5", "smallint": "7", "text": "#a b", "uuid": "6f1f3c1e-0000-4000-8000-000000000000",
	} {
		t.Run(keyType, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, setup{schema: "CREATE TABLE things (id " + keyType + " PRIMARY KEY, label text); INSERT INTO things VALUES ('" + key + "', 'found')"},
				ix.Resource[addressed]{Name: "things", Policy: wholeLibrary, Search: []string{"label"}, Columns: []ix.Column[addressed]{{Name: "label"}}})
			for search, want := range map[string]int{key: 1, "Thing " + key: 1, "found": 1, "nothing": 0, "70000": 0} {
				s.Get(list+"?q="+url.QueryEscape(search)).Want(200).Has(want, "tbody tr")
			}
		})
	}
}

func TestAKeyOfTwoColumnsIsFoundByItsTitle(t *testing.T) {
	t.Parallel()
	s := newLibrary(t, searching("title"))
	for search, want := range map[string]int{"a%7Eb~2": 1, "Shelf a%7Eb~2": 1, "c~1": 0, "c~99999999999": 0} {
		s.Get("/desk/shelves?q="+url.QueryEscape(search)).Want(200).Has(want, "tbody tr")
	}
}

func TestTheQueriesOfPagesAreNotCompiled(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: things(), settings: []string{"jit = on"}}, ix.Resource[plain]{
		Name: "things", Policy: everything, Columns: []ix.Column[plain]{{Name: "jit", SQL: "'JIT is ' || current_setting('jit')"}},
	})
	s.Get(list).Says("tbody", "JIT is off")
}

func TestANumberAfterTheNounIsFoundInAPartOfTheKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, paired("integer", "integer", "1, 70", "2, 80", "3, 80", "4, 90"), ix.Resource[pair[int, int]]{
		Name: "things", Policy: everything, Search: []string{"b", "label"},
	})
	for search, want := range map[string]int{"Thing 70": 1, "thing #80": 2, "Thing 2~80": 1, "Thing 7": 0, "Other 70": 0, "Thing": 0} {
		s.Get(list+"?q="+url.QueryEscape(search)).Want(200).Has(want, "tbody tr")
	}
}
