package interactions

import (
	"cmp"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// Filter narrows an index, by a menu of Choices, a picker or a Range. With none of them, a boolean
// column offers yes and no, and an enum its labels.
//
// A range's bound is 0, or from 1e-37 to 1e38 in size. For Empty, a joined column or a many-to-many parent with no
// record that the reader can reach is empty; beside other values of its filter, it adds the empty records to theirs.
//
// A selection that names a filter which the actor lacks is refused. A run's description leaves out the value of a
// restricted filter, and the text of a search that read a restricted column. A saved view is hidden from a reader who
// lacks one of its filters or its sort, cannot open a record that it picks, or may not see every column that it
// searches.
type Filter struct {
	// Name is the query parameter and, without Where, the column: a stored, computed or joined one. With
	// Pick it may also be the columns of a link, as in "order_id,line_no", or one of the Parents.
	Name string
	// Label defaults to the Name in words.
	Label   string
	Choices []Choice
	// Where adds the condition for a choice's Value, or for a picked record's key. An OR in it cannot reach past the policy.
	Where func(db *gorm.DB, value string) *gorm.DB
	// Range offers a first and a last day, or a least and a greatest number, as the column
	// is a time or a number. Both are included, and days are the reader's. The parameters
	// are the Name followed by ".from" and ".to".
	Range bool
	// Pick names the resource whose key the column holds, and offers a picker of the records that its policy allows.
	Pick string
	// Multiple lets up to 100 values be chosen, and takes the records that have any of them.
	Multiple bool
	// Empty offers "empty" and "not empty". NULL is empty, as is a text or an array with nothing in it. The
	// parameter is the Name followed by ".empty", and is true or false.
	Empty bool
	// Allow, if set, says who has the filter. Nobody has one on a column that they may not see.
	Allow func(Actor) bool
}

// Choice is one entry of a menu. Label defaults to the Value, which is put
// in words only if it is written as a name in code, such as "on_hold".
type Choice struct {
	Value string
	Label string
}

// Choices returns a Choice for each value.
func Choices(values ...string) []Choice {
	choices := make([]Choice, len(values))
	for i, value := range values {
		choices[i].Value = value
	}
	return choices
}

func (f Filter) erase() *catalog.Filter {
	return &catalog.Filter{
		Name: f.Name, Label: f.Label, Choices: eraseChoices(f.Choices), Where: f.Where, WantsRange: f.Range,
		Pick: f.Pick, Multiple: f.Multiple, Empty: f.Empty, Allow: eraseRule(f.Allow),
	}
}

// eraseChoices copies choices, and gives a label to each that has none.
func eraseChoices(choices []Choice) []forms.Choice {
	erased := make([]forms.Choice, len(choices))
	for i, choice := range choices {
		erased[i] = forms.Choice{Value: choice.Value, Label: cmp.Or(choice.Label, forms.ValueLabel(choice.Value))}
	}
	return erased
}
