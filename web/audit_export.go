package web

import (
	"io"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/service"
)

var auditColumns = []string{
	"id", "at", "event", "tenant", "actor_id", "actor", "origin", "resource", "action", "title", "outcome",
	"total", "succeeded", "failed", "missing", "unauthorized", "uncertain", "run_id", "approval_id", "detail",
}

// exportAudit streams every entry that the log's search and filters take.
func exportAudit(c *request) error {
	log, err := c.caller.AuditLog()
	if err != nil {
		return err
	}
	_, _, filter, err := readAuditList(c)
	if err != nil {
		return err
	}
	format, limit := c.Param("format"), 0
	if format == sheets.XLSX {
		limit = sheets.MaxWorksheetRows
	}
	entries, err := log.Export(filter, limit)
	if err != nil {
		return err
	}
	name := "audit-log-" + time.Now().In(c.actor.Zone).Format(time.DateOnly) + "." + format
	return c.Attach(name, sheets.ContentTypes[format], func(w io.Writer) error {
		out, err := sheets.NewWriter(w, format, auditColumns)
		if err != nil {
			return err
		}
		for entry, err := range entries {
			if err != nil {
				return err
			}
			if err := out.Write(auditCells(c.place, entry)); err != nil {
				return err
			}
		}
		return out.Close()
	})
}

// auditCells is an entry under auditColumns. Its time is text with an offset, which a spreadsheet's own times lack.
func auditCells(p place, e service.AuditEntry) []sheets.Cell {
	number := func(n int64) sheets.Cell { return sheets.Cell{Kind: sheets.Number, Text: strconv.FormatInt(n, 10)} }
	id := func(id *string) sheets.Cell {
		if id == nil {
			return sheets.Cell{}
		}
		return sheets.Cell{Text: *id}
	}
	return []sheets.Cell{
		number(e.ID), {Text: e.At.In(p.actor.Zone).Format(time.RFC3339)}, {Text: string(e.Event)}, {Text: e.TenantName}, {Text: e.ActorID}, {Text: e.ActorName},
		{Text: e.Origin}, {Text: e.Resource}, {Text: e.Action}, {Text: e.Title.String()}, {Text: string(e.Outcome)},
		number(e.Total), number(e.Succeeded), number(e.Failed), number(e.Missing), number(e.Unauthorized), number(e.Uncertain),
		id(e.RunID), id(e.ApprovalID), {Text: e.Detail.String()},
	}
}
