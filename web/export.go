package web

import (
	"cmp"
	"net/url"
)

// This file has an export follow the list that it was chosen on.

const (
	// columnsParam carries the columns that the list showed to the export's form, whose input is columnsInput.
	columnsParam = "_columns"
	columnsInput = "columns"
)

// listSort returns the order of the list whose bulk form was sent.
func (a *actionRequest) listSort(form url.Values) string {
	list, _ := url.Parse(a.from) // It is an address of our own.
	return cmp.Or(form.Get("list.sort"), list.Query().Get("sort"), a.form.Order())
}

// withListColumns adds the columns that the list shows to the address of an export's form.
func (a *actionRequest) withListColumns(address string, form url.Values) string {
	shown := form["list.columns"]
	if !a.form.Action.Work.Exports || len(shown) == 0 {
		return address
	}
	return address + "&" + url.Values{columnsParam: shown}.Encode()
}

// tickColumns opens an export's form with the list's columns ticked, or else all.
func (f *formPage) tickColumns() {
	if !f.form.Action.Work.Exports || f.isFollowUp() {
		return
	}
	if f.values[columnsInput] = f.query[columnsParam]; f.query.Has(columnsParam) {
		return
	}
	for _, column := range f.form.Columns() {
		f.values[columnsInput] = append(f.values[columnsInput], column.Name)
	}
}
