package invoke

import (
	"context"
	"fmt"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

const (
	// MaxJSON is the size in bytes of the largest result value or checkpoint.
	MaxJSON     = 1 << 20
	maxRedirect = 4000
)

// PrepareResult checks and redacts what work returned, for its run's row. A file in it
// is staged: the transaction that stores the result must hold it.
func PrepareResult(ctx context.Context, storage *runfiles.Storage, grant *access.Grant, input runinput.Input, given catalog.Result) (*runstore.Result, error) {
	if len(given.Redirect) > maxRedirect || !storable.Valid(given.Redirect) {
		return nil, fmt.Errorf("the result's Redirect must be text of at most %d bytes", maxRedirect)
	}
	text := fault.Storable(given.Text().Rewrite(input.Redact))
	result := &runstore.Result{Result: models.Result{Message: text.String(), Redirect: given.Redirect}, MessageText: text}
	if given.Value != nil {
		value, err := given.Value()
		if err != nil {
			return nil, fmt.Errorf("encode the result: %w", err)
		}
		if len(value) > MaxJSON {
			return nil, fault.New(fault.TooLarge, "The result is larger than %s. It must be given as a file.", message.Size(MaxJSON))
		}
		result.Value = input.RedactJSON(value)
	}
	if given.Content != nil {
		blocks, err := given.Content()
		if err != nil {
			return nil, fmt.Errorf("show the result: %w", err)
		}
		if err := addContent(ctx, storage, grant, input, blocks, result); err != nil {
			return nil, err
		}
	}
	if given.Download != nil {
		file, err := storage.StageDownload(ctx, grant, given.Download)
		if err != nil {
			return nil, err
		}
		result.File = new(models.ResultFile(runfiles.InfoOf(file)))
	}
	return result, nil
}
