package recurrence

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
)

// A date that moves is written "today", "today-30" or "today+1": so many days from that of the occurrence. A time of day may
// follow it. The entries of a list are one to a line.
var (
	movingDate = regexp.MustCompile(`(?m)^today([+-]\d{1,7})?(T| |\r|$)`)
	fixedDate  = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

// midnight returns the day that t's own clock shows, as a time in UTC.
func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// MakeMoving writes the dates that were typed by their distance from today. It returns false unless each is written as 2026-12-31.
func MakeMoving(typed string, today time.Time) (string, bool) {
	var moving []string
	for line := range strings.Lines(typed) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		written := fixedDate.FindString(line)
		date, err := time.Parse(time.DateOnly, written)
		if err != nil {
			return "", false
		}
		distance := (date.Unix() - midnight(today).Unix()) / int64(day.Seconds())
		moving = append(moving, fmt.Sprintf("today%+d%s", distance, line[len(written):]))
	}
	return strings.Join(moving, "\n"), true
}

// ResolveDates puts in place of each date that moves the one that it is on a day.
func ResolveDates(typed string, today time.Time) string {
	return movingDate.ReplaceAllStringFunc(typed, func(found string) string {
		parts := movingDate.FindStringSubmatch(found)
		distance, _ := strconv.Atoi(parts[1]) // None is 0.
		return midnight(today).AddDate(0, 0, distance).Format(time.DateOnly) + parts[2]
	})
}

// DescribeDate puts a date that moves into words. Any other text stays as it is.
func DescribeDate(typed string) message.Text {
	parts := movingDate.FindStringSubmatch(typed)
	if parts == nil || strings.Contains(typed, "\n") {
		return message.Literal(typed)
	}
	date := message.New("The day of the run")
	switch distance, _ := strconv.Atoi(parts[1]); {
	case distance < 0:
		date = message.Plural(-distance, "%s day before the run", "%s days before the run", message.Number(-distance))
	case distance > 0:
		date = message.Plural(distance, "%s day after the run", "%s days after the run", message.Number(distance))
	}
	return message.Join(", ", date, message.Literal(typed[len(parts[0]):]))
}
