package web

import (
	"path"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/rowplan"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/internal/sheets"
	"github.com/rundesk/rundesk/internal/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

func (c *request) failureDownloads(run *models.Run) []views.Link {
	address := c.runURL(run.ID)
	if run.Kind == models.PerRow {
		return []views.Link{{Label: "Download the failed rows", Icon: "download", URL: address + "/failed-rows"}}
	}
	return []views.Link{
		{Label: "Download CSV", Icon: "download", URL: address + "/failures.csv"},
		{Label: "Download XLSX", Icon: "download", URL: address + "/failures.xlsx"},
	}
}

func downloadFailures(c *request, run *models.Run) error {
	format := c.param("format")
	if format == sheets.XLSX && run.Problems() > sheets.MaxWorksheetRows {
		return fault.New(fault.Invalid, "A worksheet holds at most %s rows. Download CSV instead.", words.Number(sheets.MaxWorksheetRows))
	}
	return c.stream("failures-"+run.ID+"."+format, catalog.SheetTypes[format], func() error {
		out, err := sheets.NewWriter(c.w, format, []string{"key", "result", "reason", "reference"})
		if err != nil {
			return err
		}
		for f, err := range runstore.AllFailures(c.db, run.ID) {
			if err != nil {
				return err
			}
			key := sheets.Cell{Text: f.Key}
			if n, err := strconv.ParseInt(f.Key, 10, 64); err == nil && strconv.FormatInt(n, 10) == f.Key {
				key.Kind = sheets.Number
			}
			if err := out.Write([]sheets.Cell{key, {Text: string(f.Disposition)}, {Text: f.Reason}, {Text: f.Reference}}); err != nil {
				return err
			}
		}
		return out.Close()
	})
}

// downloadFailedRows gives an import's failed rows as they were uploaded, with their reasons, to be corrected and sent again.
func downloadFailedRows(c *request, found *models.Run) error {
	action := c.catalog.Action(catalog.SubjectOf(found))
	if found.Kind != models.PerRow || action == nil || action.Row == nil {
		return errNoPage
	}
	run, err := runstore.Get(c.db, found.ID)
	if err != nil {
		return err
	}
	rows, err := c.Dispatcher.Storage.OpenRows(c.ctx, run, action.Row)
	if err != nil {
		return err
	}
	defer rows.Close()
	failed := func(yield func(rowplan.Failed, error) bool) {
		for f, err := range runstore.AllFailures(c.db, run.ID) {
			number, _ := strconv.Atoi(f.Key) // A row's key is its number.
			if !yield(rowplan.Failed{Number: number, Reason: fault.WithReference(f.Reason, f.Reference)}, err) {
				return
			}
		}
	}
	extension := path.Ext(rows.File.Name)
	name := strings.TrimSuffix(rows.File.Name, extension) + "-failed" + extension
	return c.stream(name, "application/octet-stream", func() error { return rows.WriteFailed(c.w, failed) })
}
