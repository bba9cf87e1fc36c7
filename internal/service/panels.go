package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a-h/templ"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file runs the code of an application's widgets and pages.

// SlowPanel is how long a panel may take and still count as quick.
const SlowPanel = 500 * time.Millisecond

// ErrPanelTimeout says that a panel was stopped, at its own time limit or at the caller's deadline.
var ErrPanelTimeout = fault.New(fault.Unavailable, "This took too long, and was stopped.")

// panelLoad shares connections out among panels. They read through the pool of inline work, so that a slow one keeps no
// other page waiting. Together they leave a connection to that work, and one panel takes at most half of theirs.
type panelLoad struct {
	all chan struct{}
	// byPanel holds a *panelState for each *catalog.Panel.
	byPanel sync.Map
}

type panelState struct {
	slots chan struct{}
	// slow is set if the panel's latest read in this process was.
	slow atomic.Bool
}

func newPanelLoad(pool *gorm.DB) *panelLoad {
	return &panelLoad{all: make(chan struct{}, max(1, database.Size(pool)-1))}
}

func (l *panelLoad) stateOf(panel *catalog.Panel) *panelState {
	state, _ := l.byPanel.LoadOrStore(panel, &panelState{slots: make(chan struct{}, max(1, cap(l.all)/2))})
	return state.(*panelState)
}

// takeSlot waits for room in slots, until ctx ends.
func takeSlot(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Widgets lists those of the portal's home that the caller may see.
func (c *Caller) Widgets() []*catalog.Panel { return c.allowedPanels(c.portal.Widgets) }

// Pages lists the application's own pages that the caller may open.
func (c *Caller) Pages() []*catalog.Panel { return c.allowedPanels(c.portal.Pages) }

func (c *Caller) allowedPanels(panels []*catalog.Panel) []*catalog.Panel {
	return slices.DeleteFunc(slices.Clone(panels), func(p *catalog.Panel) bool { return !catalog.Allows(p.Allow, c.Actor) })
}

// WasSlow reports whether a panel took longer than SlowPanel when this process last read it.
func (s *Service) WasSlow(panel *catalog.Panel) bool { return s.panels.stateOf(panel).slow.Load() }

// RenderPanel turns a panel's component into markup. It must read through within, which is in the panel's transaction.
// It runs on another goroutine, which may outlive the request.
type RenderPanel func(ctx context.Context, within *Caller, component templ.Component) (string, error)

// ShowPanel calls a panel's code and renders what that returns, in a read-only transaction. It returns by the panel's
// time limit or the end of ctx, even if the code does not. The markup is empty if the panel has nothing to show.
func (c *Caller) ShowPanel(ctx context.Context, panel *catalog.Panel, query url.Values, render RenderPanel) (string, error) {
	if !slices.Contains(slices.Concat(c.portal.Widgets, c.portal.Pages), panel) || !catalog.Allows(panel.Allow, c.Actor) {
		return "", ErrNotAdmitted
	}
	ctx, cancel := context.WithTimeout(ctx, panel.Timeout)
	defer cancel()
	markup, err := c.awaitPanel(ctx, panel, query, render)
	if err != nil && (errors.Is(ctx.Err(), context.DeadlineExceeded) || database.SQLState(err) == database.Cancelled) {
		return "", ErrPanelTimeout
	}
	return markup, err
}

func (c *Caller) awaitPanel(ctx context.Context, panel *catalog.Panel, query url.Values, render RenderPanel) (string, error) {
	load := c.service.panels
	state := load.stateOf(panel)
	if err := takeSlot(ctx, state.slots); err != nil {
		return "", err
	}
	if err := takeSlot(ctx, load.all); err != nil {
		<-state.slots
		return "", err
	}
	defer func() { <-load.all }()
	began := time.Now()
	defer func() { state.slow.Store(time.Since(began) > SlowPanel) }()

	type outcome struct {
		markup string
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		// Code that never returns keeps its panel's slot, which bounds the goroutines that it can leave behind.
		defer func() { <-state.slots }()
		markup, err := c.readPanel(ctx, panel, query, render)
		done <- outcome{markup, err}
	}()
	select {
	case result := <-done:
		return result.markup, result.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *Caller) readPanel(ctx context.Context, panel *catalog.Panel, query url.Values, render RenderPanel) (markup string, err error) {
	tx, err := database.BeginRead(ctx, c.service.dispatcher.InlineDB, panel.Timeout)
	if err != nil {
		return "", err
	}
	defer tx.Close()
	within := *c
	within.ctx, within.db = tx.Context(), tx.WorkDB

	// Kept apart, since the code may drop a query's error and show a zero.
	var refusal error
	reader := catalog.Reader{Actor: c.Actor, Query: query, Scoped: func(resource string) *gorm.DB {
		db := database.ForApp(tx.WorkDB)
		view, err := c.OpenDeclared(resource)
		if err != nil {
			refusal = err
			db = db.Session(&gorm.Session{NewDB: true})
			_ = db.AddError(err)
			return db
		}
		// In a session, the query can be built on more than once.
		return view.Records(db).DB().Session(&gorm.Session{})
	}}
	called, err := tx.Call(func() error {
		component, err := panel.Show(within.ctx, reader)
		if err == nil && component != nil {
			markup, err = render(within.ctx, &within, component)
		}
		return err
	})
	if err := cmp.Or(refusal, err, called.Failure); err != nil {
		return "", err
	}
	return markup, nil
}

// OpenDeclared is Open for a name in the application's code. An unknown one is then the developer's mistake, and no page
// that was not found.
func (c *Caller) OpenDeclared(resource string) (*catalog.View, error) {
	if c.portal.Resource(resource) == nil {
		return nil, fmt.Errorf("portal %s has no resource %q", c.portal.Name, resource)
	}
	return c.Open(resource)
}

// BlockCells returns the cells of a table or a chart, with links to those records that the caller can open.
func (c *Caller) BlockCells(block content.Block) ([][]Cell, error) {
	read := make([][]cells.Cell, len(block.Rows))
	for i, row := range block.Rows {
		for j, cell := range row {
			read[i] = append(read[i], cells.Stored(block.Columns[j], cell))
		}
	}
	return c.withRefs(read, c.Open)
}
