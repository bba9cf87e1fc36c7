package web

import (
	"net/url"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file is what the searches of runs and of the audit log share.

// historySearchBox shows by an example that a record can be searched for.
func historySearchBox(c *request) searchBox {
	for _, resource := range c.portal.Resources {
		if _, refusal := c.caller.Open(resource.Name); refusal == nil && resource.Table.IntegerKeys() {
			return searchBox{"q", c.lang.Say("Action, person, id or “%s 12”", message.Label(resource.Noun))}
		}
	}
	return searchBox{"q", c.lang.Say("Action, person or id")}
}

// actionChoices lists, by their full names, the actions of the resources that the reader can open.
func actionChoices(c *request) (choices []forms.Choice) {
	seen := map[string]bool{}
	for _, resource := range c.portal.Resources {
		if _, refusal := c.caller.Open(resource.Name); refusal != nil {
			continue
		}
		for _, action := range resource.Actions {
			if name := resource.Name + "." + action.Name; !seen[name] {
				choices, seen[name] = append(choices, forms.Choice{Value: name, Label: c.lang.Label(resource.Label) + ": " + c.lang.Text(action.LabelText())}), true
			}
		}
	}
	return choices
}

// keep adds a parameter to the list's match, and so to its links.
func (l list) keep(name, value string) {
	for _, query := range []url.Values{l.match, l.sorted, l.current} {
		query.Set(name, value)
	}
}

// readDates reads the parameters from and to into a list, and adds them to its toolbar.
func readDates(c *request, l list, toolbar *ui.Toolbar, label string) (service.Dates, error) {
	given := firstValues(c.query, "from", "to")
	for name := range given {
		l.keep(name, given.Get(name))
	}
	toolbar.Filters = append(toolbar.Filters, l.rangeFilter(label, "from", "to", true))
	toolbar.ClearURL = l.clearURL()
	return c.caller.ParseDates(given.Get("from"), given.Get("to"))
}

// sayHowFar says, of a search that has stopped at its depth, up to when it has looked and how to look further.
func sayHowFar(p place, searchedTo time.Time, pager *ui.Pager, empty *ui.Empty) {
	if searchedTo.IsZero() {
		return
	}
	text := message.New("The search has gone as far as %s.", p.when(searchedTo, minuteLayout))
	if pager.Next == "" {
		text = message.New("In this order, only what came after %s is listed. Choose dates to see the rest.", p.when(searchedTo, minuteLayout))
	} else {
		empty.Next = ui.Link{Label: p.lang.Say("Look further"), URL: pager.Next}
	}
	pager.Summary += ". " + p.lang.Text(text)
	empty.Title, empty.Text = p.lang.Say("Nothing matches so far"), p.lang.Text(text)
}
