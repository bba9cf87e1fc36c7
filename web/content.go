package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/content"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// renderer draws an application's figures, tables, charts and lists for one reader. It holds nothing of the request,
// which a widget may outlive.
type renderer struct {
	caller *service.Caller
	lang   *locale.Language
	root   string
	// title is that of the card or the page around the content, and within is set for a card.
	title  string
	within bool
}

// URL implements content.Renderer.
func (r renderer) URL(path string) string { return resolveRedirect(r.root, path) }

// Block implements content.Renderer.
func (r renderer) Block(ctx context.Context, w io.Writer, block content.Block) error {
	block.Shorten()
	block.Clip()
	shown, err := r.describe(block)
	if err != nil {
		return err
	}
	return views.Content(shown).Render(ctx, w)
}

func (r renderer) heading(label, note string) ui.Content {
	label = r.lang.Label(label)
	return ui.Content{Label: label, Name: cmp.Or(label, r.title), Note: r.lang.Label(note), Within: r.within, None: r.lang.Say("There is nothing to show.")}
}

// describe formats a block.
func (r renderer) describe(block content.Block) (ui.Content, error) {
	shown := r.heading(block.Label, block.Note)
	shown.More = ui.Link{Label: r.lang.Say("See more"), URL: r.URL(block.URL)}
	if block.Kind == content.Figure {
		shown.Figure = r.figure(block)
		return shown, nil
	}
	if len(block.Rows) == 0 {
		return shown, nil
	}
	read, err := r.caller.BlockCells(block)
	if err != nil {
		return shown, err
	}
	table := ui.Table{Rows: formatCells(r.lang, read, r.caller.Actor.Zone, minuteLayout)}
	for _, column := range block.Columns {
		table.Headers = append(table.Headers, ui.Header{Label: r.lang.Label(column.Label), Number: column.Quantity})
	}
	if slices.Contains([]content.Kind{content.Bars, content.HorizontalBars, content.Lines}, block.Kind) {
		shown.Chart = r.drawing(block, table)
		return shown, nil
	}
	shown.Table = &table
	if block.Omitted > 0 {
		cut := message.New("These are the first %s of %s rows.", message.Number(len(block.Rows)), message.Number(len(block.Rows)+block.Omitted))
		shown.Note = strings.TrimSpace(shown.Note + " " + r.lang.Text(cut))
	}
	return shown, nil
}

func (r renderer) figure(block content.Block) *ui.Figure {
	format := func(number string) string {
		if block.Currency != "" {
			return r.lang.Money(number, block.Currency)
		}
		return r.lang.Grouped(number)
	}
	figure := &ui.Figure{Value: format(block.Value), Unit: r.lang.Label(block.Unit)}
	value, badValue := decimal.NewFromString(block.Value)
	previous, noPrevious := decimal.NewFromString(block.Previous)
	if badValue != nil || noPrevious != nil {
		return figure
	}
	change := value.Sub(previous)
	if change.IsZero() {
		figure.Change, figure.ChangeMeans = ui.Cell{Text: r.lang.Say("No change"), Tone: "neutral"}, r.lang.Say("No change.")
		return figure
	}
	// No percentage leads from zero.
	size := format(change.Abs().String())
	if !previous.IsZero() {
		size = r.percent(change.Abs().Shift(2).DivRound(previous.Abs(), 1))
	}
	figure.Change = ui.Cell{Text: size, Tone: "good"}
	if change.IsPositive() == block.LowerIsBetter {
		figure.Change.Tone = "bad"
	}
	figure.ChangeIcon, figure.ChangeMeans = "arrow-up", r.lang.Say("Up %s from %s.", size, format(block.Previous))
	if change.IsNegative() {
		figure.ChangeIcon, figure.ChangeMeans = "arrow-down", r.lang.Say("Down %s from %s.", size, format(block.Previous))
	}
	return figure
}

func (r renderer) percent(percent decimal.Decimal) string {
	if percent.IsZero() {
		return "<" + r.percent(decimal.New(1, -1))
	}
	return r.lang.Say("%[1]s%%", r.lang.Grouped(percent.String()))
}

// List implements content.Renderer.
func (r renderer) List(ctx context.Context, w io.Writer, list content.List) error {
	view, err := r.caller.OpenDeclared(list.Resource)
	if err != nil {
		return err
	}
	columns, request, err := planList(view, list)
	if err != nil {
		return fmt.Errorf("a List of %s: %w", list.Resource, err)
	}
	if reliesOnHidden(view, list, request.Sort) {
		return fault.New(fault.Forbidden, "This list is not available to you.")
	}
	records := r.caller.Records(view)
	page, err := records.List(matching.Match{Filters: list.Filters}, request)
	if err != nil {
		return err
	}
	cells, err := records.Cells(columns, page.Items)
	if err != nil {
		return err
	}
	shown := r.heading(storable.Clean(list.Label, content.MaxText), storable.Clean(list.Note, content.MaxText))
	shown.None = r.lang.Say("There are no %s to show.", message.Label(view.Resource.Nouns))
	if len(page.Items) > 0 {
		headers, rows := formatRows(r.lang, view, columns, page.Items, cells)
		shown.Table = &ui.Table{Headers: headers}
		for _, row := range rows {
			shown.Table.Rows = append(shown.Table.Rows, row.Cells)
		}
		query := url.Values{"sort": {list.Order}}
		maps.Copy(query, list.Filters)
		shown.More = ui.Link{Label: r.lang.Say("See all"), URL: withQuery(listURL(view), query)}
		shown.Note = cmp.Or(shown.Note, countText(r.lang, page.Count, page.Exact, view.Resource.Noun, view.Resource.Nouns))
	}
	return views.Content(shown).Render(ctx, w)
}

// reliesOnHidden reports whether a list is sorted or filtered by something that its reader may not see.
func reliesOnHidden(view *catalog.View, list content.List, sort string) bool {
	for _, filter := range view.Resource.Filters {
		for _, parameter := range filter.Parameters() {
			if _, given := list.Filters[parameter]; given && view.Filter(parameter) == nil {
				return true
			}
		}
	}
	return list.Order != "" && !view.CanSee(sort)
}

// planList checks a list against its resource, and returns the columns and the page to read.
func planList(view *catalog.View, list content.List) (columns []*catalog.Column, request service.PageRequest, err error) {
	const defaultLimit = 5
	if list.Limit < 0 || list.Limit > content.TableRows {
		return nil, request, fmt.Errorf("the Limit %d must be from 1 to %d", list.Limit, content.TableRows)
	}
	request.Size = cmp.Or(list.Limit, defaultLimit)
	request.Sort, request.Descending = strings.CutPrefix(cmp.Or(list.Order, view.Order()), "-")
	if by := view.Resource.Column(request.Sort); list.Order != "" && list.Order != view.Resource.Order && (by == nil || !by.Sort) {
		return nil, request, fmt.Errorf("the Order %q is not a column that has Sort", list.Order)
	}
	if len(list.Columns) == 0 {
		return indexColumns(view), request, nil
	}
	for _, name := range list.Columns {
		column := view.Resource.Column(name)
		if column == nil {
			return nil, request, fmt.Errorf("%q is not one of the resource's Columns", name)
		}
		if view.CanSee(name) {
			columns = append(columns, column)
		}
	}
	return columns, request, nil
}
