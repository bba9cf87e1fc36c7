package forms

import (
	"errors"

	"github.com/rundesk/rundesk/internal/text/message"
)

// problem is what is wrong with typed text, worded to follow the field's label.
// Any other error is the program's fault and is not shown at the field. A
// problem never quotes the text, which may be a secret.
type problem struct{ text message.Text }

func (p *problem) Error() string { return p.text.String() }

func problemf(format string, args ...any) *problem { return &problem{message.New(format, args...)} }

// textOf words an error that is known to be a problem.
func textOf(err error) message.Text {
	found, _ := errors.AsType[*problem](err)
	return found.text
}
