package mcpapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
)

// findingTools are those by which an agent learns what there is.
func findingTools() []tool {
	return []tool{
		newTool("list_actions", "List actions", reads,
			"Lists the actions that you may run, each with the JSON Schema of its input, how many targets it takes, and whether it needs approval, can be previewed or can be undone.",
			listActions),
		newTool("list_resources", "List resources", reads,
			"Lists the kinds of record that you can read, with their columns and their filters. The filters also choose the targets of a call.",
			listResources),
		newTool("list_records", "List records", reads,
			"Lists a resource's records by search, filters and sort, with how many match. A record's id is what targets.ids takes. Long text is cut: get_record has it.",
			listRecords),
		newTool("get_record", "Get a record", reads, "Returns one record, with every column that you may see.", getRecord),
	}
}

type actionsArguments struct {
	Resource string `json:"resource,omitempty" doc:"Only this resource's."`
	Q        string `json:"q,omitempty" doc:"Only those with these words in their name, label or description."`
	Paging
}

type actionsPage struct {
	Actions []script.Action `json:"actions"`
	Next    string          `json:"next,omitempty"`
}

func listActions(c *request, asked actionsArguments) (actionsPage, error) {
	forms := slices.DeleteFunc(c.Caller.Actions(), func(form *service.Form) bool {
		isOthers := asked.Resource != "" && form.Resource.Name != asked.Resource
		return isOthers || !hasWords(form.Name()+" "+form.Action.Label+" "+form.Action.Description, asked.Q)
	})
	// An agent should see all that it can do, if that fits.
	limit := Limit{cmp.Or(asked.Items, new(maxLimit))}
	return readPage(limit, func(limit int) (actionsPage, error) {
		shown, next, err := pageOf(forms, (*service.Form).Name, asked.After, limit)
		page := actionsPage{Actions: []script.Action{}, Next: next}
		for _, form := range shown {
			page.Actions = append(page.Actions, c.DescribeAction(form))
		}
		return page, err
	})
}

func hasWords(text, words string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return !strings.Contains(text, word) })
}

type resourcesArguments struct {
	Q string `json:"q,omitempty" doc:"Only those with these words in their name or label."`
	Paging
}

type resourcesPage struct {
	Resources []script.Resource `json:"resources"`
	Next      string            `json:"next,omitempty"`
}

func listResources(c *request, asked resourcesArguments) (resourcesPage, error) {
	nameOf := func(view *catalog.View) string { return view.Resource.Name }
	views := slices.DeleteFunc(c.Caller.Resources(), func(view *catalog.View) bool { return !hasWords(nameOf(view)+" "+view.Resource.Label, asked.Q) })
	return readPage(asked.Limit, func(limit int) (resourcesPage, error) {
		shown, next, err := pageOf(views, nameOf, asked.After, limit)
		page := resourcesPage{Resources: []script.Resource{}, Next: next}
		for _, view := range shown {
			page.Resources = append(page.Resources, c.DescribeResource(view))
		}
		return page, err
	})
}

type recordsArguments struct {
	script.RecordQuery
	Limit
}

func listRecords(c *request, asked recordsArguments) (script.Records, error) {
	return readPage(asked.Limit, func(limit int) (script.Records, error) {
		page, err := c.Records(asked.RecordQuery, limit)
		for _, record := range page.Records {
			cut(map[string]any(record), longestInList)
		}
		return page, err
	})
}

type recordArguments struct {
	Resource string     `json:"resource"`
	ID       script.Key `json:"id"`
	Portal   string     `json:"portal,omitempty" doc:"The default is the first that has the resource."`
}

func getRecord(c *request, asked recordArguments) (script.Record, error) {
	return c.Record(asked.Portal, asked.Resource, string(asked.ID))
}
