package mcpapi

import (
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/service"
)

// toolsThatKnowLimits are those whose operations the service holds to a token's limits. A token that has any is
// refused every other, so a tool that is added is closed to it until someone has decided what the limits mean there.
var toolsThatKnowLimits = strings.Fields(`
	list_actions list_resources list_records get_record
	preview_action get_check call_action retry_execution undo_execution
	list_executions get_execution get_result list_failures list_changes
	cancel_execution pause_execution resume_execution continue_execution
	inbox dismiss list_approvals get_approval call_approved withdraw_request`)

// checkLimits refuses a limited token a tool that is not listed, and one that only reads any tool that does more.
func (t tool) checkLimits(caller *service.Caller) error {
	switch {
	case !slices.Contains(toolsThatKnowLimits, t.Name):
		return caller.CheckUnlimited()
	case !t.Annotations.ReadOnlyHint:
		return caller.CheckNotReadOnly()
	}
	return nil
}
