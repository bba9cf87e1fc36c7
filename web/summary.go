package web

import (
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// summedUp returns a title with what its targets come to, or "" and a note in its place. Both are "" if there is nothing to say.
func summedUp(title string, summary service.Summary) (summed, note string) {
	if summary.Text == "" {
		return "", summary.Note.String()
	}
	return message.New("%s, %s", title, summary.Text).String(), ""
}
