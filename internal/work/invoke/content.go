package invoke

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// addContent puts figures, tables and charts into a result, without the input's secrets. A table that is too long to show
// is also staged as a file.
func addContent(ctx context.Context, storage *runfiles.Storage, grant *access.Grant, input runinput.Input, blocks []content.Block, result *runstore.Result) (err error) {
	for i := range blocks {
		block := &blocks[i]
		block.Rewrite(input.Redactor())
		whole := *block
		block.Shorten()
		if block.Omitted > 0 {
			file, err := storage.StageDownload(ctx, grant, &catalog.Download{
				Name: grant.Action.Name + "-table-" + strconv.Itoa(len(result.TableFileIDs)+1) + ".csv", ContentType: sheets.ContentTypes[sheets.CSV],
				Write: func(w io.Writer) error { return writeTable(w, whole, grant.Actor.Zone) },
			})
			if err != nil {
				return err
			}
			block.File = new(models.ResultFile(runfiles.InfoOf(file)))
			result.TableFileIDs = append(result.TableFileIDs, file.ID)
		}
		block.Clip()
	}
	if result.Content, err = json.Marshal(blocks); err != nil {
		return err
	}
	if len(result.Content) > MaxJSON {
		return fault.New(fault.TooLarge, "The result's tables and charts are larger than %s. They must be given as a file.", message.Size(MaxJSON))
	}
	return nil
}

var cellKinds = map[content.Type]sheets.CellKind{
	content.Text: sheets.Text, content.Number: sheets.Number, content.Date: sheets.Date, content.Time: sheets.Time, content.Bool: sheets.Bool,
}

func writeTable(w io.Writer, table content.Block, zone *time.Location) error {
	header := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		header[i] = column.Label
	}
	writer, err := sheets.NewWriter(w, sheets.CSV, header)
	if err != nil {
		return err
	}
	written := make([]sheets.Cell, len(header))
	for _, row := range table.Rows {
		for i, cell := range row {
			written[i] = sheetCell(cell, zone)
		}
		if err := writer.Write(written); err != nil {
			return err
		}
	}
	return writer.Close()
}

func sheetCell(cell content.Cell, zone *time.Location) sheets.Cell {
	if cell.Text != nil {
		return sheets.Cell{Text: *cell.Text}
	}
	if cell.Type == content.Time {
		if at, err := time.Parse(time.RFC3339Nano, cell.Value); err == nil {
			cell.Value = at.In(zone).Format(time.RFC3339Nano)
		}
	}
	return sheets.Cell{Text: cell.Value, Kind: cellKinds[cell.Type]}
}
