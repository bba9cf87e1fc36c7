package engine

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/labels"
)

// Labels lists the words that the application has declared.
func (e *Engine) Labels(ctx context.Context) (labels.List, error) {
	list := labels.New()
	for _, role := range e.options.Roles {
		list.Add(role.Name, role.Description)
	}
	return list, list.AddDeclared(ctx, e.Pools.Pages.WithContext(ctx), e.Dispatcher.Access.Catalog)
}
