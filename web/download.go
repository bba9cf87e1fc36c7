package web

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// errCutShort says that a download failed after it had begun.
var errCutShort = errors.New("a download was cut short")

// stream sends an attachment, which a browser saves and never runs.
func (c *request) stream(name, contentType string, write func() error) error {
	header := c.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox allow-downloads")
	if err := write(); err != nil {
		return fmt.Errorf("%w: %w", errCutShort, err)
	}
	return nil
}

var errNoFile = fault.New(fault.NotFound, "There is no such file, or it is no longer stored.")

func downloadFile(c *request, run *models.Run) error {
	file, err := c.Dispatcher.Storage.OfRun(c.ctx, run.ID, c.param("file"))
	if err == nil && run.Result != nil && run.Result.File != nil && run.Result.File.ID == file.ID {
		err = c.Dispatcher.Runs.MarkRead(c.ctx, run, c.decider().By())
	}
	return c.sendFile(file, err)
}

// sendFile sends a file, unless looking it up gave an error.
func (c *request) sendFile(file blobs.File, err error) error {
	var content io.ReadCloser
	if err == nil {
		content, err = c.Dispatcher.Storage.Open(c.ctx, file)
	}
	if errors.Is(err, blobs.ErrNotFound) {
		return errNoFile
	}
	if err != nil {
		return err
	}
	defer content.Close()
	c.w.Header().Set("Content-Length", strconv.FormatInt(file.Size, 10))
	return c.stream(file.Name, file.ContentType, func() error {
		_, err := io.Copy(c.w, content)
		return err
	})
}

func downloadLog(c *request, run *models.Run) error {
	lines, err := runstore.LogLines(c.db, run.ID, runstore.MaxLogLines)
	if err != nil {
		return err
	}
	return c.stream("log-"+run.ID+".txt", "text/plain; charset=utf-8", func() error {
		for _, line := range lines {
			if _, err := fmt.Fprintln(c.w, c.when(line.At, time.RFC3339), line.Line); err != nil {
				return err
			}
		}
		return nil
	})
}
