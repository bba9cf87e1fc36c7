// Package runfiles decides which storage backend takes a run's files, and stores the file of a result.
package runfiles

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

const maxResultFile = 10 << 30

// Storage is the file store, with the rule for which backend takes a file.
type Storage struct {
	*blobs.Store
	// Default names the backend of a file that nothing else places.
	Default string
	// Async, if set, names the backend for background runs.
	Async string
}

// Backend names where an action's file goes. field is nil for a result.
func (s *Storage) Backend(action *catalog.Action, field *forms.Field) string {
	switch {
	case field != nil && field.Storage != "":
		return field.Storage
	case !action.Work.Traits().RunsInRequest:
		return cmp.Or(s.Async, s.Default)
	}
	return s.Default
}

// InfoOf describes a stored file for a form.
func InfoOf(file blobs.File) forms.FileInfo {
	return forms.FileInfo{ID: file.ID, Name: file.Name, ContentType: file.ContentType, Size: file.Size}
}

// StageDownload streams the file of a result to storage. It expires unless the transaction that stores the result holds it.
func (s *Storage) StageDownload(ctx context.Context, grant *access.Grant, download *catalog.Download) (blobs.File, error) {
	var file blobs.File
	reader, writer := io.Pipe()
	staged := make(chan error, 1)
	go func() {
		err := fault.Catch(func() (err error) {
			file, err = s.Stage(ctx, blobs.Upload{
				Backend: s.Backend(grant.Action, nil), Name: download.Name, ContentType: download.ContentType, Trusted: true,
				OwnerID: grant.Actor.ID, TenantID: grant.Actor.TenantID, Limit: maxResultFile,
			}, reader)
			return err
		})
		reader.CloseWithError(err)
		staged <- err
	}()
	writeErr := fault.Catch(func() error { return download.Write(writer) })
	writer.CloseWithError(writeErr)
	stageErr := <-staged
	if errors.Is(stageErr, blobs.ErrTooLarge) {
		return file, fault.New(fault.TooLarge, "The result is larger than %s.", message.Size(maxResultFile))
	}
	if errors.Is(stageErr, blobs.ErrUnavailable) {
		return file, fault.New(fault.Unavailable, "The result was not stored, because the file storage is not available.")
	}
	return file, cmp.Or(writeErr, stageErr)
}
