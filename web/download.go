package web

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/blobs"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/runstore"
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

func downloadFile(c *request, run *models.Run) error {
	storage := c.Dispatcher.Storage
	file, err := storage.OfRun(c.ctx, run.ID, c.param("file"))
	var content io.ReadCloser
	if err == nil {
		content, err = storage.Open(c.ctx, file)
	}
	if errors.Is(err, blobs.ErrNotFound) {
		return fault.New(fault.NotFound, "The run has no such file.")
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
