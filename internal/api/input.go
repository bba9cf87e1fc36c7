package api

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// jsonTypes lists the JSON types that a field takes, the usual one first.
func jsonTypes(field *forms.Field) []string {
	zero := reflect.Zero(field.Type)
	switch {
	case field.Kind == forms.Integer:
		return []string{"integer"}
	case field.Kind == forms.Decimal:
		// A string keeps digits that a client's floats would lose.
		return []string{"number", "string"}
	case field.Kind == forms.Boolean:
		return []string{"boolean"}
	case (field.Kind == forms.Pick || field.Kind == forms.Select) && (zero.CanInt() || zero.CanUint()):
		return []string{"integer", "string"}
	}
	return []string{"string"}
}

// readInput puts JSON inputs into values, as the text that a form would send.
func readInput(form *forms.Form, input map[string]json.RawMessage, values forms.Values) error {
	problems := map[string]message.Text{}
	for name, raw := range input {
		field := form.Field(name)
		var problem string
		if field == nil {
			problem = "is not an input of this action"
		} else {
			values[name], problem = readField(field, raw)
		}
		if problem != "" {
			problems[storable.Clean(name, 60)] = message.Literal(problem)
		}
	}
	if len(problems) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problems}
	}
	return nil
}

func readField(field *forms.Field, raw json.RawMessage) (texts []string, problem string) {
	entries, types := []json.RawMessage{raw}, jsonTypes(field)
	wrongType := "must be of type " + strings.Join(types, " or ")
	switch {
	case string(raw) == "null":
		return nil, ""
	case field.Kind == forms.File:
		return nil, "is a file: send it as a part of a multipart/form-data body"
	case field.List:
		if wrongType = "must be an array of type " + strings.Join(types, " or "); json.Unmarshal(raw, &entries) != nil {
			return nil, wrongType
		}
	}
	for _, entry := range entries {
		text, kind := scalar(entry)
		if whole, ok := wholeNumber(text); ok && kind == "number" && slices.Contains(types, "integer") {
			text, kind = whole, "integer"
		}
		if !slices.Contains(types, kind) {
			return nil, wrongType
		}
		if field.List && strings.ContainsAny(text, "\r\n") {
			return nil, "cannot have a line break within an entry"
		}
		texts = append(texts, text)
	}
	return texts, ""
}

func (s Service) inputSchema(ctx context.Context, grant *access.Grant) (Schema, error) {
	form := grant.Action.Form
	properties, required := Schema{}, []string{}
	defaults, err := s.Dispatcher.Defaults(ctx, grant, nil, nil)
	if err != nil {
		return nil, err
	}
	for _, field := range form.Fields {
		choices := field.Choices
		// Choices for one record may depend on it, so they cannot be listed ahead.
		if field.Dynamic && grant.Action.Placement != catalog.OnRecord {
			if choices, err = s.Dispatcher.FormEnv(grant, nil, nil).Choices(ctx, field); err != nil {
				return nil, err
			}
		}
		schema := valueSchema(field, choices)
		if field.List {
			schema = Schema{"type": "array", "items": schema, "maxItems": field.MaxItems}
		}
		schema["title"] = field.Label
		if help := strings.TrimSpace(field.Help + " " + hint(field)); help != "" {
			schema["description"] = help
		}
		hasDefault := len(defaults[field.Name]) > 0
		if hasDefault && !field.Secret && !field.List && field.Kind != forms.Time {
			schema["default"] = jsonValue(field, defaults[field.Name][0])
		}
		// A file is not part of the JSON.
		if field.Required && !hasDefault && field.Kind != forms.File {
			required = append(required, field.Name)
		}
		properties[field.Name] = schema
	}
	return Schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}, nil
}

func hint(field *forms.Field) string {
	switch {
	case field.Kind == forms.File:
		return "Send as a multipart part of this name, of at most " + forms.FormatSize(field.MaxSize) + "."
	case field.Pick != "":
		return "The id of one of " + field.Pick + "."
	}
	return ""
}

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

func jsonValue(field *forms.Field, text string) any {
	if jsonTypes(field)[0] != "string" && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

// Actions lists what the caller may run.
func (s Service) Actions(ctx context.Context) (Actions, error) {
	list := Actions{Actions: []Action{}}
	for _, grant := range s.Dispatcher.Access.Offered(s.Actor) {
		action := grant.Action
		schema, err := s.inputSchema(ctx, grant)
		if err != nil {
			return list, err
		}
		listed := Action{
			Name: grant.Name(), Label: action.Label, Description: action.Description, Danger: action.Danger, InputSchema: schema,
			Previewable: action.Previews(), Undoable: action.Undo != nil,
			Targets:   map[catalog.Placement]string{catalog.InBulk: "many", catalog.OnRecord: "one", catalog.OnResource: "none"}[action.Placement],
			Execution: dispatch.DeclaredExecution(action), Approval: "never",
		}
		if always, _ := grant.NeedsApproval(0, nil); always {
			listed.Approval = "always"
		} else if action.Approval != nil && (action.Approval.ByInput != nil || action.Approval.OverTargets > 0) {
			listed.Approval = "sometimes"
		}
		if action.Placement == catalog.InBulk {
			listed.Filters, listed.Ranges = map[string][]string{}, map[string]forms.Kind{}
			for _, filter := range grant.Resource.Filters {
				if filter.Range != "" {
					listed.Ranges[filter.Name] = filter.Range
				}
				for _, choice := range filter.Choices {
					listed.Filters[filter.Name] = append(listed.Filters[filter.Name], choice.Value)
				}
			}
		}
		list.Actions = append(list.Actions, listed)
	}
	return list, nil
}
