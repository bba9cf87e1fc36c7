package service

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/desk"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// ListSettings is how a list is narrowed and laid out.
type ListSettings = desk.Settings

// MaxViewName is the longest name of a saved view, in characters.
const MaxViewName = 60

// SavedView is ListSettings under a name.
type SavedView struct {
	desk.View
	Mine, MayDelete bool
}

// SavedViews is what a caller keeps, and is shared, of one list.
type SavedViews struct {
	// Layout has their own choice of columns and page size.
	Layout ListSettings
	Views  []SavedView
}

func (rs Records) savedViews() desk.Views {
	actor := rs.caller.Actor
	return desk.Views{
		DB: rs.caller.db, TenantID: actor.TenantID, Portal: rs.view.Portal.Name, Resource: rs.view.Resource.Name,
		OwnerID: actor.ID, OwnerName: actor.Name,
	}
}

// SavedViews lists the caller's own views, and those shared in their tenant that they could have made themselves. One that
// names a filter, a sort or a record which they may not see is left out whole, since its name may say the same.
func (rs Records) SavedViews() (SavedViews, error) {
	var saved SavedViews
	stored, err := rs.savedViews().List()
	if err != nil {
		return saved, err
	}
	var shared []matching.Match
	for _, view := range stored {
		if view.OwnerID != rs.caller.Actor.ID {
			shared = append(shared, matchOf(view.Settings))
		}
	}
	couldAsk, err := matching.CouldAsk(rs.view, rs.caller.db, shared)
	if err != nil {
		return saved, err
	}
	for _, view := range stored {
		view.Settings.Columns = slices.DeleteFunc(view.Settings.Columns, func(name string) bool { return rs.column(name) == nil })
		switch mine := view.OwnerID == rs.caller.Actor.ID; {
		case mine && view.Name == "":
			saved.Layout = view.Settings
		case mine, couldAsk(matchOf(view.Settings)) && rs.canSort(view.Settings.Sort):
			saved.Views = append(saved.Views, SavedView{View: view, Mine: mine, MayDelete: mine || rs.caller.Actor.Admin})
		}
	}
	return saved, nil
}

func matchOf(settings ListSettings) matching.Match {
	return matching.Match{Words: settings.Words, Filters: settings.Filters}
}

// column returns a column that the caller may see, or nil.
func (rs Records) column(name string) *catalog.Column {
	if !rs.view.CanSee(name) {
		return nil
	}
	return rs.view.Resource.Column(name)
}

func (rs Records) canSort(order string) bool {
	name := strings.TrimPrefix(order, "-")
	return order == "" || order == rs.view.Order() ||
		slices.ContainsFunc(rs.view.Columns(), func(column *catalog.Column) bool { return column.Name == name && column.Sort })
}

// SaveView stores a view, in place of any of the caller's with that name.
func (rs Records) SaveView(name string, shared bool, settings ListSettings) error {
	if name == "" || !storable.Valid(name) || utf8.RuneCountInString(name) > MaxViewName {
		return fault.New(fault.Invalid, "A view needs a name of at most %d characters.", MaxViewName)
	}
	if _, err := matching.Records(rs.view, rs.caller.db, matchOf(settings)); err != nil {
		return err
	}
	saved, err := rs.savedViews().Save(name, shared, settings)
	if err == nil && !saved {
		return fault.New(fault.Invalid, "You already have %d views of this list. Delete one, or save this under the name of one.", desk.MaxOwnViews)
	}
	return err
}

// SaveLayout stores the caller's own choice of columns and page size.
func (rs Records) SaveLayout(columns []string, size int) error {
	_, err := rs.savedViews().Save("", false, ListSettings{Columns: columns, Size: size})
	return err
}

// DeleteView deletes one of the caller's views, or for an admin a shared one. One that is not there is no error.
func (rs Records) DeleteView(id int64) error {
	saved, err := rs.SavedViews()
	i := slices.IndexFunc(saved.Views, func(view SavedView) bool { return view.ID == id })
	if i < 0 {
		return err
	}
	if !saved.Views[i].MayDelete {
		return fault.New(fault.Forbidden, "A shared view can be deleted only by the person who saved it, or by an admin.")
	}
	return rs.savedViews().Delete(id)
}
