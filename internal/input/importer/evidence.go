package importer

import (
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// example is a cell that shows something about its column.
type example struct {
	row      int // 0 if there is none
	text     string
	readings readings
}

func (e example) cite() message.Text { return message.New("%s in row %d", quote(e.text), e.row) }

func (e *example) keepFirst(found example) {
	if e.row == 0 {
		*e = found
	}
}

// evidence is what a whole column says about its convention.
type evidence struct {
	*column
	against [3]example    // for each convention, a cell that only others read
	differs [3][3]example // for each pair, a cell that both read, differently

	fractional [2]bool // the convention reads a decimal mark in a cell that has two readings
	currencies [2]example
	currency   string
}

func (e *evidence) observe(row int, cell sheets.Cell) {
	if cell.Kind != sheets.Text || cell.Blank() {
		return
	}
	count := len(conventionsOf(e.field))
	for _, entry := range e.entries(cell) {
		found := example{row, entry.Text, readingsOf(e.field, entry.Text)}
		if found.readings == (readings{}) {
			continue
		}
		for i, reading := range found.readings[:count] {
			if reading == "" {
				e.against[i].keepFirst(found)
			}
			for j, other := range found.readings[:i] {
				if reading != "" && other != "" && reading != other {
					e.differs[j][i].keepFirst(found)
				}
			}
		}
		if isNumeric(e.field) {
			e.observeNumber(found)
		}
	}
}

func (e *evidence) observeNumber(found example) {
	if _, agreed := found.readings.agreed(); !agreed {
		for i := range e.fractional {
			e.fractional[i] = e.fractional[i] || strings.Contains(found.readings[i], ".")
		}
	}
	switch currency := splitNumber(forms.Plain(found.text)).currency; {
	case currency == "" || currency == e.currency:
	case e.currency == "":
		e.currency, e.currencies[0] = currency, found
	default:
		e.currencies[1].keepFirst(found)
	}
}

// possible lists the conventions that read every cell that any of them reads.
func (e *evidence) possible() []int {
	var possible []int
	for i := range conventionsOf(e.field) {
		if e.against[i].row == 0 {
			possible = append(possible, i)
		}
	}
	return possible
}

// settle returns the column's convention, which is "" if no cell depends on one,
// or else a question. others is the evidence of all the file's columns.
func (e *evidence) settle(others []*evidence) (string, *Question) {
	conventions, possible := conventionsOf(e.field), e.possible()
	if len(possible) == 0 {
		return "", e.askAboutMixture()
	}
	for _, i := range possible {
		for _, j := range possible {
			if found := e.differs[i][j]; found.row != 0 {
				if borrowed, ok := e.borrow(others); ok {
					return conventions[borrowed].Value, nil
				}
				return "", e.askAbout(found, possible)
			}
		}
	}
	if len(possible) == len(conventions) {
		return "", nil
	}
	return conventions[possible[0]].Value, nil
}

// borrow settles a count such as 1,200 where two things agree: the file's other
// numbers have one convention, and in it the mark sets off thousands.
func (e *evidence) borrow(others []*evidence) (convention int, ok bool) {
	if e.field.Kind != forms.Integer {
		return 0, false
	}
	var refuted [2]bool
	for _, other := range others {
		for i := range refuted {
			refuted[i] = refuted[i] || isNumeric(other.field) && other.against[i].row != 0
		}
	}
	if refuted[0] {
		convention = 1
	}
	return convention, refuted[0] != refuted[1] && !e.fractional[convention]
}

func (e *evidence) askAbout(found example, possible []int) *Question {
	q := &Question{Name: "format." + e.field.Name}
	var meanings []message.Text
	for _, i := range possible {
		convention := conventionsOf(e.field)[i]
		q.Answers = append(q.Answers, convention)
		meanings = append(meanings, message.New("%s (%s)", e.spell(found.readings[i]), conventionNames[convention.Value]))
	}
	q.Text = message.New("%s is ambiguous: %s could be %s, and no other row settles it.", e.name, found.cite(), message.Join(" or ", meanings...))
	return q
}

// spell writes a reading so that it cannot itself be taken two ways.
func (e *evidence) spell(reading string) string {
	if isNumeric(e.field) {
		return dropZeros(reading, 0)
	}
	day, _, _ := strings.Cut(reading, " ")
	return strings.Replace(day, unknownCentury, "20", 1)
}

func (e *evidence) askAboutMixture() *Question {
	first, second := e.against[0], e.against[1]
	if first.row == second.row && e.against[2].row != 0 {
		second = e.against[2]
	}
	if first.row > second.row {
		first, second = second, first
	}
	return &Question{
		Name:    "format." + e.field.Name,
		Answers: conventionsOf(e.field),
		Text: message.New("%s mixes formats: %s, but %s. Choose one; rows that do not fit it will fail.",
			e.name, first.cite(), second.cite()),
	}
}
