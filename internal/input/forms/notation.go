package forms

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Notation is how the readers of a language write numbers and dates. The zero Notation is that of English and of scripts,
// in which all typed text is: a page rewrites its inputs as they arrive, and again as they are shown.
type Notation struct {
	// decimalComma is set for 1234,5, and pointGroups if that may also be written 1.234,5.
	decimalComma, pointGroups bool
	// dateLayout is set if the language writes a date in figures, with the year last.
	dateLayout string
}

var dateInFigures = regexp.MustCompile(`^(0?2[-/.] ?0?1|0?1[-/.] ?0?2)[-/.] ?2006\.?$`)

// NotationOf returns the notation of a language.
func NotationOf(l *locale.Language) Notation {
	comma := l.DecimalMark() == ","
	return Notation{decimalComma: comma, pointGroups: comma && l.GroupMark() == ".", dateLayout: dateInFigures.FindString(l.Label("2 Jan 2006"))}
}

// HasDecimalComma reports whether a number can mean something else than it does in English.
func (n Notation) HasDecimalComma() bool { return n.decimalComma }

// Single returns a field to read and write a value that is no input of a form.
func Single(name string, kind Kind) *Field { return &Field{Name: name, Kind: kind, MaxItems: 1} }

func (f *Field) isNumber() bool {
	own, _ := f.codec.(marshalerCodec)
	return f.Kind == Integer || f.Kind == Decimal || f.Kind == Text && own.number
}

func (f *Field) isDuration() bool { return f.Kind == Text && f.Type == durationType }

// HasDecimalMark reports whether what is typed into the field can mean another number in another notation.
func (f *Field) HasDecimalMark() bool { return f.isNumber() || f.isDuration() }

// Read turns what a person wrote in the notation into typed text. If it returns a problem, that text must not be parsed or
// written: in another notation it may mean a thousand times as much.
func (n Notation) Read(f *Field, written []string) (typed []string, wrong message.Text) {
	if !f.HasDecimalMark() && f.Kind != Date && f.Kind != Time {
		return written, wrong
	}
	entries, err := f.entries(written)
	if err != nil {
		return nil, textOf(err)
	}
	for i, entry := range entries {
		entries[i], err = n.readEntry(f, entry)
		switch {
		case err != nil && f.List:
			return nil, message.New("entry %d %s", i+1, textOf(err))
		case err != nil:
			return nil, textOf(err)
		}
	}
	// As a browser sends it, so that a form is the same one whichever language it is sent in.
	if len(written) == 1 {
		return []string{strings.Join(entries, "\n")}, wrong
	}
	return entries, wrong
}

func (n Notation) readEntry(f *Field, entry string) (string, error) {
	switch {
	case f.Kind == Date || f.Kind == Time:
		return n.readDate(entry), nil
	case !strings.ContainsAny(notation.Normalize(entry), ".,"):
		return entry, nil
	case f.isDuration():
		return n.readDuration(entry)
	case n.decimalComma:
		return n.readCommaNumber(entry, f.Kind == Integer)
	}
	_, err := readNumber(entry, f.Kind == Integer)
	return entry, err
}

var (
	misplacedPoint = problemf("has a point where none can be: write decimals with a comma (1,5), and a point only between thousands (1.500)")
	unwantedPoint  = problemf("must be written with a decimal comma and no point")
)

// readCommaNumber never takes a point for a decimal mark, nor a comma for anything else.
func (n Notation) readCommaNumber(entry string, wantWhole bool) (string, error) {
	number := notation.ParseNumber(entry)
	value, readable := number.Under(notation.DecimalComma)
	hasPoint := strings.Contains(notation.Normalize(entry), ".")
	badPoint := hasPoint && (!readable || !n.pointGroups || number.Scientific)
	switch {
	// Even 1,000 is refused, which is no more likely to mean 1 than a thousand.
	case wantWhole && (!readable || badPoint || value.Fraction != "" || number.Currency != "" || number.Accounting):
		return "", notWholeNumber
	case len(number.Readings) == 0 || number.Currency != "" || number.Accounting:
		return "", notNumber
	case badPoint && n.pointGroups:
		return "", misplacedPoint
	case badPoint:
		return "", unwantedPoint
	case !readable:
		return "", notNumber
	}
	typed := strings.TrimSuffix(cmp.Or(value.Whole, "0")+"."+value.Fraction, ".")
	if number.Scientific {
		typed += "e" + strconv.Itoa(value.Exponent)
	}
	if value.Negative {
		typed = "-" + typed
	}
	return typed, nil
}

func (n Notation) readDuration(entry string) (string, error) {
	if !n.decimalComma {
		return entry, nil
	}
	entry = notation.Normalize(entry)
	if strings.Contains(entry, ".") {
		return "", unwantedPoint
	}
	return strings.ReplaceAll(entry, ",", "."), nil
}

// readDate settles whether the day or the month comes first. Any other text is left for the field to judge.
func (n Notation) readDate(entry string) string {
	order := notation.MonthFirst
	if strings.HasPrefix(strings.TrimPrefix(n.dateLayout, "0"), "2") {
		order = notation.DayFirst
	}
	date := notation.ParseDate(entry)
	day, readable := date.Under(order)
	if n.dateLayout == "" || !date.Ambiguous() || date.ShortYear || !readable {
		return entry
	}
	return strings.TrimSpace(day.String() + " " + date.Clock)
}

// Write is the reverse of Read, for text with an entry on each line. A number gets no thousands marks, and a time stays as
// a browser's control takes it.
func (n Notation) Write(f *Field, typed string) string {
	rewrite := n.writerOf(f)
	if rewrite == nil {
		return typed
	}
	var written strings.Builder
	for line := range strings.Lines(typed) {
		entry := strings.TrimRight(line, "\r\n")
		written.WriteString(rewrite(entry) + line[len(entry):])
	}
	return written.String()
}

var canonicalNumber = regexp.MustCompile(`^-?\d+(\.\d+)?(e[-+]?\d+)?$`)

// writerOf returns nil if the field's entries are written as they are typed.
func (n Notation) writerOf(f *Field) func(entry string) string {
	withComma := func(entry string) string { return strings.ReplaceAll(entry, ".", ",") }
	switch {
	case f.isDuration() && n.decimalComma:
		return withComma
	case f.isNumber() && n.decimalComma:
		return func(entry string) string {
			if canonicalNumber.MatchString(entry) {
				return withComma(entry)
			}
			if number, err := readNumber(entry, f.Kind == Integer); err == nil {
				return withComma(formatDecimal(number))
			}
			return entry
		}
	case f.Kind == Date && n.dateLayout != "":
		return func(entry string) string {
			if day, err := time.Parse(time.DateOnly, entry); err == nil {
				return day.Format(n.dateLayout)
			}
			return entry
		}
	}
	return nil
}

// Quoted is one value's typed text within a message.
func (f *Field) Quoted(typed string) message.Text {
	if f.HasDecimalMark() && strings.Contains(typed, ".") {
		return message.Decimal(typed)
	}
	return message.Literal(typed)
}
