package blobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"
)

const (
	// StagedLifetime is how long a file that no run holds is kept.
	StagedLifetime = 24 * time.Hour

	cleanupTimeout = 30 * time.Second
)

// Upload describes content to stage.
type Upload struct {
	Backend           string
	Name, ContentType string // as claimed by the sender
	OwnerID, TenantID string // TenantID is "" for none
	Limit             int64  // most bytes; 0 for no limit
	Trusted           bool   // the application wrote it, so a well-formed ContentType is kept
}

// Stage stores content as a file that expires after StagedLifetime unless a run holds it. It returns ErrTooLarge after
// reading one byte past the limit. On any failure but ErrUnavailable it removes what it had stored.
func (s *Store) Stage(ctx context.Context, u Upload, content io.Reader) (File, error) {
	backend, err := s.backend(u.Backend)
	if err != nil {
		return File{}, err
	}
	upload := &uploadReader{ctx: ctx, source: content, limit: u.Limit}
	head, _, err := fill(upload, make([]byte, sniffLength))
	if err != nil {
		return File{}, fmt.Errorf("stage file: %w", err)
	}
	file := File{ID: uuid.NewString(), Backend: u.Backend, Name: cleanName(u.Name)}
	file.ContentType = contentType(head, file.Name, u.ContentType, u.Trusted)

	expiry, err := s.insertRow(ctx, file, u)
	if err != nil {
		return File{}, fmt.Errorf("stage file: %w", err)
	}
	if err := put(ctx, backend, file.ID, head, upload); err != nil {
		return File{}, s.abandon(ctx, file, err)
	}
	file.Size = upload.count
	if err := s.complete(ctx, file, expiry); err != nil {
		return File{}, s.abandon(ctx, file, err)
	}
	return file, nil
}

// abandon removes a file whose staging has failed, and returns the error for Stage.
func (s *Store) abandon(ctx context.Context, f File, cause error) error {
	if errors.Is(cause, ErrUnavailable) {
		// Asking it again would only keep the sender waiting. The row expires, and a sweep finds it.
		return fmt.Errorf("stage file: %w", s.logged(cause))
	}
	// The usual cause is a sender who left, and whose context ended with them.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, err := s.remove(ctx, f)
	return fmt.Errorf("stage file: %w", errors.Join(cause, err))
}

// insertRow records a file before its bytes are stored, with no size yet, and returns when it expires.
func (s *Store) insertRow(ctx context.Context, f File, u Upload) (expiry time.Time, err error) {
	err = s.db.WithContext(ctx).Raw(`
		INSERT INTO rundesk.files (id, backend, name, content_type, owner_id, tenant_id, expires_at)
		VALUES (?, ?, ?, ?, ?, nullif(?, ''), now() + make_interval(secs => ?))
		RETURNING expires_at`,
		f.ID, f.Backend, f.Name, f.ContentType, u.OwnerID, u.TenantID, StagedLifetime.Seconds()).Scan(&expiry).Error
	return expiry, err
}

// put gives a backend the upload's first bytes, which have been read already, and then the rest. It fails unless the
// backend has read all of it.
func put(ctx context.Context, backend Backend, id string, head []byte, rest *uploadReader) error {
	start := bytes.NewReader(head)
	err := backend.Put(ctx, id, io.MultiReader(start, rest))
	switch {
	case rest.end != nil && rest.end != io.EOF: //nolint:errorlint // a wrapped EOF is a failure, not an end
		return rest.end
	case err == nil && (start.Len() > 0 || rest.end == nil):
		return errors.New("the storage stopped reading before the end of the content")
	}
	return err
}

// complete makes the file usable by recording its size. It fails if a sweep has claimed the row, which moves its expiry.
func (s *Store) complete(ctx context.Context, f File, expiry time.Time) error {
	result := s.db.WithContext(ctx).Exec(
		`UPDATE rundesk.files SET size = ? WHERE id = ? AND expires_at = ?`, f.Size, f.ID, expiry)
	if result.Error == nil && result.RowsAffected == 0 {
		return errors.New("it expired before its content was whole")
	}
	return result.Error
}
