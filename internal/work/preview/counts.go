package preview

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Count is how many rows of one table are written.
type Count struct {
	journal.Count
	// Resource is nil if the portal has none on the table.
	Resource *catalog.Resource
}

// Counts is what work writes, table by table.
type Counts []Count

// Present says what the work does: changes 20 orders and 31 products, adds 20 refunds.
func (c Counts) Present() message.Text {
	if len(c) == 0 {
		return message.New("changes nothing")
	}
	return message.Join(", ", c.clause("changes %s", changed), c.clause("adds %s", added), c.clause("deletes %s", deleted))
}

// Past is Present for what has been done.
func (c Counts) Past() message.Text {
	if len(c) == 0 {
		return message.New("changed nothing")
	}
	return message.Join(", ", c.clause("changed %s", changed), c.clause("added %s", added), c.clause("deleted %s", deleted))
}

func changed(count Count) int64 { return count.Changed }
func added(count Count) int64   { return count.Added }
func deleted(count Count) int64 { return count.Deleted }

// rowsOf counts the rows of a table that no resource names.
func rowsOf(n int64, table string) message.Text {
	return message.Plural(n, "%s row of “%s”", "%s rows of “%s”", message.Number(n), table)
}

// clause lists one number of each table. It is empty if they are all 0.
func (c Counts) clause(format string, numberOf func(Count) int64) message.Text {
	var parts []message.Text
	for _, count := range c {
		switch number := numberOf(count); {
		case number == 0:
		case count.Resource != nil:
			parts = append(parts, message.Count(number, count.Resource.Noun, count.Resource.Nouns))
		default:
			parts = append(parts, rowsOf(number, count.Label))
		}
	}
	if len(parts) == 0 {
		return message.Text{}
	}
	return message.New(format, message.List(parts...))
}
