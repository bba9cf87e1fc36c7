package dispatch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/internal/work/upsert"
)

// checking is a check while it is being made, in a request or by a worker.
type checking struct {
	*checks.Check
	grant *access.Grant
	file  blobs.File
	// stored is set if it has a row. Only then are a built-in import's rows compared with the records.
	stored bool
	// lastWins is as in importer.Choices.
	lastWins bool
	// done and total are its progress, as in checks.Check.
	done, total atomic.Int64
}

// makeCheck reads a file twice, and sets the check's Result. Unless a person is there to answer, an open question is an error.
func (d *Dispatcher) makeCheck(ctx context.Context, c *checking) error {
	spooled, err := importfile.Spool(ctx, d.Storage.Store, c.file)
	if err != nil {
		return err
	}
	defer spooled.Close()
	result := &checks.Result{FileHash: spooled.Hash}
	err = d.inspect(ctx, c, spooled, result)
	if bad, isFilesFault := errors.AsType[*sheets.Error](err); isFilesFault {
		if result.Report = c.reportUnreadable(spooled, bad); result.Report == nil {
			return sheets.Fault(c.file.Name+": ", err)
		}
	} else if err != nil {
		return err
	}
	c.Result = result
	return nil
}

// inspect fills in a result's Report, and its Counts if the rows are compared.
func (d *Dispatcher) inspect(ctx context.Context, c *checking, spooled *importfile.Spooled, result *checks.Result) error {
	db, action := d.DB.WithContext(ctx), c.grant.Action
	zone, err := time.LoadLocation(c.Request.Zone)
	if err != nil {
		return err
	}
	choices, err := c.choices(db)
	if err != nil {
		return err
	}
	inspection, err := importer.Survey(ctx, spooled, spooled.Size, action.Row, zone, choices, &c.done)
	if err != nil {
		return err
	}
	defer inspection.Close()
	report := inspection.Report
	if report.Plan.Rows > runstore.MaxTargets {
		return fault.New(fault.Invalid, "%s has more than %s rows. Split it into several files.", c.file.Name, message.Number(runstore.MaxTargets))
	}
	requireMatchColumns(action, report)
	if !report.Ready() && !c.Request.Attended {
		return errOpenQuestions(report)
	}
	result.Report = report
	c.done.Store(0)
	c.total.Store(report.Plan.Rows)
	rows := c.counted(inspection.Rows(ctx))
	if !c.stored || !report.Ready() || !action.Work.Traits().Upserts {
		return drain(rows)
	}
	file := &importfile.Rows{Reader: inspection.Reader(), File: c.file, Zone: zone, Sheet: importfile.Sheet{Plan: report.Plan}}
	counts, warning, err := upsert.Check(db, d.InlineDB, c.grant, file, rows, c.Check)
	if !warning.IsZero() {
		report.Plan.Warnings = append([]message.Text{warning}, report.Plan.Warnings...)
	}
	result.Counts = counts
	return err
}

// choices returns how the file is to be read. A script's is read the same way whatever people have chosen before.
func (c *checking) choices(db *gorm.DB) (importer.Choices, error) {
	options := map[string][]string{}
	for name, value := range c.Request.Sheet {
		options[name] = []string{value}
	}
	choices, err := importer.ParseChoices(options)
	if err != nil {
		return choices, err
	}
	choices.Attended, choices.LastWins = c.Request.Attended, c.lastWins
	if c.grant.Action.Work.Traits().Upserts {
		_, choices.TenantColumn = crud.Implied(db, c.grant.View)
	}
	if choices.Attended {
		choices.Remembered, err = checks.Mappings(db, mappingName(c.grant.Subject()))
	}
	return choices, err
}

// counted keeps up the check's progress as rows are read.
func (c *checking) counted(rows iter.Seq2[importer.Row, error]) iter.Seq2[importer.Row, error] {
	return func(yield func(importer.Row, error) bool) {
		for row, err := range rows {
			c.done.Add(1)
			if !yield(row, err) {
				return
			}
		}
	}
}

// drain reads rows for the sake of what that adds to their report.
func drain(rows iter.Seq2[importer.Row, error]) error {
	for row, err := range rows {
		if err := cmp.Or(err, row.Broken); err != nil {
			return err
		}
	}
	return nil
}

// reportUnreadable keeps the sender of a form on the check page if other choices might read their file, since that has
// the menus for them. Otherwise it returns nil.
func (c *checking) reportUnreadable(file *importfile.Spooled, cause *sheets.Error) *importer.Report {
	if !c.Request.Attended {
		return nil
	}
	// Any byte is a character in this encoding.
	sheet, err := sheets.Open(file, file.Size, sheets.Options{Encoding: "windows-1252", Quote: sheets.OneLineQuotes}, nil)
	if err != nil {
		return nil
	}
	defer sheet.Close()
	detected := sheets.Detected{Format: sheet.Detected().Format, Worksheets: sheet.Detected().Worksheets}
	blocker := importer.Blocker{Text: fault.Storable(message.New("%s: %s", c.file.Name, cause.Message))}
	return &importer.Report{Detected: detected, Blockers: []importer.Blocker{blocker}}
}
