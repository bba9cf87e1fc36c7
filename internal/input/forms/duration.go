package forms

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
)

// durationCodec handles time.Duration, written as 1h30m.
type durationCodec struct{}

// spaceAroundUnit matches the only spaces that are dropped: "1h 30m" is 90 minutes, but "1 5m" is not 15.
var spaceAroundUnit = regexp.MustCompile(` ?(\pL+) ?`)

func (durationCodec) read(typed string, _ *time.Location) (string, error) {
	duration, err := time.ParseDuration(spaceAroundUnit.ReplaceAllString(notation.Normalize(typed), "$1"))
	if err != nil {
		return "", problemf("must be a length of time in h, m or s, such as 1h30m")
	}
	return formatDuration(duration), nil
}

func (durationCodec) load(canonical string, into reflect.Value) error {
	duration, err := time.ParseDuration(canonical)
	into.SetInt(int64(duration))
	return err
}

func (durationCodec) store(value reflect.Value) (string, error) {
	return formatDuration(time.Duration(value.Int())), nil
}

func (durationCodec) compare(a, b string) int {
	x, _ := time.ParseDuration(a)
	y, _ := time.ParseDuration(b)
	return cmp.Compare(x, y)
}

// formatDuration writes "2h" for what Duration.String writes as "2h0m0s".
func formatDuration(duration time.Duration) string {
	text := duration.String()
	switch {
	case strings.HasSuffix(text, "h0m0s"):
		return strings.TrimSuffix(text, "0m0s")
	case strings.HasSuffix(text, "m0s"):
		return strings.TrimSuffix(text, "0s")
	default:
		return text
	}
}
