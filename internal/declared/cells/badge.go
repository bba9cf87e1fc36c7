package cells

import (
	"regexp"

	"github.com/rundesk/rundesk/internal/input/forms"
)

var isCodeName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`).MatchString

// BadgeText puts a value such as "on_hold" in words, if the developer has written the column's values as names in code.
// Any other, such as "PG-13", is data.
func BadgeText(value string, tones map[string]string) string {
	for declared := range tones {
		if !isCodeName(declared) {
			return value
		}
	}
	if len(tones) == 0 || !isCodeName(value) {
		return value
	}
	return forms.Humanize(value)
}
