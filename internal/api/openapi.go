package api

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Operation is one route, as the OpenAPI document describes it.
type Operation struct {
	Method, Path, Summary string
	// Query lists its parameters, with spaces between them.
	Query string
	// Body and Reply are shapes. Body is nil if there is none; Reply, if the answer is any bytes.
	Body, Reply reflect.Type
	Statuses    []int
}

// OpenAPI describes operations. The schemas come from the shapes' own types, so they cannot drift.
func OpenAPI(title string, operations []Operation) Schema {
	components, paths := Schema{}, map[string]Schema{}
	content := func(shape reflect.Type) Schema {
		if shape == nil {
			return Schema{"*/*": Schema{"schema": Schema{}}}
		}
		return Schema{"application/json": Schema{"schema": schemaOf(shape, components)}}
	}
	text := Schema{"type": "string"}
	for _, op := range operations {
		parameters := []Schema{}
		if strings.Contains(op.Path, "{id}") {
			parameters = append(parameters, Schema{"name": "id", "in": "path", "required": true, "schema": text})
		}
		for name := range strings.FieldsSeq(op.Query) {
			parameters = append(parameters, Schema{"name": name, "in": "query", "schema": text})
		}
		responses := Schema{"default": Schema{"description": "A refusal or a failure.", "content": content(reflect.TypeFor[Reply]())}}
		for _, status := range op.Statuses {
			responses[strconv.Itoa(status)] = Schema{
				"description": map[int]string{200: "Done.", 202: "Accepted, and not done yet."}[status], "content": content(op.Reply),
			}
		}
		described := Schema{"summary": op.Summary, "responses": responses}
		if op.Body != nil {
			bodies := content(op.Body)
			isCall := op.Body == reflect.TypeFor[Call]()
			if isCall {
				parameters = append(parameters,
					Schema{"name": "Idempotency-Key", "in": "header", "schema": Schema{"type": "string", "maxLength": MaxIdempotencyKey}})
				bodies["multipart/form-data"] = Schema{"schema": Schema{
					"type": "object", "description": "The part named call comes first. Each file is a part named for its input.",
					"required": []string{"call"}, "properties": Schema{"call": schemaOf(op.Body, components)},
					"additionalProperties": Schema{"type": "string", "format": "binary"},
				}}
			}
			described["requestBody"] = Schema{"required": isCall, "content": bodies}
		}
		described["parameters"] = parameters
		if paths[op.Path] == nil {
			paths[op.Path] = Schema{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = described
	}
	return Schema{
		"openapi": "3.1.0", "info": Schema{"title": title, "version": "1"}, "paths": paths,
		"security":   []Schema{{"token": []string{}}},
		"components": Schema{"schemas": components, "securitySchemes": Schema{"token": Schema{"type": "http", "scheme": "bearer"}}},
	}
}

// schemaOf describes a shape. A struct goes into components, and is referred to; with nil components it is only named an object.
func schemaOf(shape reflect.Type, components Schema) Schema {
	switch shape {
	case reflect.TypeFor[json.RawMessage]():
		return Schema{}
	case reflect.TypeFor[time.Time]():
		return Schema{"type": "string", "format": "date-time"}
	case reflect.TypeFor[Key]():
		return Schema{"type": []string{"integer", "string"}}
	case reflect.TypeFor[Scalar]():
		return Schema{"type": []string{"string", "number", "boolean"}}
	case reflect.TypeFor[Schema]():
		return Schema{"type": "object"}
	}
	switch shape.Kind() {
	case reflect.Pointer:
		return schemaOf(shape.Elem(), components)
	case reflect.String:
		return Schema{"type": "string"}
	case reflect.Bool:
		return Schema{"type": "boolean"}
	case reflect.Slice:
		return Schema{"type": "array", "items": schemaOf(shape.Elem(), components)}
	case reflect.Map:
		return Schema{"type": "object", "additionalProperties": schemaOf(shape.Elem(), components)}
	case reflect.Struct:
		if components == nil {
			return Schema{"type": "object"}
		}
		components[shape.Name()] = structSchema(shape, components)
		return Schema{"$ref": "#/components/schemas/" + shape.Name()}
	default:
		return Schema{"type": "integer"}
	}
}

func structSchema(shape reflect.Type, components Schema) Schema {
	properties, required := Schema{}, []string{}
	for field := range shape.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		schema := schemaOf(field.Type, components)
		if !optional {
			if required = append(required, name); field.Type.Kind() == reflect.Pointer {
				schema = Schema{"oneOf": []Schema{schema, {"type": "null"}}}
			}
		}
		if values := field.Tag.Get("enum"); values != "" {
			schema["enum"] = strings.Fields(values)
		}
		if doc := field.Tag.Get("doc"); doc != "" {
			schema["description"] = doc
		}
		properties[name] = schema
	}
	// Left open, since a later release may add to a reply.
	return Schema{"type": "object", "properties": properties, "required": required}
}
