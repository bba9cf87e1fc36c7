package interactions

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/models"
)

// Upload is the input of [PerRow] work that asks for nothing but the sheet.
type Upload struct {
	File File `form:"file,required,size=1GB" help:"A CSV, TSV or XLSX file. You can check how it is read before anything is changed."`
}

// PerRow declares work on each row of an uploaded CSV, TSV or XLSX file.
// Whatever it does through r.DB takes effect exactly once for each row.
//
// In is [Upload], or any input struct with exactly one [File], which is
// required. Row takes the same tags and Validate method as an input struct,
// and aliases:"a|b" for other names that its column may have. A row that
// cannot be read, or is not valid, fails without a call.
//
// As with [PerRecord], rows share a transaction and the function is called
// again after a rollback, so it must act only through r.DB.
//
// It takes the options [OnFailure], [PauseOnFailures], [MaxChunk], [Undoable], [Queue], [Timeout] and [StallAfter].
func PerRow[Row, In any](name string, work func(ctx context.Context, r *Run[In], row Row) error, options ...Option) RunType[NoTarget, In] {
	if work == nil {
		return RunType[NoTarget, In]{}
	}
	erased := newWork(models.PerRow, name, work, options)
	erased.Row = inputOf[Row](erased)
	erased.Each = func(ctx context.Context, env *catalog.Env, row any, _ string) error {
		return work(ctx, newRun[In](env), *row.(*Row))
	}
	return RunType[NoTarget, In]{erased}
}
