package script

// ImportCheck is what a built-in import would do with a whole file.
type ImportCheck struct {
	ID       string        `json:"id"`
	Changes  ImportChanges `json:"changes"`
	Problems int64         `json:"problems" doc:"How many rows would fail. The database's constraints and triggers have their say only in the run."`
	Rows     []CheckedRow  `json:"rows" doc:"The rows that are not unchanged, in the file's order."`
	Next     string        `json:"next,omitempty" doc:"Pass as after to /v1/checks/{id} for the next page."`
}

// CheckedRow is what one row of a file would do.
type CheckedRow struct {
	Row     int                   `json:"row" doc:"Its number, as a spreadsheet shows it."`
	Outcome string                `json:"outcome" enum:"created updated problem"`
	ID      string                `json:"id,omitempty" doc:"Of the record that it would update."`
	Reason  string                `json:"reason,omitempty"`
	Fields  map[string]Difference `json:"fields,omitempty"`
}

// ImportCheck returns a check that the caller has made, with a page of its rows.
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
		ID: check.ID, Changes: ImportChanges{check.Created, check.Updated, check.Unchanged}, Problems: check.Problems,
		Rows: []CheckedRow{}, Next: cursorAt(next),
	}
	for _, line := range lines {
		row := CheckedRow{Row: line.Number, Outcome: string(line.Outcome), ID: line.Key, Reason: line.Reason.String(), Fields: map[string]Difference{}}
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
