package interactions_test

import (
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

type bin struct {
	Aisle  string `gorm:"primaryKey"`
	Number int    `gorm:"primaryKey"`
}

type move struct {
	ID, ItemID           int64
	FromAisle, ToAisle   string
	FromNumber, ToNumber int
}

type heavyItem int64

func (heavyItem) PickScope(db *gorm.DB, _ ix.Form) *gorm.DB { return db.Where("weight > 10") }

func editNamed[T, In any](name string) ix.Action[T] {
	edit := ix.Update[T, In](ix.Admins)
	edit.Name = name
	return edit
}

func TestNewReportsFaultyRulesForInputs(t *testing.T) {
	t.Parallel()
	ruled := action[struct{ Name, Note string }]("ruled")
	ruled.AllowInputs = map[string]func(ix.Actor) bool{"name": ix.Admins, "note": nil, "colour": ix.Admins}
	wantFaults(t, faultsOf(t, portalOf(ix.Resource[item]{Name: "items", Policy: everyItem, Bulk: []ix.Action[item]{
		ruled, action[struct{ Item heavyItem }]("scoped"),
	}})),
		`items.ruled: AllowInputs names "colour", which is not one of its inputs`,
		`items.ruled: AllowInputs has no rule for "note"`,
		"items.scoped: narrows a picker, so the tag needs pick=")
}

func TestNewReportsFaultyGroupsAndPicksOfSeveralColumns(t *testing.T) {
	t.Parallel()
	type named struct{ Name string }
	moves := ix.Resource[move]{
		Name: "moves", Policy: everyItem,
		Columns: []ix.Column[move]{
			{Name: "item_id", Link: "items"}, {Name: "from_aisle,from_number", Link: "bins"}, {Name: "to_aisle,to_number", Link: "bins"},
		},
		Record: []ix.Action[move]{
			editNamed[move, struct {
				Owner named `form:",group"`
			}]("unrelated"),
			editNamed[move, struct {
				Item named `form:",group"`
			}]("read-only"),
			editNamed[move, struct {
				Bin string `form:",pick=bins"`
			}]("ambiguous"),
			editNamed[move, struct {
				Bin string `form:",pick=bins,columns=to_aisle"`
			}]("short"),
			editNamed[move, struct{ ToNumber int }]("typed"),
		},
	}
	bins := ix.Resource[bin]{Name: "bins", Policy: everyItem}
	items := ix.Resource[item]{Name: "items", Policy: everyItem, Bulk: []ix.Action[item]{action[struct {
		Bin int `form:",pick=bins"`
	}]("number")}}
	wantFaults(t, faultsOf(t, portalOf(moves, bins, items)),
		`moves.unrelated: the group "owner" is neither a Link or a parent of moves`,
		`moves.read-only: the group "item" edits items, which needs an interactions.Update of its own`,
		"moves.ambiguous: could fill several links to bins; say which, as in columns=from_aisle|from_number",
		"moves.short: for each of aisle, number",
		"moves.typed: fill to_aisle and to_number from one string with pick=bins",
		"items.number: must be a string, since the key of bins has several columns")
}
