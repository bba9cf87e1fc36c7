package httpapi

import (
	"net/http"
	"slices"
	"strings"
)

// routesThatKnowLimits are those whose operations the service holds to a token's limits. A token that has any is
// refused every other, so a route that is added is closed to it until someone has decided what the limits mean there.
var routesThatKnowLimits = map[string][]string{
	http.MethodGet: strings.Fields(`
		/v1/actions /v1/checks/{id} /v1/history /v1/events /v1/schedules /v1/schedules/{id}
		/v1/resources /v1/resources/{name} /v1/resources/{name}/{id}
		/v1/executions /v1/executions/{id} /v1/executions/{id}/failures /v1/executions/{id}/result /v1/executions/{id}/changes
		/v1/approvals /v1/approvals/{id} /v1/approvals/{id}/targets /v1/approvals/{id}/preview`),
	http.MethodPost: strings.Fields(`
		/v1/actions/call /v1/executions/{id}/cancel /v1/executions/{id}/pause /v1/executions/{id}/resume /v1/executions/{id}/go-on
		/v1/executions/{id}/limit /v1/executions/{id}/retry /v1/executions/{id}/undo
		/v1/approvals/{id}/approve /v1/approvals/{id}/deny /v1/approvals/{id}/call /v1/approvals/{id}/cancel`),
}

func (e endpoint) knowsLimits() bool { return slices.Contains(routesThatKnowLimits[e.Method], e.Path) }
