package service

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// This file is what went into a run and what came out of it.

// MaxLogLines is how many of its latest lines a run keeps.
const MaxLogLines = runstore.MaxLogLines

var (
	errPrivateOutput = fault.New(fault.Forbidden, "A run's result and log are shown only to the person who started it, to admins, and to those it is shared with.")
	errPrivateInputs = fault.New(fault.Forbidden, "A run's inputs are shown only to the person who started it, to its approvers, to admins, and to those it is shared with.")
	errNoFile        = fault.New(fault.NotFound, "There is no such file, or it is no longer stored.")
)

// Inputs returns what was entered for the run, or nil if the caller may not read that.
func (r *Run) Inputs() ([]forms.Shown, error) {
	if !r.May.ReadInputs {
		return nil, nil
	}
	return r.caller.shownInputs(&r.stored.Request)
}

// Result is what a run's work gave back.
type Result struct {
	models.Result
	// Text is its Message, in a form that can be translated.
	Text message.Text
	// Blocks is its Content, decoded.
	Blocks []content.Block
}

// blocksOf returns the figures, tables and charts of a result. It has none if a later release wrote them in another form.
func blocksOf(result *models.Result) (blocks []content.Block) {
	if json.Unmarshal(result.Content, &blocks) != nil {
		return nil
	}
	return blocks
}

// hasFile reports whether a file is a result's own, or that of one of its tables. result may be nil.
func hasFile(result *models.Result, id string) bool {
	if result == nil {
		return false
	}
	is := func(file *models.ResultFile) bool { return file != nil && file.ID == id }
	return is(result.File) || slices.ContainsFunc(blocksOf(result), func(block content.Block) bool { return is(block.File) })
}

// ReadResult returns the run's result, or nil if it has none or the caller may not read it, and
// audits the read. A result that is only a file counts as read when the file is opened.
func (r *Run) ReadResult() (*Result, error) {
	stored := r.stored.Result
	if !r.May.ReadOutput || stored == nil {
		return nil, nil
	}
	result := &Result{Result: *stored, Text: r.resultMessage, Blocks: blocksOf(stored)}
	if r.onlyEnglish && stored.Message != "" {
		messages, err := runstore.MessagesOfRun(r.caller.db, r.stored)
		if err != nil {
			return nil, err
		}
		result.Text = messages.Result
	}
	if stored.Message == "" && stored.Redirect == "" && stored.Value == nil && stored.Content == nil {
		if stored.File == nil {
			return nil, nil
		}
		return result, nil
	}
	return result, r.auditRead()
}

func (r *Run) auditRead() error {
	return r.caller.service.dispatcher.Runs.AuditResultRead(r.caller.ctx, r.stored, r.caller.auditActor())
}

// OpenResult returns the result of a completed run, with its file if it has one, and audits the read.
// The result is nil if the work gave none.
func (r *Run) OpenResult() (*models.Result, *File, error) {
	switch {
	case !r.May.ReadOutput:
		return nil, nil, errPrivateOutput
	case r.Active():
		return nil, nil, fault.New(fault.Conflict, "The execution has not ended yet, so it has no result.")
	case r.State != models.Completed:
		return nil, nil, fault.New(fault.Conflict, "The execution ended as %s, so it has no result.", r.State)
	}
	result := r.stored.Result
	if result == nil || result.File == nil {
		return result, nil, r.auditRead()
	}
	file, err := r.OpenFile(result.File.ID)
	return result, file, err
}

// File is a stored file that is open for reading. Close it when done.
type File struct {
	io.ReadCloser
	Name, ContentType string
	Size              int64
}

// OpenFile opens a file of the run's: an upload, or its result, whose read is audited.
func (r *Run) OpenFile(id string) (*File, error) {
	if !r.May.ReadInputs {
		return nil, errPrivateInputs
	}
	c := r.caller
	stored, err := c.service.dispatcher.Storage.OfRun(c.ctx, r.ID, id)
	if err != nil {
		return nil, fileError(err)
	}
	if hasFile(r.stored.Result, stored.ID) {
		if !r.May.ReadOutput {
			return nil, errPrivateOutput
		}
		if err := r.auditRead(); err != nil {
			return nil, err
		}
		return c.openFile(stored)
	}
	inputs, err := r.Inputs()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(dispatch.FileIDs(inputs), stored.ID) {
		return nil, errNoFile
	}
	return c.openFile(stored)
}

func (c *Caller) openFile(stored blobs.File) (*File, error) {
	content, err := c.service.dispatcher.Storage.Open(c.ctx, stored)
	if err != nil {
		return nil, fileError(err)
	}
	return &File{ReadCloser: content, Name: stored.Name, ContentType: stored.ContentType, Size: stored.Size}, nil
}

// fileError turns a file that is not stored into a refusal, and leaves any other error as it is.
func fileError(err error) error {
	if errors.Is(err, blobs.ErrNotFound) {
		return errNoFile
	}
	return err
}

// Log returns the latest lines that the run's work wrote, oldest first.
func (r *Run) Log(limit int) ([]LogLine, error) {
	if !r.May.ReadOutput {
		return nil, errPrivateOutput
	}
	return runstore.LogLines(r.caller.db, r.ID, limit)
}

// HasResultFile reports whether the run gave a file that the caller may open.
func (r *Run) HasResultFile() bool {
	return r.May.ReadOutput && r.stored.Result != nil && r.stored.Result.File != nil
}
