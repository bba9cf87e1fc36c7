// Package blobs keeps uploaded and produced files: a row that describes each,
// and its bytes in a backend.
//
// A file is staged first, and expires unless a run holds it. Its row is written
// before its bytes and deleted after them, so a crash at any point leaves
// something that Sweep finds. A row without a size is not a usable file: its
// bytes are still arriving, or are being removed.
package blobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

var (
	// ErrTooLarge means that an upload went past its limit.
	ErrTooLarge = errors.New("file is too large")
	// ErrNotFound means that a file does not exist, or not for the one who asks.
	ErrNotFound = errors.New("file not found")
)

// Backend keeps bytes under an id.
type Backend interface {
	// Put stores content, reading it to its end. It is called once for an id.
	Put(ctx context.Context, id string, content io.Reader) error
	Open(ctx context.Context, id string) (io.ReadCloser, error)
	// Delete removes the content, and whatever an interrupted Put left. It
	// succeeds if there is nothing to remove.
	Delete(ctx context.Context, id string) error
}

// File describes stored content.
type File struct {
	ID, Backend, Name, ContentType string
	Size                           int64
}

// Store keeps files in named backends. It is safe for concurrent use.
type Store struct {
	// Log, if set, is told why a backend is not available.
	Log *slog.Logger

	db       *gorm.DB
	backends map[string]Backend
}

// New returns a store over the given backends. Their names are recorded with
// each file, so they must mean the same in every process.
func New(db *gorm.DB, backends map[string]Backend) *Store {
	return &Store{db: db, backends: maps.Clone(backends)}
}

// Staged returns a completely stored file of that owner and tenant, or ErrNotFound if there is none or it has expired.
func (s *Store) Staged(ctx context.Context, id, ownerID, tenantID string) (File, error) {
	return s.find(ctx, id,
		`owner_id = ? AND coalesce(tenant_id, '') = ? AND (expires_at IS NULL OR expires_at > now())`,
		ownerID, tenantID)
}

// OfRun returns a file that the run holds, or ErrNotFound.
func (s *Store) OfRun(ctx context.Context, runID, id string) (File, error) {
	if !isID(runID) {
		return File{}, ErrNotFound
	}
	return s.find(ctx, id, `EXISTS (SELECT FROM rundesk.run_files WHERE file_id = files.id AND run_id = ?)`, runID)
}

// find returns the completely stored file with an id, if its row also meets an SQL condition.
func (s *Store) find(ctx context.Context, id, condition string, args ...any) (File, error) {
	if !isID(id) {
		return File{}, ErrNotFound
	}
	var files []File
	err := s.db.WithContext(ctx).Raw(`
		SELECT id, backend, name, content_type, size FROM rundesk.files
		WHERE id = ? AND size IS NOT NULL AND `+condition, append([]any{id}, args...)...).Scan(&files).Error
	if err != nil {
		return File{}, fmt.Errorf("find file %s: %w", id, err)
	}
	if len(files) == 0 {
		return File{}, ErrNotFound
	}
	return files[0], nil
}

// Open streams a file's content. Reading fails if the backend has more or fewer
// bytes than the file's size.
func (s *Store) Open(ctx context.Context, f File) (io.ReadCloser, error) {
	backend, err := s.backend(f.Backend)
	if err != nil {
		return nil, err
	}
	content, err := backend.Open(ctx, f.ID)
	if err != nil {
		return nil, fmt.Errorf("open file %s: %w", f.ID, s.logged(err))
	}
	return &exactReader{ReadCloser: content, file: f, store: s}, nil
}

func (s *Store) backend(name string) (Backend, error) {
	backend := s.backends[name]
	if backend == nil {
		return nil, fmt.Errorf("no file storage is named %q", name)
	}
	return backend, nil
}

// isID reports whether id is a UUID in the 36-character form. uuid.Validate also takes a URN, which PostgreSQL refuses.
func isID(id string) bool { return len(id) == 36 && uuid.Validate(id) == nil }
