package jobs

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// executor performs a claimed run of one kind, until the run ends or the work must stop. It returns
// nil only if it has committed the run's ending itself, or has left it to its other lanes. Otherwise the error says how to release the claim.
type executor func(*execution, context.Context) error

// executors has the executor of each kind of work. What a kind can do is in package kinds.
var executors = map[models.Kind]executor{
	models.Inline:    (*execution).executeInline,
	models.PerRecord: inChunks(openRecords(perRecordWork)),
	models.PerBatch:  inChunks(openRecords(perBatchWork)),
	models.InSQL:     inChunks((*execution).openKeys),
	models.Edit:      inChunks(openRecords(editWork)),
	models.Undo:      inChunks(openUndo),
	models.PerRow:    inChunks((*execution).openRows),
	models.Import:    inChunks((*execution).openRows),
	models.External:  (*execution).executeExternal,
	models.Opaque:    (*execution).executeOpaque,

	kinds.JournaledUndo:  (*execution).executeUndo,
	kinds.UntargetedUndo: (*execution).executeUndo,
}

// executorOf returns the executor of a kind. A variant with none of its own has that of its plain kind, which asks the run's traits.
func executorOf(kind models.Kind) executor {
	if own, ok := executors[kind]; ok {
		return own
	}
	return executors[kind.Plain()]
}
