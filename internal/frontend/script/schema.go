package script

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// releasedNames holds the components whose name is not their type's. Generated clients depend on it.
var releasedNames = map[reflect.Type]string{reflect.TypeFor[ShownInput](): "Said"}

// SchemaOf describes a shape. A struct goes into components, and is referred to. With nil
// components it is written in place, and closed, as suits what a client sends.
func SchemaOf(shape reflect.Type, components Schema) Schema {
	switch shape {
	case reflect.TypeFor[json.RawMessage]():
		return Schema{}
	case reflect.TypeFor[time.Time]():
		return Schema{"type": "string", "format": "date-time"}
	case reflect.TypeFor[Key]():
		return Schema{"type": []string{"integer", "string"}}
	case reflect.TypeFor[Scalar]():
		return Schema{"type": []string{"string", "number", "boolean"}}
	case reflect.TypeFor[Values]():
		return Schema{"type": []string{"string", "number", "boolean", "array"}, "items": SchemaOf(shape.Elem(), components), "minItems": 1}
	case reflect.TypeFor[Schema]():
		return Schema{"type": "object"}
	}
	switch shape.Kind() {
	case reflect.Pointer:
		return SchemaOf(shape.Elem(), components)
	case reflect.String:
		return Schema{"type": "string"}
	case reflect.Bool:
		return Schema{"type": "boolean"}
	case reflect.Slice:
		return Schema{"type": "array", "items": SchemaOf(shape.Elem(), components)}
	case reflect.Map:
		return Schema{"type": "object", "additionalProperties": SchemaOf(shape.Elem(), components)}
	case reflect.Struct:
		if components == nil {
			schema := structSchema(shape, nil)
			schema["additionalProperties"] = false
			return schema
		}
		name := cmp.Or(releasedNames[shape], shape.Name())
		components[name] = structSchema(shape, components)
		return Schema{"$ref": "#/components/schemas/" + name}
	case reflect.Float32, reflect.Float64:
		return Schema{"type": "number"}
	case reflect.Interface:
		return Schema{}
	default:
		return Schema{"type": "integer"}
	}
}

// structSchema describes a shape from its fields' json, enum and doc tags.
func structSchema(shape reflect.Type, components Schema) Schema {
	properties, required := Schema{}, []string{}
	for _, field := range reflect.VisibleFields(shape) {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || field.Anonymous {
			continue
		}
		schema := SchemaOf(field.Type, components)
		if !optional {
			required = append(required, name)
			if field.Type.Kind() == reflect.Pointer {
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
