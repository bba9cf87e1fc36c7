package matching

import (
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// searchCondition is the condition that a record, or one that it links to, holds some text.
func searchCondition(v *catalog.View, db *gorm.DB, text string) (clause.Expr, error) {
	table := v.Resource.Table
	var conditions []clause.Expr
	var linkedNames []string
	inLinked := map[string][]clause.Expr{}
	for _, entry := range v.Resource.Search {
		name, column, linked := strings.Cut(entry, ".")
		if !linked {
			conditions = append(conditions, table.Matches(entry, text))
			continue
		}
		if other := v.Portal.Resource(name); other != nil {
			if inLinked[name] == nil {
				linkedNames = append(linkedNames, name)
			}
			inLinked[name] = append(inLinked[name], other.Table.Matches(column, text))
		}
	}
	for _, name := range linkedNames {
		// Through the other resource's own scope, so a search reveals nothing of a hidden record.
		other, refusal := v.OpenResource(name)
		if refusal != nil {
			continue
		}
		refers, err := other.Records(db).Where(records.AnyOf(inLinked[name])).ReferredToBy(table.Column(v.Resource.LinkTo(name).Name))
		if err != nil {
			return clause.Expr{}, err
		}
		conditions = append(conditions, refers)
	}
	return records.AnyOf(conditions), nil
}
