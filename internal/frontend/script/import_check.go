package script

import "github.com/rundesk/rundesk/internal/text/message"

// ImportCheck is what an import would do with a whole file.
type ImportCheck struct {
	ID          string            `json:"id" doc:"Give it as the check of a call, to hold that to what it shows."`
	State       string            `json:"state" enum:"waiting checking checked failed"`
	PollAfterMs int               `json:"poll_after_ms,omitempty"`
	RowsChecked int64             `json:"rows_checked"`
	Total       int64             `json:"total,omitempty" doc:"How many rows the file has, once they have been counted."`
	Message     string            `json:"message,omitempty" doc:"Why it has failed."`
	Fields      map[string]string `json:"fields,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	Changes     *ImportChanges    `json:"changes,omitempty" doc:"Of a built-in import."`
	Problems    int64             `json:"problems" doc:"How many rows would fail. The database's constraints and triggers have their say only in the run."`
	Stale       int64             `json:"changed_since_export,omitempty" doc:"How many rows would overwrite a change made since the file was exported."`
	Rows        []CheckedRow      `json:"rows" doc:"The rows that are not unchanged, in the file's order."`
	Next        string            `json:"next,omitempty" doc:"Pass as after to /v1/checks/{id} for the next page."`
}

// CheckedRow is what one row of a file would do.
type CheckedRow struct {
	Row     int                   `json:"row" doc:"Its number, as a spreadsheet shows it."`
	Outcome string                `json:"outcome" enum:"created updated problem"`
	ID      string                `json:"id,omitempty" doc:"Of the record that it would update."`
	Stale   bool                  `json:"changed_since_export,omitempty"`
	Reason  string                `json:"reason,omitempty"`
	Fields  map[string]Difference `json:"fields,omitempty"`
}

// ImportCheck returns a check that the caller has made or is asked to approve, with a page of its rows.
func (c Client) ImportCheck(id string, query Query) (ImportCheck, error) {
	check, err := c.Caller.ImportCheck(id)
	if err != nil {
		return ImportCheck{}, err
	}
	after, limit, err := query.byPosition()
	if err != nil {
		return ImportCheck{}, err
	}
	lines, next, err := check.Lines(after, limit)
	described := ImportCheck{
		ID: check.ID, State: "checked", Total: check.RowsTotal, Problems: check.Problems, Stale: check.Stale,
		Warnings: sentences(check.Warnings), Rows: []CheckedRow{}, Next: cursorAt(next),
	}
	if check.RowsTotal > 0 {
		described.RowsChecked = check.RowsDone
	}
	switch {
	case check.Error != nil:
		described.State, described.Message, described.Fields = "failed", check.Error.Text().String(), message.Strings(check.Error.Fields)
	case check.Compared:
		described.Changes = &ImportChanges{check.Created, check.Updated, check.Unchanged}
	case check.Ended:
	case check.Begun:
		described.State, described.PollAfterMs = "checking", pollAfterMs
	default:
		described.State, described.PollAfterMs = "waiting", pollAfterMs
	}
	for _, line := range lines {
		row := CheckedRow{Row: line.Number, Outcome: string(line.Outcome), ID: line.Key, Stale: line.Stale, Reason: line.Reason.String(), Fields: map[string]Difference{}}
		for _, field := range line.Fields {
			difference := Difference{Hidden: field.Hidden}
			if !field.Hidden {
				difference.Before, difference.After = field.Before, &field.After
			}
			row.Fields[field.Name] = difference
		}
		described.Rows = append(described.Rows, row)
	}
	return described, err
}
