package script

import (
	"net/url"

	"github.com/rundesk/rundesk/internal/text/words"
)

// History lists the recorded changes to a record, by the parameters resource, id, portal, limit and after.
func (c Client) History(query Query) (History, error) {
	history, given := History{Changes: []RecordChange{}}, url.Values(query)
	limit, err := query.limit("resource", "id", "portal")
	if err != nil {
		return history, err
	}
	if len(given["resource"]) != 1 || len(given["id"]) != 1 {
		return history, badRequest("Give one resource, and one id.")
	}
	view, err := c.Caller.OpenIn(given.Get("portal"), given.Get("resource"))
	if err != nil {
		return history, err
	}
	records := c.Caller.Records(view)
	record, err := records.Get(given.Get("id"))
	if err != nil {
		return history, err
	}
	page, err := records.Changes(record, given.Get("after"), limit)
	for i, entry := range page.Entries {
		change := RecordChange{At: entry.At, StartedBy: entry.By, Label: words.Phrase(entry.Action, ""), Row: describeRow(page.Comparison, page.Changes[i])}
		if entry.Run != nil {
			change.ExecutionID = entry.Run.ID
		}
		history.Changes = append(history.Changes, change)
	}
	history.Next = page.Next
	return history, err
}
