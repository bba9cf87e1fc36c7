package database

import (
	"context"

	"gorm.io/gorm"
)

// Sequel is what is to be done in this process if a transaction commits.
type Sequel struct{ steps []func() }

type sequelKey struct{}

// WithSequel returns the context to begin a transaction with. Whoever commits it calls Run.
func WithSequel(ctx context.Context) (context.Context, *Sequel) {
	sequel := &Sequel{}
	return context.WithValue(ctx, sequelKey{}, sequel), sequel
}

// AfterCommit adds a step to tx's sequel, if it has one.
func AfterCommit(tx *gorm.DB, step func()) {
	if sequel, ok := tx.Statement.Context.Value(sequelKey{}).(*Sequel); ok {
		sequel.steps = append(sequel.steps, step)
	}
}

// Run does the steps if the commit's error is nil, and returns that error.
func (s *Sequel) Run(commitErr error) error {
	if commitErr == nil {
		for _, step := range s.steps {
			step()
		}
	}
	return commitErr
}
