package interactions

import (
	"context"
	"fmt"

	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Say is like fmt.Sprintf, with the format translated for whoever is reading the page that ctx comes from. It is for a
// [Page], a [Widget], a column's Cell, and an action's Summary. Away from a page it gives English.
//
// Work has no one reader, so it gives its format to [Failf], [Invalid] or [Flash], which translate when the message is shown.
func Say(ctx context.Context, format string, args ...any) string {
	return locale.From(ctx).Say(format, args...)
}

// Language returns the tag, such as "de", of the language that [Say] writes in.
func Language(ctx context.Context) string { return locale.From(ctx).Tag.String() }

// Plural is a phrase that agrees with n, to give as an argument to [Say], [Failf], [Invalid] or [Flash]. Each of one and many
// has a %s for n, which is written with the reader's separators. Any args follow it. A language's file has its forms under many.
func Plural[N int | int64](n N, one, many string, args ...any) fmt.Stringer {
	return message.Plural(n, one, many, append([]any{message.Number(n)}, args...)...)
}
