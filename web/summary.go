package web

import (
	"github.com/rundesk/rundesk/internal/service"
)

// summedUp returns a title with what its targets come to, or "" and a note in its place. Both are "" if there is nothing to say.
func (p place) summedUp(title string, summary service.Summary) (summed, note string) {
	if summary.Text == "" {
		return "", p.lang.Text(summary.Note)
	}
	return p.lang.Say("%s, %s", title, summary.Text), ""
}
