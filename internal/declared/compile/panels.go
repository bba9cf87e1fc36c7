package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

const (
	defaultPanelTimeout = 10 * time.Second
	maxPanelTimeout     = time.Minute
	// homeColumns is how many columns the grid of widgets has.
	homeColumns = 4
)

// compilePanels checks a portal's widgets and pages, and fills in their defaults.
func (b *builder) compilePanels(p *catalog.Portal) {
	for i, widget := range p.Widgets {
		place := "widget " + widget.Name
		b.compilePanel(place, widget, p.Widgets[:i])
		widget.Width = cmp.Or(widget.Width, 1)
		if widget.Width < 1 || widget.Width > homeColumns {
			b.addFault(place, "the Width %d must be from 1 to %d", widget.Width, homeColumns)
		}
	}
	for i, page := range p.Pages {
		place := "page " + page.Name
		b.compilePanel(place, page, p.Pages[:i])
		b.checkIcon(place, page.Icon)
		page.Icon = cmp.Or(page.Icon, "file")
		if slices.Contains(reservedNames, page.Name) {
			b.addFault(place, "the Name is one of Rundesk's own pages")
		}
		if p.Resource(page.Name) != nil {
			b.addFault(place, "the Name is that of a resource in portal %s", p.Name)
		}
	}
}

func (b *builder) compilePanel(place string, panel *catalog.Panel, earlier []*catalog.Panel) {
	b.checkName(place, panel.Name)
	if slices.ContainsFunc(earlier, func(other *catalog.Panel) bool { return other.Name == panel.Name }) {
		b.addFault(place, "is a duplicate name")
	}
	if panel.Allow == nil {
		b.addFault(place, "has no Allow, so nobody could see it")
	}
	if panel.Show == nil {
		b.addFault(place, "has no Show")
	}
	if panel.Timeout < 0 || panel.Timeout > maxPanelTimeout {
		b.addFault(place, "the Timeout %s must be from 0 to %s", panel.Timeout, maxPanelTimeout)
	}
	panel.Label, panel.Timeout = cmp.Or(panel.Label, forms.Humanize(panel.Name)), cmp.Or(panel.Timeout, defaultPanelTimeout)
}
