package importer

import (
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// example is a cell that is kept to be quoted in a question or a blocker.
type example struct {
	row      int // 0 if there is no such cell
	text     string
	readings readings
}

// describe quotes the cell for staff: "1.250" in row 7.
func (e example) describe() message.Text { return message.New("%s in row %d", quote(e.text), e.row) }

// conventionPair is two conventions of a field, in the order of conventionsOf.
type conventionPair [2]notation.Convention

// detector works out the convention of a column of numbers or dates, from all its cells.
// Each example that it keeps is the first of its kind.
type detector struct {
	*column
	// noted is the convention that a file of failed rows states, or "".
	noted notation.Convention
	// ruledOut has, for each convention, a cell that it cannot read and another convention can.
	ruledOut map[notation.Convention]example
	// disputed has, for each pair of conventions, a cell that both read, differently.
	disputed map[conventionPair]example
	// givesFraction holds the conventions under which an ambiguous number, such as 1,200, has decimal places.
	givesFraction map[notation.Convention]bool

	currency      string  // the first that the column names
	firstCurrency example // the cell that names it
	otherCurrency example // a cell that names another
}

func newDetector(c *column, noted notation.Convention) *detector {
	return &detector{
		column:        c,
		noted:         noted,
		ruledOut:      map[notation.Convention]example{},
		disputed:      map[conventionPair]example{},
		givesFraction: map[notation.Convention]bool{},
	}
}

// observe notes what one cell says of the column's convention. A cell to which a workbook
// gives a type says nothing, and nor does one that no convention reads.
func (d *detector) observe(row int, cell sheets.Cell) {
	if cell.Kind != sheets.Text || cell.Blank() || d.saysNothingNew(cell.Text) {
		return
	}
	for _, entry := range d.entries(cell) {
		found := example{row: row, text: entry.Text}
		if isNumeric(d.field) {
			number := notation.ParseNumber(entry.Text)
			found.readings = numberReadings(number)
			d.observeNumber(found, number.Currency)
		} else {
			found.readings = dateReadings(notation.ParseDate(entry.Text))
		}
		d.observeReadings(found)
	}
}

// saysNothingNew reports whether text is a plain value that all conventions read alike, or that only rules out one that is already.
func (d *detector) saysNothingNew(text string) bool {
	if !isNumeric(d.field) {
		return notation.IsPlainDate(text)
	}
	places, plain := notation.IsPlainNumber(text)
	return plain && (places == 0 || places != 3 && d.isRuledOut(notation.DecimalComma))
}

// observeReadings notes the conventions that a cell rules out, and those that disagree on it.
func (d *detector) observeReadings(found example) {
	if len(found.readings) == 0 {
		return
	}
	for _, convention := range conventionsOf(d.field) {
		if _, ok := found.readings.Under(convention); !ok {
			keepFirst(d.ruledOut, convention, found)
		}
	}
	for i, later := range found.readings {
		for _, earlier := range found.readings[:i] {
			if earlier.Value != later.Value {
				keepFirst(d.disputed, conventionPair{earlier.Convention, later.Convention}, found)
			}
		}
	}
}

// keepFirst stores an example under a key that has none yet.
func keepFirst[K comparable](examples map[K]example, key K, found example) {
	if _, ok := examples[key]; !ok {
		examples[key] = found
	}
}

// observeNumber notes a number's currency, and which conventions give an ambiguous one decimal places.
func (d *detector) observeNumber(found example, currency string) {
	if found.readings.Ambiguous() {
		for _, reading := range found.readings {
			if strings.Contains(reading.Value.number, ".") {
				d.givesFraction[reading.Convention] = true
			}
		}
	}
	switch {
	case len(found.readings) == 0 || currency == "" || currency == d.currency:
	case d.currency == "":
		d.currency, d.firstCurrency = currency, found
	case d.otherCurrency.row == 0:
		d.otherCurrency = found
	}
}

// candidates lists the conventions that no cell has ruled out.
func (d *detector) candidates() []notation.Convention {
	return slices.DeleteFunc(slices.Clone(conventionsOf(d.field)), d.isRuledOut)
}

func (d *detector) isRuledOut(convention notation.Convention) bool {
	_, ok := d.ruledOut[convention]
	return ok
}

// decide returns the column's convention, which is "" if no cell depends on one, or else a
// question for a person. all has the detectors of all the file's columns.
func (d *detector) decide(all []*detector) (notation.Convention, *Question) {
	candidates := d.candidates()
	if len(candidates) == 0 {
		return "", d.askAboutMixture()
	}
	if slices.Contains(candidates, d.noted) {
		return d.noted, nil
	}
	// Cells that failed for not fitting the noted convention must not decide for those that did fit.
	withNoted := slices.DeleteFunc(slices.Clone(conventionsOf(d.field)), func(c notation.Convention) bool { return c != d.noted && d.isRuledOut(c) })
	if ambiguous, ok := d.disputedAmong(withNoted); ok && d.noted != "" {
		return "", d.askAboutAmbiguity(ambiguous, withNoted)
	}
	if ambiguous, ok := d.disputedAmong(candidates); ok {
		if convention, ok := d.inferFromOtherColumns(all); ok {
			return convention, nil
		}
		return "", d.askAboutAmbiguity(ambiguous, candidates)
	}
	if len(d.ruledOut) == 0 {
		return "", nil
	}
	return candidates[0], nil
}

// disputedAmong returns a cell to which two of conventions give different values, if there is one.
func (d *detector) disputedAmong(conventions []notation.Convention) (example, bool) {
	for i, earlier := range conventions {
		for _, later := range conventions[i+1:] {
			if found, ok := d.disputed[conventionPair{earlier, later}]; ok {
				return found, true
			}
		}
	}
	return example{}, false
}

// inferFromOtherColumns settles a whole number such as 1,200 where two things agree: the
// file's other numbers leave one convention, and in it the mark sets off thousands.
func (d *detector) inferFromOtherColumns(all []*detector) (notation.Convention, bool) {
	if d.field.Kind != forms.Integer {
		return "", false
	}
	remaining := d.candidates()
	for _, other := range all {
		remaining = slices.DeleteFunc(remaining, other.isRuledOut)
	}
	if len(remaining) != 1 || d.givesFraction[remaining[0]] {
		return "", false
	}
	return remaining[0], true
}

// askAboutAmbiguity asks which of the candidates is meant, and shows what each makes of a cell.
func (d *detector) askAboutAmbiguity(cell example, candidates []notation.Convention) *Question {
	var meanings []message.Text
	for _, convention := range candidates {
		value, _ := cell.readings.Under(convention)
		// Without its zeros, 1.250 cannot itself be taken two ways.
		spelled := message.Decimal(trimZeros(value.number, 0))
		if !isNumeric(d.field) {
			spelled = message.Literal(value.day.String())
		}
		meanings = append(meanings, message.New("%s (%s)", spelled, conventionWords[convention].name))
	}
	return &Question{
		Name:    "format." + d.field.Name,
		Answers: conventionMenu(candidates),
		Text: message.New("%s is ambiguous: %s could be %s, and no other row settles it.",
			d.name, cell.describe(), message.Or(meanings...)),
	}
}

// askAboutMixture asks for the convention of a column in which every one is ruled out,
// and quotes two cells that conflict.
func (d *detector) askAboutMixture() *Question {
	conventions := conventionsOf(d.field)
	first, second := d.ruledOut[conventions[0]], d.ruledOut[conventions[1]]
	if first.row == second.row && len(conventions) > 2 {
		second = d.ruledOut[conventions[2]]
	}
	if first.row > second.row {
		first, second = second, first
	}
	return &Question{
		Name:    "format." + d.field.Name,
		Answers: conventionMenu(conventions),
		Text: message.New("%s mixes formats: %s, but %s. Choose one; rows that do not fit it will fail.",
			d.name, first.describe(), second.describe()),
	}
}
