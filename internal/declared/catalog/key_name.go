package catalog

import (
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// KeyName is [KeyTitle] as a message: Order 7.
func KeyName(noun, key string) message.Text {
	return message.New("%s %s", message.Label(words.Capitalize(noun)), key)
}
