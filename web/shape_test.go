package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestPagesTakeAFixedFewReadsAtAnySize(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	statements := pgtest.Watch(t, s.app.DB())
	v := s.signIn("staff")
	s.addTickets(11, 60)
	run := strings.Split(startClosing(v, "1").Path, "?")[0]
	most := map[string]int{
		run + "/progress": 4, tickets: 11, tickets + "?q=subject": 12, tickets + "/1": 7, runs: 8,
	}
	count := func() map[string]int {
		counts := map[string]int{}
		for path := range most {
			v.Get(path)
			sent := statements.During(func() { v.Get(path).Want(http.StatusOK) })
			for _, statement := range sent {
				if !strings.HasPrefix(strings.TrimSpace(statement), "SELECT") {
					t.Errorf("%s sent %s", path, statement)
				}
			}
			if counts[path] = len(sent); len(sent) == 0 || len(sent) > most[path] {
				t.Errorf("%s sent %d statements, want from 1 to %d:\n%s", path, len(sent), most[path], strings.Join(sent, "\n"))
			}
		}
		return counts
	}
	few := count()
	s.addTickets(61, 3000)
	for range 8 {
		startClosing(v, span(2, 400)...)
	}
	equal(t, "statements with more records and runs", count(), few)
}

func TestFreezingAllMatchingTakesAFixedFewStatements(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	statements := pgtest.Watch(t, s.app.DB())
	v := s.signIn("staff")
	freeze := func() int {
		return len(statements.During(func() { v.Post(tickets+"/actions/step/select", form("all", "1")).Want(http.StatusSeeOther) }))
	}
	few := freeze()
	s.addTickets(10_000, 15_000)
	equal(t, "statements for 5,011 records", freeze(), few)
	equal(t, "packs", s.texts("SELECT cardinality(int_keys) || ' ' || low_key || ' ' || high_key FROM rundesk.selection_packs ORDER BY high_key::int"),
		[]string{"10 1 10", "1000 1 10989", "1000 10990 11989", "1000 11990 12989", "1000 12990 13989", "1000 13990 14989", "11 14990 15000"})
}

func TestPagesAndStaticFilesAreCompressedForThoseWhoAsk(t *testing.T) {
	t.Parallel()
	v := newSite(t).signIn("staff")
	for _, path := range []string{tickets, v.Get(tickets).Attrs("script[src]", "src")[0]} {
		plain := v.Do(http.MethodGet, path, http.Header{"Accept-Encoding": {"identity"}}, nil)
		packed := v.Do(http.MethodGet, path, http.Header{"Accept-Encoding": {"gzip"}}, nil)
		equal(t, "encodings", []string{plain.Header.Get("Content-Encoding"), packed.Header.Get("Content-Encoding")}, []string{"", "gzip"})
		reader, err := gzip.NewReader(strings.NewReader(string(packed.Body)))
		if err != nil {
			t.Fatal(err)
		}
		unpacked, err := io.ReadAll(reader)
		if err != nil || len(unpacked) != len(plain.Body) || len(packed.Body) > len(plain.Body)/2 {
			t.Errorf("%s has %d bytes, and %d that unpack to %d: %v", path, len(plain.Body), len(packed.Body), len(unpacked), err)
		}
	}
}

func TestSearchThroughALinkFindsTheSameWithFewMatchesOrMany(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	equal(t, "with one", listed(v.Get(tickets+"?q=bill")), []string{"2", "4", "6", "8", "10"})
	s.exec("INSERT INTO folders SELECT n, 1, 'Bill ' || n FROM generate_series(100, 10200) AS n")
	s.exec("UPDATE tickets SET folder_id = 10200 WHERE id = 3")
	equal(t, "with many", listed(v.Get(tickets+"?q=bill")), []string{"2", "3", "4", "6", "8", "10"})
}
