package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// A picker's search: the script asks for it by these query parameters.
const (
	pickParam = "_pick"
	findParam = "_find"

	pickerOptions = 20
)

// pickerField lists the chosen records, then the first that match the search.
func (f *formPage) pickerField(field *forms.Field, shown ui.Field, chosen []string, search string) (ui.Field, error) {
	view, others, err := f.form.Pickable(field, f.values)
	if err != nil {
		return shown, err
	}
	resource := view.Resource
	search = storable.Clean(strings.TrimSpace(search), matching.MaxSearch)
	shown.Control, shown.Value, shown.PickerURL = ui.Picker, search, f.formURL()+"&"+pickParam+"="+url.QueryEscape(field.Name)
	if !field.Required && !field.List {
		shown.Options = []ui.Option{{Label: f.lang.Say("None")}}
	}
	keys, _ := resource.Table.ParseKeys(chosen[:min(len(chosen), field.MaxItems)])
	picked, err := f.caller.Records(view).Load(keys)
	if err != nil {
		return shown, err
	}
	for _, key := range keys {
		if record, ok := picked[key]; ok {
			shown.Options = append(shown.Options, recordOption(f.lang, view, record, true))
		} else if !others.Changed && slices.Contains(f.Stored[field.Name], key) {
			label := f.lang.Say("%s (not available)", catalog.KeyTitleText(resource.Noun, key))
			shown.Options = append(shown.Options, ui.Option{Value: key, Label: label, Selected: true})
		}
	}

	found, err := f.form.Suggest(view, search, pickerOptions+1)
	offer(f.lang, &shown, view, found)
	return asDependent(f.lang, shown, others, keys), err
}

// offer adds what a picker's search has found to the records that are chosen. found has one more than fits, if there are more.
func offer(lang *locale.Language, shown *ui.Field, view *catalog.View, found []any) {
	for _, record := range found[:min(len(found), pickerOptions)] {
		offered := recordOption(lang, view, record, false)
		if !slices.ContainsFunc(shown.Options, func(option ui.Option) bool { return option.Value == offered.Value }) {
			shown.Options = append(shown.Options, offered)
		}
	}
	tellApart(lang, shown.Options, view.Resource.Noun)
	if len(found) == 0 {
		shown.Note = lang.Say("No %s match.", message.Label(view.Resource.Nouns))
	} else if len(found) > pickerOptions {
		shown.Note = lang.Say("Search to find other %s.", message.Label(view.Resource.Nouns))
	}
}

// recordOption offers a record, as the view's actor may see it.
func recordOption(lang *locale.Language, view *catalog.View, record any, selected bool) ui.Option {
	return ui.Option{Value: view.Resource.Table.Key(record), Label: lang.Text(view.TitleText(record)), Detail: view.Subtitle(record), Selected: selected}
}

// tellApart adds its key to each record that shares both of its lines with another.
func tellApart(lang *locale.Language, options []ui.Option, noun string) {
	uses := map[[2]string]int{}
	for _, option := range options {
		uses[[2]string{option.Label, option.Detail}]++
	}
	for i, option := range options {
		if uses[[2]string{option.Label, option.Detail}] > 1 && option.Value != "" {
			options[i].Label = lang.Say("%s (%s)", option.Label, catalog.KeyTitleText(noun, option.Value))
		}
	}
}

func (f *formPage) renderPicker(name, search string) error {
	field := f.form.Action.Form.Field(name)
	if field == nil || field.Kind != forms.Pick {
		return service.ErrNotFound
	}
	shown, err := f.pickerField(field, ui.Field{Name: name, Multiple: field.List}, nil, search)
	if err != nil {
		return err
	}
	return f.renderFragment(views.OptionsFragment(shown))
}
