package content

import (
	"context"
	"errors"
	"io"
)

// Renderer draws content for one reader. It reaches an application's components through their context.
type Renderer interface {
	Block(ctx context.Context, w io.Writer, block Block) error
	List(ctx context.Context, w io.Writer, list List) error
	// URL resolves a path within the reader's portal.
	URL(path string) string
}

type rendererKey struct{}

// WithRenderer returns the context in which to render an application's components.
func WithRenderer(ctx context.Context, renderer Renderer) context.Context {
	return context.WithValue(ctx, rendererKey{}, renderer)
}

// RendererOf returns the Renderer of the page that is being drawn.
func RendererOf(ctx context.Context) (Renderer, error) {
	renderer, ok := ctx.Value(rendererKey{}).(Renderer)
	if !ok {
		return nil, errors.New("figures, tables, charts and lists can be rendered only within a portal's page")
	}
	return renderer, nil
}
