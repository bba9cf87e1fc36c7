package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/journal"
)

// PageBytes is how much of the journal one page decodes. It always reads its first chunk, however large.
const PageBytes = 4 << 20

// UnitPage is the units of some chunks of a run that follow one another.
type UnitPage struct {
	Units []journal.Unit
	// Next is the position at which the chunks end, or 0 if they are the run's last.
	Next int64
	// Bytes is their size as stored.
	Bytes int
}

// UnitsFrom reads a journaled run's chunks from the one that has a position in it. It stops once it
// has that many targets past the first chunk, or before it would have more than maxBytes.
func UnitsFrom(db *gorm.DB, runID string, from int64, targets, maxBytes int) (page UnitPage, err error) {
	var chunks []struct {
		Upto    int64
		Journal []byte
	}
	// Those that are not wanted come without their journal, to say that there are more.
	err = db.Raw(`
		SELECT upto, CASE WHEN row_number() OVER running = 1
			OR sum(size) OVER running - size - first_value(size) OVER running < @targets AND sum(octet_length(journal)) OVER running <= @bytes
			THEN journal END AS journal
		FROM (SELECT upto, size, journal FROM rundesk.run_changes WHERE run_id = @run AND upto > @from ORDER BY upto LIMIT @targets + 2) AS next
		WINDOW running AS (ORDER BY upto) ORDER BY upto`,
		map[string]any{"run": runID, "from": from, "targets": targets, "bytes": maxBytes}).Scan(&chunks).Error
	if err != nil {
		return page, err
	}
	for _, chunk := range chunks {
		if chunk.Journal == nil {
			return page, nil
		}
		units, err := journal.Decode(chunk.Journal)
		if err != nil {
			return page, err
		}
		page.Units, page.Next, page.Bytes = append(page.Units, units...), chunk.Upto, page.Bytes+len(chunk.Journal)
	}
	page.Next = 0
	return page, nil
}
