package fault

import (
	"crypto/rand"
	"log/slog"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// MaxMessage is the most characters kept of a message from an application's code.
const MaxMessage = 1000

// Unexpected is what staff read in place of an error that was not written for them.
var Unexpected = message.New("An unexpected error occurred.")

// Explain returns the message for staff about err, fit to be stored. An error that has
// none is logged under the returned reference.
func Explain(log *slog.Logger, err error) (text message.Text, reference string) {
	if safe := Merge(err); safe != nil {
		return Storable(safe.Text()), ""
	}
	reference = rand.Text()[:10]
	log.Error("unexpected error", "reference", reference, "error", err)
	return Unexpected, reference
}

// Describe is like Explain, but puts the reference into the message.
func Describe(log *slog.Logger, err error) message.Text { return WithReference(Explain(log, err)) }

// WithReference appends a reference, if there is one, to a message.
func WithReference(text message.Text, reference string) message.Text {
	if reference == "" {
		return text
	}
	return message.New("%s Reference: %s", text, reference)
}

// Storable cuts a message to MaxMessage characters that PostgreSQL takes.
func Storable(text message.Text) message.Text {
	return text.Rewrite(func(english string) string { return storable.Clean(english, MaxMessage) })
}
