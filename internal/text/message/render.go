package message

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/words"
)

// Language is what it takes to put a message into words.
type Language interface {
	// Translation returns the format to use in place of the message's id, if there is one.
	Translation(t Text) (format string, found bool)
	// Number writes a whole number with separators.
	Number(n int64) string
	// DecimalMark is what comes before a number's fraction.
	DecimalMark() string
	// Time writes t by the language's equal of an English layout of package time.
	Time(t time.Time, layout string) string
}

// english is the language of ids, and of JSON and logs.
type english struct{}

func (english) Translation(Text) (string, bool)        { return "", false }
func (english) Number(n int64) string                  { return words.Number(n) }
func (english) DecimalMark() string                    { return "." }
func (english) Time(t time.Time, layout string) string { return t.Format(layout) }

// Render returns the message in a language. What that has no translation for stays in English.
func (t Text) Render(l Language) string {
	if t.IsZero() {
		return ""
	}
	if t.IsLiteral() {
		return *t.Args[0].String
	}
	values := make([]any, len(t.Args), len(t.Args)+1)
	for i, arg := range t.Args {
		values[i] = arg.value(l)
	}
	if format, found := l.Translation(t); found {
		return Sprintf(format, values)
	}
	return fmt.Sprintf(t.ID, values...)
}

// Sprintf is that of package fmt, except that the format may leave arguments out, as a translation may.
func Sprintf(format string, args []any) string {
	// fmt does not count the arguments of a format that names one by its index.
	return fmt.Sprintf(fmt.Sprintf("%s%%[%d]s", format, len(args)+1), append(args, "")...)
}

// value returns what package fmt is given for the argument.
func (a Arg) value(l Language) any {
	switch {
	case a.Span != nil && (a.String == nil || l != english{}):
		return spanText(*a.Span).Render(l)
	case a.String != nil && a.Decimal:
		return fraction{*a.String, l.DecimalMark()}
	case a.String != nil:
		return *a.String
	case a.Int != nil:
		return *a.Int
	case a.Float != nil:
		return fraction{*a.Float, l.DecimalMark()}
	case a.Number != nil:
		return l.Number(*a.Number)
	case a.Date != nil:
		return l.Time(time.Date(a.Date[0], time.Month(a.Date[1]), a.Date[2], 0, 0, 0, 0, time.UTC), "2 Jan 2006")
	case a.Instant != nil:
		return l.Time(*a.Instant, "2 Jan 2006, 15:04 MST")
	case a.Text != nil && a.FullStop:
		return strings.TrimSpace(strings.TrimSuffix(a.Text.Render(l), ".")) + "."
	case a.Text != nil && a.Capital:
		return words.Capitalize(a.Text.Render(l))
	case a.Text != nil:
		return a.Text.Render(l)
	}
	return ""
}

// fraction prints as its number does under any verb, but with a language's decimal mark.
type fraction struct {
	number any
	mark   string
}

func (f fraction) Format(to fmt.State, verb rune) {
	printed := fmt.Sprintf(fmt.FormatString(to, verb), f.number)
	_, _ = io.WriteString(to, strings.Replace(printed, ".", f.mark, 1))
}

// spanText words a duration in at most two units.
func spanText(d time.Duration) Text {
	const minute, hour, day = 60, 3600, 86400
	total := int64(d.Round(time.Second).Seconds())
	pair := func(large, small Text, smallCount int64) Text {
		if smallCount == 0 {
			return large
		}
		return Join(" ", large, small)
	}
	seconds, minutes := total%minute, total%hour/minute
	switch {
	case d < time.Second:
		return New("under a second")
	case total < minute:
		return New("%d s", seconds)
	case total < hour:
		return pair(New("%d min", minutes), New("%d s", seconds), seconds)
	case total < 2*day:
		return pair(New("%d h", total/hour), New("%d min", minutes), minutes)
	}
	days, hours := total/day, total%day/hour
	return pair(Plural(days, "%d day", "%d days", days), New("%d h", hours), hours)
}
