package message

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/words"
)

// Arg is an argument of a message, in a form that survives JSON. One of its pointers is set.
type Arg struct {
	String *string  `json:"s,omitempty"`
	Int    *int64   `json:"i,omitempty"`
	Float  *float64 `json:"f,omitempty"`
	// Number is shown with separators, and Span in at most two units. With a String, that is what scripts and logs get.
	Number *int64         `json:"n,omitempty"`
	Span   *time.Duration `json:"d,omitempty"`
	Date   *[3]int        `json:"date,omitempty"` // year, month and day
	Text   *Text          `json:"t,omitempty"`
	// Instant is shown to the minute, in UTC unless [Text.In] has given it a zone.
	Instant *time.Time `json:"at,omitempty"`
	// Decimal goes with String, which is then a number with a point in it.
	Decimal bool `json:"decimal,omitempty"`
	// FullStop goes with Text, which is then shown with a full stop at its end.
	FullStop bool `json:"stop,omitempty"`
	// Capital goes with Text, which is then shown with its first letter in upper case.
	Capital bool `json:"capital,omitempty"`
}

// argOf stores a value that was given to New. One that is no message and no plain number is stored as it prints.
func argOf(value any) Arg {
	switch v := value.(type) {
	case Text:
		return Arg{Text: &v}
	case decimal.Decimal:
		return Arg{String: new(v.String()), Decimal: true}
	case time.Duration:
		return durationArg(v)
	case fmt.Stringer, fmt.Formatter, error:
		return Arg{String: new(fmt.Sprint(value))}
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return Arg{Int: new(v.Int())}
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return Arg{Int: new(int64(v.Uint()))}
	// JSON has no NaN or infinity.
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return Arg{Float: new(v.Float())}
	}
	return Arg{String: new(fmt.Sprint(value))}
}

// durationArg prints as its duration does, 1m30s, and is shown to people as 1 min 30 s unless that would round it.
func durationArg(d time.Duration) Arg {
	smallest := time.Second
	switch {
	case d >= 48*time.Hour:
		smallest = time.Hour
	case d >= time.Hour:
		smallest = time.Minute
	}
	if d <= 0 || d%smallest != 0 {
		return Arg{String: new(d.String()), Decimal: true}
	}
	return Arg{String: new(d.String()), Span: &d}
}

// Decimal is a plain decimal number, such as -1204.50, to be shown with the reader's decimal mark.
func Decimal(number string) Text {
	return Text{ID: "%s", Args: []Arg{{String: &number, Decimal: true}}}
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
	units := []Text{New("KB"), New("MB"), New("GB"), New("TB")}
	round := func(size float64) float64 { return math.Round(size*10) / 10 }
	size, unit := float64(bytes)/step, 0
	for round(size) >= step && unit < len(units)-1 {
		size /= step
		unit++
	}
	return New("%s %s", Decimal(strconv.FormatFloat(round(size), 'f', -1, 64)), units[unit])
}

// Sentence is a subject followed by what is said of it, such as a field's label and its problem.
// It ends in a full stop, whether or not predicate, which an application may have written, has one.
func Sentence(subject, predicate Text) Text {
	return Text{ID: "%s", Args: []Arg{{Text: new(Join(" ", subject, predicate)), FullStop: true}}}
}

// Capitalize is text with its first letter in upper case, in whatever language it is shown.
func Capitalize(text Text) Text { return Text{ID: "%s", Args: []Arg{{Text: &text, Capital: true}}} }

// Count is n with the noun that agrees: 1 order, 1,204 orders.
func Count[N int | int64](n N, one, many string) Text {
	return New("%s %s", Number(n), Agree(n, one, many))
}

// Agree is one if n is 1, and otherwise many.
func Agree[N int | int64](n N, one, many string) Text {
	text := Label(words.Agree(n, one, many))
	text.Counted = &Counted{N: int64(n), Many: Label(many).ID}
	return text
}

// Title names a request by its action and the number of its targets: Archive 1,204 orders.
// label has braces where the targets go, as for [words.Phrase].
func Title(label string, targets int64, noun, nouns string) Text {
	if targets == 0 {
		return Phrase(label, Text{})
	}
	return Phrase(label, Count(targets, noun, nouns))
}

// Phrase puts targets, which may be zero, where an action's label has braces.
func Phrase(label string, targets Text) Text {
	if !strings.Contains(label, "{") {
		return Label(label)
	}
	if targets.IsZero() {
		bare := Label(words.Phrase(label, ""))
		bare.Action = bare.Label
		return bare
	}
	return Text{ID: words.Phrase(Label(label).ID, "%s"), Args: []Arg{{Text: &targets}}, Label: true}
}
