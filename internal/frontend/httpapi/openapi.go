package httpapi

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/script"
)

// operation is one route, as the OpenAPI document describes it.
type operation struct {
	Method, Path, Summary string
	// Query lists its parameters, with spaces between them.
	Query string
	// Body and Reply are shapes. Body is nil if there is none; Reply, if the answer is any bytes.
	Body, Reply reflect.Type
	Statuses    []int
}

// Schema is a part of the document.
type Schema = script.Schema

var textSchema = Schema{"type": "string"}

// openAPI describes a site's operations. The schemas come from the shapes' own types, so they cannot drift.
func openAPI(site *httpbase.Site, operations []operation) Schema {
	ownIdentity := site.Service.Identity() != nil
	var tenant []Schema
	if ownIdentity && site.Service.Catalog.HasTenants() {
		tenant = []Schema{{"name": httpbase.TenantHeader, "in": "header", "schema": textSchema, "description": "The tenant, as in the path of its portal."}}
	}
	schemas, paths := Schema{}, map[string]Schema{}
	for _, op := range operations {
		if paths[op.Path] == nil {
			paths[op.Path] = Schema{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = op.describe(schemas, tenant)
	}
	info, components := Schema{"title": site.Name, "version": "1"}, Schema{"schemas": schemas}
	document := Schema{
		"openapi": "3.1.0", "info": info, "paths": paths, "components": components, "servers": []Schema{{"url": cmp.Or(site.Prefix(), "/")}},
	}
	if ownIdentity {
		// Only the application knows what its Identity accepts, so no scheme is named.
		info["description"] = "Authenticate as for the application itself. Rundesk issues no tokens here."
	} else {
		document["security"] = []Schema{{"token": []string{}}}
		components["securitySchemes"] = Schema{"token": Schema{"type": "http", "scheme": "bearer"}}
	}
	return document
}

// describe returns the operation's part of the document, and adds the shapes that it uses to schemas. shared are parameters of every operation.
func (op operation) describe(schemas Schema, shared []Schema) Schema {
	content := func(shape reflect.Type) Schema {
		if shape == nil {
			return Schema{"*/*": Schema{"schema": Schema{}}}
		}
		return Schema{"application/json": Schema{"schema": script.SchemaOf(shape, schemas)}}
	}
	parameters := append([]Schema{}, shared...)
	for segment := range strings.SplitSeq(op.Path, "/") {
		if strings.HasPrefix(segment, "{") {
			parameters = append(parameters, Schema{"name": strings.Trim(segment, "{}"), "in": "path", "required": true, "schema": textSchema})
		}
	}
	for name := range strings.FieldsSeq(op.Query) {
		parameters = append(parameters, Schema{"name": name, "in": "query", "schema": textSchema})
	}
	responses := Schema{"default": Schema{"description": "A refusal or a failure.", "content": content(reflect.TypeFor[script.Reply]())}}
	for _, status := range op.Statuses {
		responses[strconv.Itoa(status)] = Schema{
			"description": map[int]string{200: "Done.", 202: "Accepted, and not done yet."}[status], "content": content(op.Reply),
		}
	}
	described := Schema{"summary": op.Summary, "responses": responses}
	if op.Body != nil {
		bodies := content(op.Body)
		isCall := op.Body == reflect.TypeFor[script.Call]()
		if isCall {
			parameters = append(parameters,
				Schema{"name": "Idempotency-Key", "in": "header", "schema": Schema{"type": "string", "maxLength": script.MaxIdempotencyKey}})
			bodies["multipart/form-data"] = Schema{"schema": Schema{
				"type": "object", "description": "The part named call comes first. Each file is a part named for its input.",
				"required": []string{"call"}, "properties": Schema{"call": script.SchemaOf(op.Body, schemas)},
				"additionalProperties": Schema{"type": "string", "format": "binary"},
			}}
		}
		described["requestBody"] = Schema{"required": isCall, "content": bodies}
	}
	described["parameters"] = parameters
	return described
}
