package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/notation"
)

// TenantCells returns the indexes of the file's columns that say whose a row is, whether or not a
// field is read from them. column is the table's own for that, such as "tenant_id", or is empty.
func (p Plan) TenantCells(column string) (indexes []int) {
	if column == "" {
		return nil
	}
	names := []string{notation.FoldName(column), notation.FoldName(strings.TrimSuffix(column, "_id"))}
	read := slices.Collect(maps.Values(p.Choices.Columns))
	for i, header := range p.Header {
		isTenantField := p.Choices.Columns[column] == i+1
		if isTenantField || !slices.Contains(read, i+1) && slices.Contains(names, notation.FoldName(header)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
