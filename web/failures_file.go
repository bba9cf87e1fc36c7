package web

import (
	"iter"
	"path"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

func (c *request) failureDownloads(run *models.Run) []ui.Link {
	address := c.runURL(run.ID)
	if run.Kind == models.PerRow {
		label := "Download the failed rows"
		if stoppedShort(run) {
			label = "Download the failed and remaining rows"
		}
		return []ui.Link{{Label: label, Icon: "download", URL: address + "/failed-rows"}}
	}
	return []ui.Link{
		{Label: "Download CSV", Icon: "download", URL: address + "/failures.csv"},
		{Label: "Download XLSX", Icon: "download", URL: address + "/failures.xlsx"},
	}
}

func downloadFailures(c *request, run *models.Run) error {
	format := c.param("format")
	if format == sheets.XLSX && run.Problems() > sheets.MaxWorksheetRows {
		return fault.New(fault.Invalid, "A worksheet holds at most %s rows. Download CSV instead.", words.Number(sheets.MaxWorksheetRows))
	}
	return c.stream("failures-"+run.ID+"."+format, sheets.ContentTypes[format], func() error {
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
	action := c.Dispatcher.Access.Action(access.SubjectOf(found))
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
	failed := failedRows(c.db, run.ID)
	if stoppedShort(run) {
		failed = mergeRows(failed, remainingRows(c.db, run, rows.Reader))
	}
	extension := path.Ext(rows.File.Name)
	name := strings.TrimSuffix(rows.File.Name, extension) + "-failed" + extension
	return c.stream(name, "application/octet-stream", func() error { return rows.WriteFailed(c.w, failed) })
}

// stoppedShort reports whether a run left targets that it neither applied nor found fault with. An import's
// download has those rows too: uploading only the corrected ones would silently leave them out.
func stoppedShort(run *models.Run) bool {
	return !run.Active() && run.Succeeded+run.Problems() < run.Total
}

type rowList = iter.Seq2[importer.Failed, error]

func failedRows(db *gorm.DB, runID string) rowList {
	return func(yield func(importer.Failed, error) bool) {
		for f, err := range runstore.AllFailures(db, runID) {
			number, _ := strconv.Atoi(f.Key) // A row's key is its number.
			if !yield(importer.Failed{Number: number, Reason: fault.WithReference(message.Literal(f.Reason), f.Reference)}, err) {
				return
			}
		}
	}
}

// remainingRows lists a run's rows from its position on.
func remainingRows(db *gorm.DB, run *models.Run, file *importer.Reader) rowList {
	return func(yield func(importer.Failed, error) bool) {
		places, position, place := runstore.Targets{}, run.Position, int64(-1)
		for row, err := range file.Rows() {
			if place++; position >= run.Total {
				return
			}
			wanted := []string{strconv.FormatInt(position, 10)}
			// A retry's selection lists the places of its rows in the file.
			if run.SelectionID != nil && err == nil {
				places.SelectionID = *run.SelectionID
				wanted, err = places.From(db, position, 1)
			}
			if err == nil && wanted[0] != strconv.FormatInt(place, 10) {
				continue
			}
			if position++; !yield(importer.Failed{Number: row.Number, Reason: message.New("Not applied, because the run stopped.")}, err) || err != nil {
				return
			}
		}
	}
}

// mergeRows joins two ascending lists. For a row that is in both, the first has the reason.
func mergeRows(first, second rowList) rowList {
	return func(yield func(importer.Failed, error) bool) {
		next, stop := iter.Pull2(first)
		defer stop()
		head, headErr, more := next()
		for row, err := range second {
			listed := false
			for ; more && (headErr != nil || head.Number <= row.Number); head, headErr, more = next() {
				if listed = head.Number == row.Number; !yield(head, headErr) {
					return
				}
			}
			if (!listed || err != nil) && !yield(row, err) {
				return
			}
		}
		for more && yield(head, headErr) {
			head, headErr, more = next()
		}
	}
}
