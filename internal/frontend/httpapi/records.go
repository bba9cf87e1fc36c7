package httpapi

import (
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/script"
)

// recordEndpoints are the routes that read an application's records.
func recordEndpoints() []endpoint {
	return []endpoint{
		get("/v1/resources", "List the resources that the caller can read, with their columns and filters", "", listResources),
		get("/v1/resources/{name}", "List records. Each of the resource's filters is a parameter too", strings.Join(script.RecordParameters, " "), listRecords),
		get("/v1/resources/{name}/{id}", "Get a record", "portal", getRecord),
	}
}

func listResources(c *request, query script.Query) (script.Resources, error) {
	if err := query.CheckEmpty(); err != nil {
		return script.Resources{}, err
	}
	return c.Resources(), nil
}

func listRecords(c *request, query script.Query) (script.Records, error) {
	asked, limit, err := script.ReadRecordQuery(c.Param("name"), query)
	if err != nil {
		return script.Records{}, err
	}
	return c.Records(asked, limit)
}

func getRecord(c *request, query script.Query) (script.Record, error) {
	portal, err := query.Portal()
	if err != nil {
		return nil, err
	}
	// As in the address of its page, where a key that could not stand in a path has ~ before it.
	return c.Record(portal, c.Param("name"), strings.TrimPrefix(c.Param("id"), "~"))
}
