package interactions

import (
	"context"
	"net/url"
	"time"

	"github.com/a-h/templ"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
)

// Widget is a card on a portal's home. Each is read apart from the others: one that is slow is filled in later, and one
// that fails or panics says so in its own card.
//
// It is filled in later if it takes over a second, or took over half a second last time. Widgets use the pool of inline
// work, leave that work a connection, and each take at most half of the rest.
type Widget struct {
	// Name is unique among the portal's widgets.
	Name string
	// Label heads the card. It defaults to the Name in words.
	Label string
	// Width is how many of the home's four columns it takes. The default is 1.
	Width int
	// Allow is required. It says who sees it.
	Allow func(Actor) bool
	// Timeout bounds Show and the rendering together. The default is 10 seconds, and the most is a minute.
	Timeout time.Duration
	// Show returns a [Figure], a [Chart], a [Table], a [List], a templ component of your own, or several in templ.Join.
	// With nil, the card is left out. Staff see the message of a [Failf]; any other error is logged.
	Show func(ctx context.Context, r *Reader) (templ.Component, error)
}

// Page is a page of your own within a portal's layout. Among the portal's Resources, it has that place in the navigation.
// It only reads: to change something, link to an action.
type Page struct {
	// Name is the page's path within the portal, which no resource may have.
	Name string
	// Label heads the page. It defaults to the Name in words.
	Label string
	// Icon names a built-in icon.
	Icon string
	// Allow is required. It says who may open it.
	Allow func(Actor) bool
	// Timeout is like [Widget]'s.
	Timeout time.Duration
	// Show returns what goes under the heading. It is like [Widget]'s.
	Show func(ctx context.Context, r *Reader) (templ.Component, error)
}

// Reader is what a [Widget] or a [Page] reads through. It is valid until its component has been rendered, and is for one
// goroutine.
type Reader struct {
	// Actor is who is looking.
	Actor Actor
	// Query is that of a Page's address, as the browser sent it. It is empty for a Widget.
	Query url.Values

	scoped func(resource string) *gorm.DB
}

// Scoped returns a query of the records of the portal's named resource that the actor may see. No OR added to it can
// widen it. It runs in a read-only transaction, which ends at the Timeout.
//
// If the actor may not open the resource, the widget is left out, or the page refused. No policy applies to other tables
// that the query names, and no column's Allow applies to what it selects.
func (r *Reader) Scoped(resource string) *gorm.DB { return r.scoped(resource) }

// URL returns the address of a path within the reader's portal, such as "orders/7" or "orders?status=open", for a link in
// a component of your own. It also takes what else [Result]'s Redirect does, and gives "" for anything else.
func URL(ctx context.Context, path string) templ.SafeURL {
	renderer, err := content.RendererOf(ctx)
	if err != nil {
		return ""
	}
	return templ.SafeURL(renderer.URL(path))
}

func (w Widget) erase() *catalog.Panel {
	return &catalog.Panel{Name: w.Name, Label: w.Label, Width: w.Width, Allow: eraseRule(w.Allow), Timeout: w.Timeout, Show: eraseShow(w.Show)}
}

func (p Page) register(portal *catalog.Portal) {
	portal.Pages = append(portal.Pages, &catalog.Panel{
		Name: p.Name, Label: p.Label, Icon: p.Icon, Allow: eraseRule(p.Allow), Timeout: p.Timeout, Show: eraseShow(p.Show),
		After: len(portal.Resources),
	})
}

// eraseShow keeps nil as nil.
func eraseShow(show func(context.Context, *Reader) (templ.Component, error)) func(context.Context, catalog.Reader) (templ.Component, error) {
	if show == nil {
		return nil
	}
	return func(ctx context.Context, r catalog.Reader) (templ.Component, error) {
		return show(ctx, &Reader{Actor: Actor(r.Actor), Query: r.Query, scoped: r.Scoped})
	}
}
