package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file is an index's columns and page size. Its address may give them, as a saved view's does. Otherwise they are the
// reader's own.

const (
	listColumnsParam = "_columns"
	listSizeParam    = "_size"
)

var pageSizes = []int{25, pageSize, 100, 250}

// layout is the columns and the page size of an index. What is zero is as declared.
type layout struct {
	columns []string
	size    int
}

// readLayout reads a layout from an address or a form. It ignores a column that the reader lacks, and a size that is not offered.
func readLayout(view *catalog.View, given url.Values) layout {
	var chosen layout
	for _, name := range columnNames(view.Columns()) {
		if slices.Contains(given[listColumnsParam], name) {
			chosen.columns = append(chosen.columns, name)
		}
	}
	if size, _ := strconv.Atoi(given.Get(listSizeParam)); slices.Contains(pageSizes, size) {
		chosen.size = size
	}
	return chosen
}

func columnNames(columns []*catalog.Column) (names []string) {
	for _, column := range columns {
		if !slices.Contains(names, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}

// or fills in what the layout leaves open.
func (l layout) or(own service.ListSettings) layout {
	if len(l.columns) == 0 {
		l.columns = own.Columns
	}
	l.size = cmp.Or(l.size, own.Size)
	return l
}

// params is the layout in an address.
func (l layout) params() url.Values {
	params := url.Values{}
	if len(l.columns) > 0 {
		params[listColumnsParam] = l.columns
	}
	if l.size > 0 {
		params.Set(listSizeParam, strconv.Itoa(l.size))
	}
	return params
}

// shown lists the layout's columns, in the order that they are declared.
func (l layout) shown(view *catalog.View) []*catalog.Column {
	usual := indexColumns(view)
	if len(l.columns) == 0 {
		return usual
	}
	usualNames := columnNames(usual)
	return slices.DeleteFunc(view.Columns(), func(column *catalog.Column) bool {
		// A column may be declared twice: in short for the list, and in full for the record's page.
		return !slices.Contains(l.columns, column.Name) || column.DetailOnly && slices.Contains(usualNames, column.Name)
	})
}

// settingsURL is where a list's layout and saved views are posted.
func settingsURL(c *request, view *catalog.View) string {
	return c.root + "/-/lists/" + view.Resource.Name
}

// layoutForm offers the columns and the page sizes.
func layoutForm(c *request, view *catalog.View, l list, shown []*catalog.Column) ui.Layout {
	form := ui.Layout{URL: settingsURL(c, view) + "/layout", Hidden: []ui.Hidden{{Name: "return_to", Value: l.url()}}}
	chosen := columnNames(shown)
	for _, name := range columnNames(view.Columns()) {
		label := c.lang.Label(view.Resource.Column(name).Label)
		form.Columns = append(form.Columns, ui.Option{Value: name, Label: label, Selected: slices.Contains(chosen, name)})
	}
	form.Changed = !slices.Equal(shown, indexColumns(view))
	for _, size := range pageSizes {
		form.Sizes = append(form.Sizes, ui.Option{Value: strconv.Itoa(size), Label: strconv.Itoa(size), Selected: size == l.request.Size})
	}
	return form
}

// listChange is a form that is posted from an index, about the list itself.
type listChange struct {
	*request
	view    *catalog.View
	records service.Records
	form    url.Values
	// path and listQuery are the address of the index.
	path      string
	listQuery url.Values
}

// changingList serves such a form, and leads back to the index, with a notice of any mistake.
func changingList(change func(*listChange) error) handler {
	return func(c *request) error {
		view, err := c.caller.Open(c.Param("resource"))
		if err != nil {
			return err
		}
		form, err := c.readForm(maxSmallForm)
		if err != nil {
			return err
		}
		index, err := url.Parse(cmp.Or(c.ownURL(form.Get("return_to"), pageRoute), listURL(view)))
		if err != nil {
			return err
		}
		posted := &listChange{c, view, c.caller.Records(view), form, index.EscapedPath(), index.Query()}
		err = change(posted)
		if fault.Is(err, fault.Invalid) || fault.Is(err, fault.BadRequest) {
			c.flash("warn", c.lang.Text(fault.Describe(c.Log, err)))
		} else if err != nil {
			return err
		}
		return c.redirect(withQuery(posted.path, posted.listQuery))
	}
}

// changeLayout stores the reader's page size, or their columns.
func changeLayout(c *listChange) error {
	saved, err := c.records.SavedViews()
	if err != nil {
		return err
	}
	own, chosen, changed := saved.Layout, readLayout(c.view, c.form), listColumnsParam
	switch {
	case chosen.size > 0:
		own.Size, changed = chosen.size, listSizeParam
	case c.form.Has("reset"), slices.Equal(chosen.columns, columnNames(indexColumns(c.view))):
		// Not stored, so that a column which is declared later is shown.
		own.Columns = nil
	case len(chosen.columns) == 0:
		return fault.New(fault.Invalid, "Choose at least one column of the %s to show.", message.Label(c.view.Resource.Nouns))
	default:
		own.Columns = chosen.columns
	}
	c.listQuery.Del(changed)
	return c.records.SaveLayout(own.Columns, own.Size)
}
