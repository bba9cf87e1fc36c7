package database

import (
	"context"

	"gorm.io/gorm"
)

// CommitHooks are functions to call in this process once a transaction has committed.
type CommitHooks struct{ steps []func() }

type commitHooksKey struct{}

// WithCommitHooks returns a context to begin a transaction with, so that AfterCommit works in it. Whoever commits the
// transaction must call Run.
func WithCommitHooks(ctx context.Context) (context.Context, *CommitHooks) {
	hooks := &CommitHooks{}
	return context.WithValue(ctx, commitHooksKey{}, hooks), hooks
}

// AfterCommit has step called once tx has committed. It does nothing unless tx was begun with a context from
// WithCommitHooks.
func AfterCommit(tx *gorm.DB, step func()) {
	if hooks, ok := tx.Statement.Context.Value(commitHooksKey{}).(*CommitHooks); ok {
		hooks.steps = append(hooks.steps, step)
	}
}

// Run calls the hooks in order if commitErr is nil. It returns commitErr.
func (h *CommitHooks) Run(commitErr error) error {
	if commitErr == nil {
		for _, step := range h.steps {
			step()
		}
	}
	return commitErr
}
