package pgtest

import (
	"errors"
	"sync"
	"testing"

	"gorm.io/gorm"
)

// Statements records the SQL that goes through a GORM handle, so that a test can count statements in place of timing them.
type Statements struct {
	mu   sync.Mutex
	sent []string
}

// Watch starts to record db's statements. Call it before anything else uses db.
func Watch(t testing.TB, db *gorm.DB) *Statements {
	t.Helper()
	s, callbacks := &Statements{}, db.Callback()
	note := func(db *gorm.DB) {
		if !db.DryRun {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.sent = append(s.sent, db.Statement.SQL.String())
		}
	}
	const name = "pgtest:watch"
	err := errors.Join(callbacks.Query().Register(name, note), callbacks.Row().Register(name, note), callbacks.Raw().Register(name, note),
		callbacks.Create().Register(name, note), callbacks.Update().Register(name, note), callbacks.Delete().Register(name, note))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// During returns the statements that were sent while work ran.
func (s *Statements) During(work func()) []string {
	s.mu.Lock()
	from := len(s.sent)
	s.mu.Unlock()
	work()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent[from:len(s.sent):len(s.sent)]
}
