package catalog

import (
	"strings"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

const maxTitle = 120

// TitleText names a record in words that may be stored and read by anyone who can open it, so it has no restricted column.
func (r *Resource) TitleText(record any) message.Text {
	return r.titleText(r.Table.Blank(record, r.RestrictedColumns()))
}

// Title is TitleText in English.
func (r *Resource) Title(record any) string { return r.TitleText(record).String() }

// TitleText names a record for the view's actor alone.
func (v *View) TitleText(record any) message.Text { return v.Resource.titleText(v.Redact(record)) }

// Title is TitleText in English.
func (v *View) Title(record any) string { return v.TitleText(record).String() }

// ParentTitle names the record that the view is under.
func (v *View) ParentTitle() message.Text {
	return TitleAsText(v.Portal.Resource(v.Parent.Resource).Noun, v.Parent.Key, v.Parent.Title)
}

// Subtitle is the line that tells a record from its namesakes, for the view's actor alone. It is empty if none is declared.
func (v *View) Subtitle(record any) string {
	return storable.Clean(textOf(v.Resource.SubtitleOf, v.Redact(record)), maxTitle)
}

// titleText names a record by the application's title, or else by its key.
func (r *Resource) titleText(record any) message.Text {
	declared := textOf(r.TitleOf, record)
	title := message.Literal(declared)
	if strings.TrimSpace(declared) == "" {
		title = KeyTitleText(r.Noun, r.Table.Key(record))
	}
	return title.Rewrite(func(text string) string { return storable.Clean(text, maxTitle) })
}

// textOf calls an application's function, if there is one. A panic gives "", since a title is not worth failing a page for.
func textOf(text func(record any) string, record any) (result string) {
	if text == nil {
		return ""
	}
	_ = fault.Catch(func() error {
		result = text(record)
		return nil
	})
	return result
}

// KeyTitleText names a record of which only the key is known: Order 17.
func KeyTitleText(noun, key string) message.Text {
	return message.New("%s %s", message.Capitalize(message.Label(noun)), key)
}

// KeyTitle is KeyTitleText in English.
func KeyTitle(noun, key string) string { return KeyTitleText(noun, key).String() }

// TitleAsText makes a message of a title that was kept in English. It can be translated if it is only the record's noun and key.
func TitleAsText(noun, key, title string) message.Text {
	if byKey := KeyTitleText(noun, key); title == byKey.String() {
		return byKey
	}
	return message.Literal(title)
}
