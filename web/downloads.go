package web

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file is what can be downloaded of a run.

func downloadFile(c *request, run *service.Run) error {
	file, err := run.OpenFile(c.Param("file"))
	if err != nil {
		return err
	}
	// Inline work leads straight to its file, past the run's page.
	if err := run.MarkSeen(); err != nil {
		return errors.Join(err, file.Close())
	}
	return c.AttachFile(file)
}

func downloadLog(c *request, run *service.Run) error {
	lines, err := run.Log(service.MaxLogLines)
	if err != nil {
		return err
	}
	return c.Attach("log-"+run.ID+".txt", "text/plain; charset=utf-8", func(w io.Writer) error {
		for _, line := range lines {
			if _, err := fmt.Fprintln(w, line.At.In(c.actor.Zone).Format(time.RFC3339), line.Line); err != nil {
				return err
			}
		}
		return nil
	})
}

func downloadFailures(c *request, run *service.Run) error {
	failures, err := run.AllFailures()
	if err != nil {
		return err
	}
	format := c.Param("format")
	if format == sheets.XLSX && run.Problems() > sheets.MaxWorksheetRows {
		return fault.New(fault.Invalid, "A worksheet holds at most %s rows. Download CSV instead.", message.Number(sheets.MaxWorksheetRows))
	}
	return c.Attach("failures-"+run.ID+"."+format, sheets.ContentTypes[format], func(w io.Writer) error {
		header := []string{"key", "result", "reason", "reference"}
		if run.IsUndo() {
			header = append(header, "left_alone")
		}
		out, err := sheets.NewWriter(w, format, header)
		if err != nil {
			return err
		}
		for f, err := range failures {
			if err != nil {
				return err
			}
			key := sheets.Cell{Text: f.Key}
			if n, err := strconv.ParseInt(f.Key, 10, 64); err == nil && strconv.FormatInt(n, 10) == f.Key {
				key.Kind = sheets.Number
			}
			row := []sheets.Cell{key, {Text: string(f.Disposition)}, {Text: f.ReasonText.String()}, {Text: f.Reference}}
			if run.IsUndo() {
				row = append(row, sheets.Cell{Text: "yes"})
			}
			if err := out.Write(row); err != nil {
				return err
			}
		}
		return out.Close()
	})
}

func downloadFailedRows(c *request, run *service.Run) error {
	rows, err := run.OpenFailedRows()
	if err != nil {
		return err
	}
	defer rows.Close()
	return c.Attach(rows.Name, "application/octet-stream", rows.Write)
}
