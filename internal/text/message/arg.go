package message

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/words"
)

// Arg is an argument of a message, in a form that survives JSON. One of its pointers is set.
type Arg struct {
	String *string  `json:"s,omitempty"`
	Int    *int64   `json:"i,omitempty"`
	Float  *float64 `json:"f,omitempty"`
	// Number is shown with separators, and Span in at most two units.
	Number *int64         `json:"n,omitempty"`
	Span   *time.Duration `json:"d,omitempty"`
	Date   *[3]int        `json:"date,omitempty"` // year, month and day
	Text   *Text          `json:"t,omitempty"`
	// Instant is shown to the minute, in UTC unless [Text.In] has given it a zone.
	Instant *time.Time `json:"at,omitempty"`
	// FullStop goes with Text, which is then shown with a full stop at its end.
	FullStop bool `json:"stop,omitempty"`
}

// argOf stores a value that was given to New. One of any other type is stored as it prints.
func argOf(value any) Arg {
	switch v := value.(type) {
	case Text:
		return Arg{Text: &v}
	case int:
		return Arg{Int: new(int64(v))}
	case int64:
		return Arg{Int: &v}
	case float64:
		// JSON has no NaN or infinity.
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return Arg{Float: &v}
		}
	}
	return Arg{String: new(fmt.Sprint(value))}
}

// value returns what package fmt is given for the argument.
func (a Arg) value() any {
	switch {
	case a.String != nil:
		return *a.String
	case a.Int != nil:
		return *a.Int
	case a.Float != nil:
		return *a.Float
	case a.Number != nil:
		return words.Number(*a.Number)
	case a.Span != nil:
		return words.Span(*a.Span)
	case a.Date != nil:
		return time.Date(a.Date[0], time.Month(a.Date[1]), a.Date[2], 0, 0, 0, 0, time.UTC).Format("2 Jan 2006")
	case a.Instant != nil:
		return a.Instant.Format("2 Jan 2006, 15:04 MST")
	case a.Text != nil && a.FullStop:
		return strings.TrimSpace(strings.TrimSuffix(a.Text.String(), ".")) + "."
	case a.Text != nil:
		return a.Text.String()
	}
	return ""
}

// Number is n with separators: 1,204.
func Number[N int | int64](n N) Text { return Text{ID: "%s", Args: []Arg{{Number: new(int64(n))}}} }

// Span is a duration in at most two units: 4 min 10 s.
func Span(d time.Duration) Text { return Text{ID: "%s", Args: []Arg{{Span: &d}}} }

// Date is the day on which t falls in its own zone: 31 Dec 2026.
func Date(t time.Time) Text {
	year, month, day := t.Date()
	return Text{ID: "%s", Args: []Arg{{Date: &[3]int{year, int(month), day}}}}
}

// Time is t in its own zone, with its seconds if it has any: 31 Dec 2026, 14:30 CET.
func Time(t time.Time) Text {
	clock := t.Format("15:04 MST")
	if t.Second() != 0 {
		clock = t.Format("15:04:05 MST")
	}
	return New("%s, %s", Date(t), clock)
}

// Instant is a time in a stored message, for each reader to see in their own zone.
func Instant(t time.Time) Text { return Text{ID: "%s", Args: []Arg{{Instant: new(t.UTC())}}} }

// In returns the message with its instants in a zone.
func (t Text) In(zone *time.Location) Text {
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		switch {
		case arg.Instant != nil:
			t.Args[i].Instant = new(arg.Instant.In(zone))
		case arg.Text != nil:
			t.Args[i].Text = new(arg.Text.In(zone))
		}
	}
	return t
}

// Size is a number of bytes, to one decimal place: 512 bytes, 1.5 KB, 10 MB. A KB is 1,024 bytes.
func Size(bytes int64) Text {
	const step = 1024
	if bytes < step {
		return Count(bytes, "byte", "bytes")
	}
	formats := []string{"%s KB", "%s MB", "%s GB", "%s TB"}
	round := func(size float64) float64 { return math.Round(size*10) / 10 }
	size, unit := float64(bytes)/step, 0
	for round(size) >= step && unit < len(formats)-1 {
		size /= step
		unit++
	}
	return New(formats[unit], strconv.FormatFloat(round(size), 'f', -1, 64))
}

// Sentence is a subject followed by what is said of it, such as a field's label and its problem.
// It ends in a full stop, whether or not predicate, which an application may have written, has one.
func Sentence(subject, predicate Text) Text {
	return Text{ID: "%s", Args: []Arg{{Text: new(Join(" ", subject, predicate)), FullStop: true}}}
}

// Count is n with the noun that agrees: 1 order, 1,204 orders.
func Count[N int | int64](n N, one, many string) Text {
	return New("%s %s", Number(n), Agree(n, one, many))
}

// Agree is one if n is 1, and otherwise many.
func Agree[N int | int64](n N, one, many string) Text { return Label(words.Agree(n, one, many)) }

// Title names a request by its action and the number of its targets: Archive 1,204 orders.
// label has braces where the targets go, as for [words.Phrase].
func Title(label string, targets int64, noun, nouns string) Text {
	if targets == 0 || !strings.Contains(label, "{") {
		return Label(words.Phrase(label, ""))
	}
	return Text{ID: words.Phrase(Label(label).ID, "%s"), Args: []Arg{{Text: new(Count(targets, noun, nouns))}}}
}
