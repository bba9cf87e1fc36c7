package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// This file is the one search, of a portal's pages, records and runs.

const resultsInGroup = 5

func (p place) searchURL() string { return p.root + "/-/search" }

func showSearch(c *request) error {
	status := http.StatusOK
	found, err := search(c, strings.TrimSpace(c.query.Get("q")))
	if fault.Is(err, fault.BadRequest) {
		status, found.Summary = http.StatusBadRequest, c.lang.Text(c.Describe(err))
	} else if err != nil {
		return err
	}
	if c.isFragment() {
		return c.renderFragment(views.SearchFragment(found))
	}
	frame, err := frameOf(c, c.lang.Say("Search"), "")
	if err != nil {
		return err
	}
	return c.render(status, views.SearchPage(frame, found))
}

func search(c *request, text string) (ui.SearchResults, error) {
	shown := ui.SearchResults{Text: storable.Clean(text, longestEchoed), Groups: []ui.ResultGroup{pagesFound(c, text)}}
	if text != "" {
		found, err := c.caller.Search(text, resultsInGroup)
		if err != nil {
			return ui.SearchResults{Text: shown.Text}, err
		}
		for _, part := range found.Resources {
			shown.Groups = append(shown.Groups, recordsFound(c, part, text))
		}
		shown.Groups = append(shown.Groups, runsFound(c, found.Runs, text))
	}
	shown.Groups = slices.DeleteFunc(shown.Groups, func(group ui.ResultGroup) bool { return len(group.Results) == 0 && group.Problem == "" })
	// Enter opens the first result, so what has none goes last.
	slices.SortStableFunc(shown.Groups, func(a, b ui.ResultGroup) int { return min(len(b.Results), 1) - min(len(a.Results), 1) })
	count := 0
	for _, group := range shown.Groups {
		count += len(group.Results)
	}
	shown.Summary = c.lang.Count(int64(count), "result", "results")
	if len(shown.Groups) == 0 {
		shown.Summary = c.lang.Say("Nothing that you can open matches “%s”.", shown.Text)
	}
	return shown, nil
}

// pagesFound lists the entries of the navigation that have a word which begins with the text.
func pagesFound(c *request, text string) ui.ResultGroup {
	group := ui.ResultGroup{Label: c.lang.Say("Go to")}
	for _, link := range navigation(c, "") {
		if strings.Contains(" "+strings.ToLower(link.Label), " "+strings.ToLower(text)) {
			group.Results = append(group.Results, ui.SearchResult{Link: link})
		}
	}
	return group
}

func recordsFound(c *request, part *service.FoundRecords, text string) ui.ResultGroup {
	resource, list := part.View.Resource, listURL(part.View)
	if len(resource.Search) > 0 {
		query := url.Values{"q": {text}}
		if c.notation().HasDecimalComma() {
			query.Set(typedInField, c.lang.Tag.String())
		}
		list = withQuery(list, query)
	}
	group := resultGroup(c, c.lang.Label(resource.Label), list, part.SearchPart)
	if !resource.Table.HasKey() && len(part.Items) > 0 {
		label := c.lang.Say("The %s that match", message.Label(resource.Nouns))
		return ui.ResultGroup{Label: group.Label, Results: []ui.SearchResult{{Link: ui.Link{Label: label, URL: list, Icon: resource.Icon}}}}
	}
	for _, record := range part.Items {
		link := ui.Link{Label: c.lang.Text(catalog.TitleAsText(resource.Noun, record.Key, record.Title)), URL: recordURL(part.View, record.Key), Icon: resource.Icon}
		group.Results = append(group.Results, ui.SearchResult{Link: link, Detail: record.Subtitle})
	}
	return group
}

func runsFound(c *request, part service.SearchPart[*service.Run], text string) ui.ResultGroup {
	group := resultGroup(c, c.lang.Say("Runs"), withQuery(c.root+"/runs", url.Values{"q": {text}}), part)
	for _, run := range part.Items {
		group.Results = append(group.Results, ui.SearchResult{
			Link:   ui.Link{Label: c.titleOf(run), URL: c.runURL(run.ID), Icon: "pulse"},
			Detail: c.statusOf(run).Text + " · " + c.person(run.InitiatorName) + " · " + c.when(run.CreatedAt, minuteLayout),
		})
	}
	return group
}

// resultGroup heads some results, and leads to the list that has them all.
func resultGroup[T any](c *request, label, list string, part service.SearchPart[T]) ui.ResultGroup {
	group := ui.ResultGroup{Label: label}
	switch {
	case errors.Is(part.Err, service.ErrSearchTooSlow):
		group.Problem, group.More = c.lang.Say("These take too long to search here."), ui.Link{Label: c.lang.Say("Search the list"), URL: list}
	case part.Err != nil:
		group.Problem = c.lang.Say("These could not be searched. %s", c.Describe(part.Err))
	case part.More:
		group.More = ui.Link{Label: c.lang.Say("See all"), URL: list}
	}
	return group
}
