package script

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
)

// Actions lists what the caller may run.
func (c Client) Actions() Actions {
	list := Actions{Actions: []Action{}}
	for _, form := range c.Caller.Actions() {
		described := c.DescribeAction(form)
		if form.Action.Placement == catalog.InBulk {
			c.describeFilters(form, &described)
		}
		list.Actions = append(list.Actions, described)
	}
	return list
}

var targetWords = map[catalog.Placement]string{catalog.InBulk: "many", catalog.OnRecord: "one", catalog.OnResource: "none"}

// DescribeAction shapes one of the caller's actions, without the filters of its resource.
func (c Client) DescribeAction(form *service.Form) Action {
	action := form.Action
	described := Action{
		Name: form.Name(), Label: action.Label, Description: action.Description, Danger: action.Danger, InputSchema: c.inputSchema(form),
		Previewable: action.Previews() || action.Work.Traits().Upserts, Undoable: form.Undoable(), Pausable: form.CanTryFirst(),
		Targets: targetWords[action.Placement], Execution: form.DefaultExecution(), Approval: "never",
	}
	if always, _ := form.NeedsApproval(0, nil); always || form.NeedsTokenApproval() {
		described.Approval = "always"
	} else if action.Approval != nil && (action.Approval.ByInput != nil || action.Approval.OverTargets > 0) {
		described.Approval = "sometimes"
	}
	return described
}

// describeFilters adds the filters that the caller has. Like inputSchema, it goes without what cannot be read.
func (c Client) describeFilters(form *service.Form, described *Action) {
	filters, err := c.Caller.Records(form.View).Filters()
	if err != nil {
		c.Log.Warn("an action is listed without its filters", "action", form.Name(), "error", err)
	}
	described.Filters, described.Ranges, described.Picks = map[string][]string{}, map[string]forms.Kind{}, map[string]string{}
	for _, filter := range filters {
		if filter.Range != "" {
			described.Ranges[filter.Name] = filter.Range
		}
		if filter.Pick != "" {
			described.Picks[filter.Name] = filter.Pick
		}
		if filter.Multiple {
			described.Multiple = append(described.Multiple, filter.Name)
		}
		if filter.Empty {
			described.Filters[filter.Name+catalog.EmptySuffix] = []string{"true", "false"}
		}
		for _, choice := range filter.Choices {
			described.Filters[filter.Name] = append(described.Filters[filter.Name], choice.Value)
		}
	}
}

// inputSchema describes an action's inputs. If the application fails to give their defaults or their
// choices, the schema goes without those: one action must not take the whole list down.
func (c Client) inputSchema(form *service.Form) Schema {
	properties, required := Schema{}, []string{}
	defaults, err := form.Defaults(nil)
	if err != nil {
		c.Log.Warn("an action is listed without its computed defaults", "action", form.Name(), "error", err)
		defaults = form.Action.Form.Defaults(c.Caller.Actor.Zone)
	}
	opened := form.OpenWithoutTargets() == nil
	for _, field := range form.Action.Form.Fields {
		choices, dependence := field.Choices, ""
		// Choices for one record may depend on it, so they cannot be listed ahead.
		if field.Dynamic && opened && form.Action.Placement != catalog.OnRecord {
			choices, dependence = c.listChoices(form, field, defaults)
		}
		schema := valueSchema(field, choices)
		if field.List {
			schema = Schema{"type": "array", "items": schema, "maxItems": field.MaxItems}
		}
		schema["title"] = field.FullLabel()
		if help := strings.TrimSpace(field.Help + " " + cmp.Or(dependence, hint(field))); help != "" {
			schema["description"] = help
		}
		// An edit keeps the record's value of an input that is left out.
		keepsStored := form.Action.Work.Updates && !field.Secret
		hasDefault := len(defaults[field.Name]) > 0
		if hasDefault && !keepsStored && !field.Secret && !field.List && field.Kind != forms.Time {
			schema["default"] = jsonValue(field, defaults[field.Name][0])
		}
		// A file is not part of the JSON.
		if field.Required && !hasDefault && !keepsStored && field.Kind != forms.File && !inOptionalRecord(form.Action, field) {
			required = append(required, field.Name)
		}
		properties[field.Name] = schema
	}
	schema := Schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
	if form.Action.Work.Updates {
		schema["description"] = "Give only what is to change. What is left out keeps the record's value."
	}
	return schema
}

// inOptionalRecord reports whether an input is for a related record that a call may leave out.
func inOptionalRecord(action *catalog.Action, field *forms.Field) bool {
	related := action.RelatedOf(field)
	return related != nil && !related.Required
}

// listChoices returns the choices of an input or, if they differ from call to call, a sentence that says with what.
func (c Client) listChoices(form *service.Form, field *forms.Field, defaults forms.Values) (choices []forms.Choice, dependence string) {
	choices, others, err := form.Choices(field, defaults)
	var names []string
	for _, input := range others.Inputs {
		names = append(names, input.Name)
	}
	if others.Targets {
		names = append(names, "the targets")
	}
	switch {
	case err != nil:
		c.Log.Warn("an action is listed without an input's choices", "action", form.Name(), "input", field.Name, "error", err)
		return nil, ""
	case len(names) > 0:
		return nil, "Its choices depend on " + strings.Join(names, ", ") + "."
	}
	return choices, ""
}

// hint says how to give an input that is not a plain value.
func hint(field *forms.Field) string {
	switch {
	case field.Kind == forms.File:
		return "Send as a multipart part of this name (by MCP, in files), of at most " + forms.FormatSize(field.MaxSize) + "."
	case field.Pick != "":
		return "The id of one of " + field.Pick + "."
	}
	return ""
}

// valueSchema describes one value of a field: the field itself, or an entry if it is a list.
func valueSchema(field *forms.Field, choices []forms.Choice) Schema {
	types := jsonTypes(field)
	schema := Schema{"type": types}
	if len(types) == 1 {
		schema["type"] = types[0]
	}
	switch field.Kind {
	case forms.Text, forms.LongText:
		schema["maxLength"] = field.MaxLength
		if field.MinLength > 0 || field.Required {
			schema["minLength"] = max(1, field.MinLength)
		}
	case forms.Integer, forms.Decimal:
		for keyword, bound := range map[string]string{"minimum": field.Min, "maximum": field.Max} {
			if bound != "" && json.Valid([]byte(bound)) {
				schema[keyword] = json.RawMessage(bound)
			}
		}
	case forms.Date:
		schema["format"] = "date"
	case forms.Time:
		schema["format"] = "date-time"
	case forms.File:
		schema["format"] = "binary"
	case forms.Boolean, forms.Select, forms.Pick:
	}
	if len(choices) > 0 {
		values := make([]any, len(choices))
		for i, choice := range choices {
			values[i] = jsonValue(field, choice.Value)
		}
		schema["enum"] = values
	}
	if field.Secret {
		schema["writeOnly"] = true
	}
	return schema
}

// jsonValue turns a form's text into the JSON value that a script would give for it.
func jsonValue(field *forms.Field, text string) any {
	if jsonTypes(field)[0] != "string" && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}
