package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/models"
)

// factList is the labelled values on the page of a run or of a request.
type factList []ui.Fact

// add skips a fact with no text.
func (l *factList) add(label, text, url string) {
	if text != "" {
		*l = append(*l, ui.Fact{Label: label, Cells: []ui.Cell{{Text: text, URL: url}}})
	}
}

// addLineage links to the run that a request undoes or retries.
func (l *factList) addLineage(p place, r *models.Request) {
	if r.UndoOf != nil {
		l.add("Undo of", "An earlier run", p.runURL(*r.UndoOf))
	}
	if retried := r.Retried(); retried != nil {
		l.add("Retry of", "An earlier run", p.runURL(*retried))
	}
}

var origins = map[string]string{"form": "A form", "json": "JSON", "cli": "The command line", "go": "The application's code", "rule": "A rule"}

// inputFacts lists what was entered for the run or the request at an address.
func inputFacts(shown []forms.Shown, address string) []ui.Fact {
	facts := make([]ui.Fact, len(shown))
	for i, input := range shown {
		var cells []ui.Cell
		for _, file := range input.Files {
			link := fileLink(address, models.ResultFile(file))
			cells = append(cells, ui.Cell{Text: link.Label, URL: link.URL})
		}
		switch {
		case input.Secret:
			cells = []ui.Cell{{Text: "Secret, not shown"}}
		case len(cells) > 0:
		case len(input.Text) == 0:
			cells = []ui.Cell{{}}
		default:
			for _, value := range input.Values() {
				cells = append(cells, ui.Cell{Text: value.String()})
			}
		}
		facts[i] = ui.Fact{Label: input.Label, Cells: cells}
	}
	return facts
}

func fileLink(address string, file models.ResultFile) ui.Link {
	return ui.Link{
		Label: file.Name + " (" + forms.FormatSize(file.Size) + ")", Icon: "download",
		URL: address + "/files/" + file.ID,
	}
}
