package payload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

const (
	// MaxJSON is the size in bytes of the largest result value or checkpoint.
	MaxJSON       = 1 << 20
	maxResultFile = 10 << 30
	maxRedirect   = 4000
)

// Storage is the file store, with the rule for which backend takes a file.
type Storage struct {
	*blobs.Store
	Default string
	// Async, if set, is the backend for background runs.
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

// KeepResult prepares a result for a run's row. A file in it is staged: the
// transaction that stores the result must hold it.
func (s *Storage) KeepResult(ctx context.Context, grant *access.Grant, input Input, given catalog.Result) (*models.Result, error) {
	if len(given.Redirect) > maxRedirect || !storable.Valid(given.Redirect) {
		return nil, fmt.Errorf("the result's Redirect must be text of at most %d bytes", maxRedirect)
	}
	result := &models.Result{Message: storable.Clean(input.Hide(given.Message), fault.MaxMessage), Redirect: given.Redirect}
	if given.Value != nil {
		var err error
		if result.Value, err = given.Value(); err != nil {
			return nil, fmt.Errorf("encode the result: %w", err)
		}
		if len(result.Value) > MaxJSON {
			return nil, fault.New(fault.TooLarge, "The result is larger than %s. It must be given as a file.", forms.FormatSize(MaxJSON))
		}
		result.Value = input.hideInJSON(result.Value)
	}
	if given.Download != nil {
		file, err := s.stageDownload(ctx, grant, given.Download)
		if err != nil {
			return nil, err
		}
		result.File = new(models.ResultFile(InfoOf(file)))
	}
	return result, nil
}

func (s *Storage) stageDownload(ctx context.Context, grant *access.Grant, download *catalog.Download) (blobs.File, error) {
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
		return file, fault.New(fault.TooLarge, "The result is larger than %s.", forms.FormatSize(maxResultFile))
	}
	return file, cmp.Or(writeErr, stageErr)
}

// FileIDs lists the files that a result needs held.
func FileIDs(result *models.Result) []string {
	if result == nil || result.File == nil {
		return nil
	}
	return []string{result.File.ID}
}
