package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/a-h/templ"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// This file serves what an application draws itself: the widgets of a portal's home, its own pages, and its own cells.

const (
	// homePatience is how long the home page waits for its widgets. The script fetches those that are left.
	homePatience = 2 * service.SlowPanel
	// waitParam has the home page wait for every widget, as it must where scripts are off.
	waitParam = "wait"
	// maxMarkup is the most bytes that one widget, page or cell may render.
	maxMarkup = 8 << 20
)

var errTooMuchMarkup = errors.New("a component rendered more than 8 MB")

// markupBuffer is a strings.Builder that refuses to grow past maxMarkup.
type markupBuffer struct{ built strings.Builder }

func (b *markupBuffer) Write(p []byte) (int, error) {
	if b.built.Len()+len(p) > maxMarkup {
		return 0, errTooMuchMarkup
	}
	return b.built.Write(p)
}

// markupOf renders an application's component apart from the page, so that half of one is never sent.
func markupOf(ctx context.Context, component templ.Component) (string, error) {
	var buffer markupBuffer
	err := component.Render(ctx, &buffer)
	return buffer.built.String(), err
}

// showPanel runs a widget or a page, and returns its markup.
func (c *request) showPanel(ctx context.Context, panel *catalog.Panel, query url.Values, within bool) (string, error) {
	log, root, lang := c.Log, c.root, c.lang
	return c.caller.ShowPanel(ctx, panel, query, func(ctx context.Context, caller *service.Caller, component templ.Component) (string, error) {
		// Widgets are rendered side by side, and must not share the state that a host's use of templ has put in ctx.
		ctx = templ.InitializeDocumentContext(ctx)
		return markupOf(forComponents(ctx, log, renderer{lang: lang, caller: caller, root: root, title: lang.Label(panel.Label), within: within}), component)
	})
}

// homeWidgets reads the reader's widgets side by side. Unless asked to wait, it leaves the slow ones to the script.
func homeWidgets(c *request) []ui.Widget {
	waits, ctx := c.query.Has(waitParam), c.ctx
	if !waits {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, homePatience)
		defer cancel()
	}
	panels := c.caller.Widgets()
	widgets := make([]ui.Widget, len(panels))
	var reading sync.WaitGroup
	for i, panel := range panels {
		if !waits && c.Service.WasSlow(panel) {
			widgets[i] = c.laterWidget(panel)
			continue
		}
		reading.Go(func() { widgets[i] = c.readWidget(ctx, panel) })
	}
	reading.Wait()
	return slices.DeleteFunc(widgets, isLeftOut)
}

func isLeftOut(widget ui.Widget) bool {
	return widget.Markup == "" && widget.Problem == "" && widget.LaterURL == ""
}

func (c *request) emptyWidget(panel *catalog.Panel) ui.Widget {
	return ui.Widget{ID: "widget-" + panel.Name, Label: c.lang.Label(panel.Label), Width: panel.Width, WaitURL: c.root + "?" + waitParam + "=1"}
}

func (c *request) laterWidget(panel *catalog.Panel) ui.Widget {
	widget := c.emptyWidget(panel)
	widget.LaterURL = c.root + "/-/widgets/" + panel.Name
	return widget
}

// readWidget never fails: what goes wrong is said in the card. If ctx ends first, the widget is left for later.
func (c *request) readWidget(ctx context.Context, panel *catalog.Panel) ui.Widget {
	widget := c.emptyWidget(panel)
	markup, err := c.showPanel(ctx, panel, url.Values{}, true)
	switch {
	case err == nil:
		widget.Markup = markup
	case ctx.Err() != nil:
		return c.laterWidget(panel)
	case !fault.Is(err, fault.Forbidden):
		widget.Problem = c.lang.Text(c.describePanelError(panel, err))
	}
	return widget
}

func (c *request) describePanelError(panel *catalog.Panel, err error) message.Text {
	log := c.Log.With("portal", c.portal.Name, "in", panel.Name)
	if errors.Is(err, service.ErrPanelTimeout) {
		log.Warn("a widget or a page took too long", "timeout", panel.Timeout)
	}
	return fault.Describe(log, err)
}

// showWidget answers the script with one widget's card, or with nothing if it is left out.
func showWidget(c *request) error {
	panels := c.caller.Widgets()
	at := slices.IndexFunc(panels, func(panel *catalog.Panel) bool { return panel.Name == c.Param("widget") })
	if at < 0 {
		return service.ErrNotFound
	}
	widget := c.readWidget(c.ctx, panels[at])
	if isLeftOut(widget) {
		c.W.WriteHeader(http.StatusNoContent)
		return nil
	}
	return c.render(http.StatusOK, views.WidgetCard(widget))
}

// showOwnPage serves a page of the application's.
func showOwnPage(page *catalog.Panel) handler {
	return func(c *request) error {
		markup, err := c.showPanel(c.ctx, page, c.R.URL.Query(), false)
		if fault.Is(err, fault.Forbidden) || c.ctx.Err() != nil {
			return err
		}
		status, problem := http.StatusOK, ui.Notice{Tone: "warn"}
		if err != nil {
			status, problem.Text = http.StatusInternalServerError, c.lang.Text(c.describePanelError(page, err))
		}
		if fault.Merge(err) != nil {
			status = c.Refuse(err).Status
		}
		frame, err := frameOf(c, c.lang.Label(page.Label), page.Name)
		if err != nil {
			return err
		}
		return c.render(status, views.OwnPage(frame, markup, problem))
	}
}

// pageLinks lists the reader's own pages that come after a number of the portal's resources.
func pageLinks(c *request, after int, section string) (links []ui.Link) {
	for _, page := range c.caller.Pages() {
		if page.After == after {
			links = append(links, ui.Link{Label: c.lang.Label(page.Label), URL: c.root + "/" + page.Name, Icon: page.Icon, Current: page.Name == section})
		}
	}
	return links
}

func serveBrandFile(c *request) error {
	c.Brand.Serve(c.W, c.R, c.Param("file"))
	return nil
}

type cellLogKey struct{}

// forComponents returns the context in which an application's components are rendered.
func forComponents(ctx context.Context, log *slog.Logger, r renderer) context.Context {
	// A cell that fails does so in every row, and once is enough for the log.
	var once sync.Once
	logCell := func(err error) { once.Do(func() { log.Error("a column's Cell failed", "error", err) }) }
	return context.WithValue(content.WithRenderer(ctx, r), cellLogKey{}, logCell)
}

// ownCell draws a column with its Cell function. It returns "" if that gives nothing or fails.
func ownCell(build func() templ.Component) func(context.Context) string {
	if build == nil {
		return nil
	}
	return func(ctx context.Context) (markup string) {
		err := fault.Catch(func() (err error) {
			if component := build(); component != nil {
				markup, err = markupOf(ctx, component)
			}
			return err
		})
		if err == nil {
			return markup
		}
		if logCell, ok := ctx.Value(cellLogKey{}).(func(error)); ok {
			logCell(err)
		}
		return ""
	}
}
