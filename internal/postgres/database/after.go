package database

import (
	"context"

	"gorm.io/gorm"
)

// CommitHooks is what is to be done in this process if a transaction commits.
type CommitHooks struct{ steps []func() }

type commitHooksKey struct{}

// WithCommitHooks returns the context to begin a transaction with. Whoever commits it calls Run.
func WithCommitHooks(ctx context.Context) (context.Context, *CommitHooks) {
	hooks := &CommitHooks{}
	return context.WithValue(ctx, commitHooksKey{}, hooks), hooks
}

// AfterCommit adds a step to tx's hooks, if it has one.
func AfterCommit(tx *gorm.DB, step func()) {
	if hooks, ok := tx.Statement.Context.Value(commitHooksKey{}).(*CommitHooks); ok {
		hooks.steps = append(hooks.steps, step)
	}
}

// Run does the steps if the commit's error is nil, and returns that error.
func (s *CommitHooks) Run(commitErr error) error {
	if commitErr == nil {
		for _, step := range s.steps {
			step()
		}
	}
	return commitErr
}
