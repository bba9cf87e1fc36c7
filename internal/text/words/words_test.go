package words_test

import (
	"testing"

	"github.com/rundesk/rundesk/internal/text/words"
)

func TestNumbersReadAsStaffWriteThem(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Number(999), "999"},
		{words.Number(-100_000), "-100,000"},
		{words.Grouped("1234567.8901"), "1,234,567.8901"},
		{words.Grouped("NaN"), "NaN"},
		{words.Grouped(""), ""},
		{words.Count(1, "order", "orders"), "1 order"},
		{words.Count(1204, "order", "orders"), "1,204 orders"},
		{words.Phrase("Mark {} paid", "2 orders"), "Mark 2 orders paid"},
		{words.Phrase("Mark {} paid", ""), "Mark paid"},
		{words.Phrase("Notify warehouse {of}", "1 order"), "Notify warehouse of 1 order"},
		{words.Phrase("Notify warehouse {of}", ""), "Notify warehouse"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
