package awkward_test

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// The library is the schema of the tests of search and filters. Its books are the resource "things".
// The town, the shelf and the genre named Secret are out of scope.
const librarySQL = `
	CREATE TYPE rating AS ENUM ('G', 'PG-13', 'empty', 'a, b');
	CREATE DOMAIN given_rating AS rating;
	CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
	CREATE TABLE towns (id text PRIMARY KEY, name text COLLATE any_case NOT NULL, coastal boolean NOT NULL, founded date);
	CREATE TABLE writers (id integer PRIMARY KEY, given varchar(20) NOT NULL, family char(20) NOT NULL, email text NOT NULL, town_id text);
	CREATE TABLE shelves (room text, place integer, name text NOT NULL, PRIMARY KEY (room, place));
	CREATE TABLE genres (id integer PRIMARY KEY, name text NOT NULL);
	CREATE TABLE book_genres (book_id bigint, genre_id integer, PRIMARY KEY (book_id, genre_id));
	CREATE TABLE books (id bigint PRIMARY KEY, title text NOT NULL, writer_id bigint, room text, place integer, rating given_rating,
		lent boolean, note text, tags text[], pages integer, deleted_at timestamptz, blurb text NOT NULL DEFAULT '',
		words tsvector GENERATED ALWAYS AS (to_tsvector('english', blurb)) STORED);
	INSERT INTO towns VALUES ('kr', 'Kraków', FALSE, '1257-06-05'), ('a,b ', 'Århus', TRUE, '0770-01-01'), ('s', 'Secret', TRUE, '2000-01-01');
	INSERT INTO writers VALUES (1, 'Jonas', 'Kowalski', 'jk@hidden.example', 'kr'), (2, 'Zoë', 'Müller', 'zm@hidden.example', 'a,b '),
		(3, 'Mary', 'Smith', 'ms@hidden.example', 's'), (4, 'Mary', 'Smith', 'other@hidden.example', NULL);
	INSERT INTO shelves VALUES ('a~b', 1, 'Window'), ('a~b', 2, 'Door'), ('c', 1, 'Secret');
	INSERT INTO genres VALUES (1, 'Crime'), (2, 'Poetry'), (3, 'Secret');
	INSERT INTO book_genres VALUES (1, 1), (1, 2), (2, 2), (3, 3);
	INSERT INTO books (id, title, writer_id, room, place, rating, lent, note, tags, pages, blurb) VALUES
		(1, 'Blue large mug', 1, 'a~b', 1, 'G', TRUE, 'signed', '{x}', 100, 'The runners were running'),
		(2, 'Baker’s dozen', 2, 'a~b', 2, 'PG-13', FALSE, '', '{}', 200, 'A category of cakes'),
		(3, E'New\u00a0York', 3, 'c', 1, 'empty', NULL, NULL, NULL, NULL, ''),
		(4, 'Catch 2', 4, 'c', NULL, 'a, b', TRUE, 'torn', '{y}', 400, ''),
		(5, 'Anonymous', NULL, NULL, NULL, NULL, FALSE, NULL, NULL, 500, '');
	INSERT INTO books (id, title, writer_id, pages, deleted_at) VALUES (6, 'Pulped', 1, 600, now()), (7, 'Shredded', 1, 7, now())`

type libraryBook struct {
	ID        int64
	Title     string
	WriterID  *int64
	Room      *string
	Place     *int
	Rating    *string
	Lent      *bool
	Note      *string
	Tags      *string `gorm:"type:text[]"`
	Pages     *int
	DeletedAt gorm.DeletedAt
}

type libraryWriter struct {
	ID                   int
	Given, Family, Email string
	TownID               *string
}

type libraryTown struct {
	ID, Name string
	Coastal  bool
	Founded  *time.Time `gorm:"type:date"`
}

type libraryShelf struct {
	Room  string `gorm:"primaryKey"`
	Place int    `gorm:"primaryKey"`
	Name  string
}

type libraryGenre struct {
	ID   int
	Name string
}

type libraryBookGenre struct {
	BookID  int64 `gorm:"primaryKey"`
	GenreID int   `gorm:"primaryKey"`
}

func (libraryBook) TableName() string      { return "books" }
func (libraryWriter) TableName() string    { return "writers" }
func (libraryTown) TableName() string      { return "towns" }
func (libraryShelf) TableName() string     { return "shelves" }
func (libraryGenre) TableName() string     { return "genres" }
func (libraryBookGenre) TableName() string { return "book_genres" }

var (
	wholeLibrary = ix.Policy{Name: "all", Scope: ix.Everything}
	notSecret    = ix.Policy{Name: "not-secret", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("name <> 'Secret'") }}
)

func nobody(ix.Actor) bool { return false }

// library declares the resources. change adds the search or the filters of the books.
func library(change func(*ix.Resource[libraryBook])) []ix.Registration {
	books := ix.Resource[libraryBook]{
		Name: "things", Label: "Books", Policy: wholeLibrary, Order: "title",
		Columns: []ix.Column[libraryBook]{
			{Name: "id", Sort: true}, {Name: "title", Sort: true}, {Name: "writer_id", Link: "writers"},
			{Name: "shout", SQL: "upper(title) || '?!'", DetailOnly: true}, {Name: "leaves", SQL: "pages / 2", DetailOnly: true},
			{Name: "long", SQL: "pages > 300", DetailOnly: true},
		},
		Parents: []ix.Parent{{Resource: "shelves", Column: "room,place"}, {Resource: "genres", Through: "book-genres"}},
		Bulk: []ix.Action[libraryBook]{{Name: "look", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("look",
			func(context.Context, *plainRun, *libraryBook) error { return nil }))}},
	}
	change(&books)
	return []ix.Registration{
		books,
		ix.Resource[libraryWriter]{
			Name: "writers", Policy: wholeLibrary, Order: "id", Search: []string{"given", "family", "email"},
			Title:    func(w *libraryWriter) string { return w.Given + " " + strings.TrimSpace(w.Family) },
			Subtitle: func(w *libraryWriter) string { return "Writer no. " + strconv.Itoa(w.ID) + w.Email },
			Columns:  []ix.Column[libraryWriter]{{Name: "id"}, {Name: "town_id", Link: "towns"}, {Name: "email", Allow: nobody}},
		},
		ix.Resource[libraryTown]{Name: "towns", Policy: notSecret, Title: func(t *libraryTown) string { return t.Name }},
		ix.Resource[libraryShelf]{Name: "shelves", Policy: notSecret, Search: []string{"name"}, Title: func(s *libraryShelf) string { return s.Name }},
		ix.Resource[libraryGenre]{Name: "genres", Policy: notSecret, Title: func(g *libraryGenre) string { return g.Name }},
		ix.Resource[libraryBookGenre]{
			Name: "book-genres", Policy: wholeLibrary,
			Parents: []ix.Parent{{Resource: "things", Column: "book_id"}, {Resource: "genres", Column: "genre_id"}},
		},
	}
}

func newLibrary(t *testing.T, change func(*ix.Resource[libraryBook])) *site {
	t.Helper()
	return newSite(t, setup{schema: librarySQL}, library(change)...)
}

// firstCells is the first column of a list.
func firstCells(page *webtest.Page) []string {
	return page.Find("tbody th").Map(func(_ int, cell *goquery.Selection) string { return strings.TrimSpace(cell.Text()) })
}

// wantMatches checks which books an address's query lists, and that "all matching" on that page selects as many.
func (s *site) wantMatches(query, want string) {
	s.t.Helper()
	page := s.Get(list + "?sort=id&" + query).Want(200)
	equal(s.t, query, strings.Join(firstCells(page), " "), want)
	if want == "" {
		return
	}
	form := page.Click("Select all "+strconv.Itoa(len(strings.Fields(want)))+" matching").Press("Look", nil).Follow().Want(200)
	address, err := url.Parse(form.Path)
	must(s.t, err)
	frozen := s.texts("SELECT total FROM rundesk.selections WHERE id = '" + address.Query().Get("form") + "'")
	equal(s.t, "the selection of "+query, frozen, []string{strconv.Itoa(len(strings.Fields(want)))})
}

// selectAll asks for all that match a query, as a form that Rundesk did not make might.
func (s *site) selectAll(query string) *webtest.Page {
	s.t.Helper()
	match, err := url.ParseQuery(query)
	must(s.t, err)
	form := url.Values{"all": {"1"}}
	for name, values := range match {
		form["match."+name] = values
	}
	return s.Post(list+"/actions/look/select", form)
}
