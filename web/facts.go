package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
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
		l.add(p.lang.Say("Undo of"), p.lang.Say("An earlier run"), p.runURL(*r.UndoOf))
	}
	if retried := r.Retried(); retried != nil {
		l.add(p.lang.Say("Retry of"), p.lang.Say("An earlier run"), p.runURL(*retried))
	}
}

var origins = []namedValue{
	{"form", message.New("A form")}, {"json", message.New("JSON")}, {"mcp", message.New("MCP")}, {"cli", message.New("The command line")},
	{"go", message.New("The application's code")}, {"rule", message.New("A rule")},
	{"schedule", message.New("A schedule")},
}

// origin names the front end that a request came by.
func (p place) origin(name string) string { return p.nameOf(origins, name) }

// inputFacts lists what was entered for the run or the request at an address.
func (p place) inputFacts(shown []forms.Shown, address string) []ui.Fact {
	facts := make([]ui.Fact, len(shown))
	for i, input := range shown {
		var cells []ui.Cell
		for _, file := range input.Files {
			link := p.fileLink(address, models.ResultFile(file))
			cells = append(cells, ui.Cell{Text: link.Label, URL: link.URL})
		}
		switch {
		case input.Secret:
			cells = []ui.Cell{{Text: p.lang.Say("Secret, not shown")}}
		case len(cells) > 0:
		case len(input.Text) == 0:
			cells = []ui.Cell{{}}
		default:
			for _, value := range input.Values() {
				cells = append(cells, ui.Cell{Text: p.lang.Text(value)})
			}
		}
		facts[i] = ui.Fact{Label: p.lang.Label(input.Label), Cells: cells}
	}
	return facts
}

func (p place) fileLink(address string, file models.ResultFile) ui.Link {
	return ui.Link{
		Label: file.Name + " (" + p.lang.Text(message.Size(file.Size)) + ")", Icon: "download",
		URL: address + "/files/" + file.ID,
	}
}
