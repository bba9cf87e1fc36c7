// Package views renders Rundesk's pages. Its components make no queries.
//
// Applications have no use for it: what the components take is internal.
package views

import (
	"context"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/locale"
)

func own(ctx context.Context, path string) string { return ui.Prefix(ctx) + path }

func asset(ctx context.Context, name string) string { return own(ctx, ui.AssetURL(name)) }

// ownMarkup is what an application draws in a cell, or "".
func ownMarkup(ctx context.Context, cell ui.Cell) string {
	if cell.Own == nil {
		return ""
	}
	return cell.Own(ctx)
}

// say writes a whole phrase in the reader's language.
func say(ctx context.Context, format string, args ...any) string {
	return locale.From(ctx).Say(format, args...)
}
