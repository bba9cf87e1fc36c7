package views

import (
	"context"

	"github.com/rundesk/rundesk/static"
)

type prefixKey struct{}

// WithPrefix returns the context in which to render pages that are served under a path.
func WithPrefix(ctx context.Context, prefix string) context.Context {
	return context.WithValue(ctx, prefixKey{}, prefix)
}

func own(ctx context.Context, path string) string {
	prefix, _ := ctx.Value(prefixKey{}).(string)
	return prefix + path
}

func asset(ctx context.Context, name string) string { return own(ctx, static.URL(name)) }
