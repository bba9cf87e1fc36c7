package words_test

import (
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/text/words"
)

func TestNumbersAndSpansReadAsStaffWriteThem(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Number(999), "999"},
		{words.Number(-100_000), "-100,000"},
		{words.Grouped("1234567.8901"), "1,234,567.8901"},
		{words.Grouped("NaN"), "NaN"},
		{words.Grouped(""), ""},
		{words.Count(1, "order", "orders"), "1 order"},
		{words.Count(1204, "order", "orders"), "1,204 orders"},
		{words.Title("Mark {} paid", 2, "order", "orders"), "Mark 2 orders paid"},
		{words.Title("Mark {} paid", 0, "order", "orders"), "Mark paid"},
		{words.Title("Notify warehouse {of}", 1, "order", "orders"), "Notify warehouse of 1 order"},
		{words.Title("Notify warehouse {of}", 0, "order", "orders"), "Notify warehouse"},
		{words.Span(400 * time.Millisecond), "under a second"},
		{words.Span(59600 * time.Millisecond), "1 min"},
		{words.Span(250 * time.Second), "4 min 10 s"},
		{words.Span(26*time.Hour + time.Minute), "26 h 1 min"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
