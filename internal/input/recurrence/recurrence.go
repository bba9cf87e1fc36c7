// Package recurrence says when a schedule falls due, and moves its dates along with it. It reads no clock.
package recurrence

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// Kind is how a Rule is written.
type Kind string

// The kinds of rule.
const (
	Daily   Kind = "daily"
	Weekly  Kind = "weekly"
	Monthly Kind = "monthly"
	Cron    Kind = "cron"
)

// The parts of a Rule, as a Problem names them.
const (
	KindPart    = "every"
	AtPart      = "at"
	WeekdayPart = "weekday"
	DayPart     = "day"
	LinePart    = "cron"
	ZonePart    = "zone"
)

// MaxLine is the longest cron line, in bytes.
const MaxLine = 400

// Rule is when a schedule falls due, by the clocks of a zone. It is stored as JSON.
type Rule struct {
	Kind Kind `json:"every"`
	// At is the time of day, as 02:30, for every kind but Cron.
	At      string       `json:"at,omitempty"`
	Weekday time.Weekday `json:"weekday,omitempty"`
	// Day is a day of the month. A month that is too short for it has its last.
	Day  int    `json:"day,omitempty"`
	Line string `json:"cron,omitempty"`
	Zone string `json:"zone"`
}

// Problem is what is wrong with one part of a Rule. Text is worded to follow the part's label.
type Problem struct {
	Part string
	Text message.Text
}

func (p *Problem) Error() string { return p.Part + " " + p.Text.String() }

func problem(part, format string, args ...any) error {
	return &Problem{part, message.New(format, args...)}
}

// Compile checks a rule. Its error is a *Problem.
func (r Rule) Compile() (*Times, error) {
	zone, err := time.LoadLocation(r.Zone)
	if err != nil || r.Zone == "" || r.Zone == "Local" {
		return nil, problem(ZonePart, "must be the name of a time zone, such as Europe/Lisbon")
	}
	line, err := r.cronLine()
	if err != nil {
		return nil, err
	}
	spec, err := parseLine(line)
	if err != nil {
		return nil, err
	}
	const allHours = 1<<24 - 1
	times := &Times{zone: zone, spec: spec, hourly: spec.Hour&allHours == allHours}
	if r.Kind == Monthly {
		times.monthDay = r.Day
	}
	return times, nil
}

// cronLine returns the rule as a cron line. That of a monthly rule has every day, since cron would pass over short months.
func (r Rule) cronLine() (string, error) {
	weekday := "*"
	switch r.Kind {
	case Cron:
		return strings.TrimSpace(r.Line), nil
	case Daily:
	case Weekly:
		if r.Weekday < time.Sunday || r.Weekday > time.Saturday {
			return "", problem(WeekdayPart, "must be a day of the week")
		}
		weekday = fmt.Sprint(int(r.Weekday))
	case Monthly:
		if r.Day < 1 || r.Day > 31 {
			return "", problem(DayPart, "must be a day of the month, from 1 to 31")
		}
	default:
		return "", problem(KindPart, "must be daily, weekly, monthly or a cron line")
	}
	at, err := time.Parse("15:04", r.At)
	if err != nil {
		return "", problem(AtPart, "must be a time of day, such as 02:30")
	}
	return fmt.Sprintf("%d %d * * %s", at.Minute(), at.Hour(), weekday), nil
}

// parseLine reads a cron line as times of a clock that never changes.
func parseLine(line string) (*cron.SpecSchedule, error) {
	isNamed := strings.HasPrefix(line, "@") && !strings.HasPrefix(line, "@every")
	switch {
	case len(line) > MaxLine || !storable.Valid(line):
		return nil, problem(LinePart, "must be text of at most %s characters", message.Number(MaxLine))
	// The parser would take a zone from the line, and panics on some.
	case strings.Contains(line, "TZ="):
		return nil, problem(LinePart, "cannot name a time zone, which is given beside it")
	case !isNamed && len(strings.Fields(line)) != 5:
		return nil, problem(LinePart, "must have five fields: minute, hour, day of the month, month and day of the week")
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return nil, problem(LinePart, "cannot be read: %s", storable.Clean(err.Error(), 200))
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, problem(LinePart, "must have five fields: minute, hour, day of the month, month and day of the week")
	}
	spec.Location = time.UTC
	// The parser looks five years ahead, which from here has a 29th of February.
	if spec.Minute == 0 || spec.Hour == 0 || spec.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, problem(LinePart, "names no time that exists")
	}
	return spec, nil
}

// Text says the rule in words.
func (r Rule) Text() message.Text {
	switch r.Kind {
	case Daily:
		return message.New("Every day at %s (%s)", r.At, r.Zone)
	case Weekly:
		return message.New("Every %s at %s (%s)", message.Label(r.Weekday.String()), r.At, r.Zone)
	case Monthly:
		return message.New("On day %d of every month at %s (%s)", r.Day, r.At, r.Zone)
	}
	return message.New("By the cron line “%s” (%s)", r.Line, r.Zone)
}
