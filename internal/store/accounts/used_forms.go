package accounts

import (
	"context"
	"errors"
)

// ErrFormUsed says that a form has been sent before.
var ErrFormUsed = errors.New("the form has been sent before")

// UseForm notes a form's id for a week, or returns ErrFormUsed. It waits for a transaction that is using the same id.
// A form with no id can be sent any number of times.
func (s Store) UseForm(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	result := s.DB.WithContext(ctx).Exec("INSERT INTO rundesk.used_forms (id_hash) SELECT ? ON CONFLICT DO NOTHING", hashed(id))
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrFormUsed
	}
	return result.Error
}

// SweepUsedForms forgets the ids of forms that no session can still have.
func (s Store) SweepUsedForms(ctx context.Context) error {
	return s.DB.WithContext(ctx).Exec("DELETE FROM rundesk.used_forms WHERE used_at < now() - interval '7 days'").Error
}
