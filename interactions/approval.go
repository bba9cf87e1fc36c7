package interactions

import (
	"reflect"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// Approval makes an [Action] wait for a second person. A request needs it if
// any of ByActor, OverTargets and ByInput says so, or always if none is set.
//
// What is approved is exactly what runs: the frozen targets and the inputs.
// It then runs as the requester, whose own permissions are checked as ever.
type Approval struct {
	// Approvers is required. Nobody approves their own request.
	Approvers func(Actor) bool

	// ByActor says whose requests need approval.
	ByActor func(Actor) bool
	// OverTargets is the most targets that need none.
	OverTargets int
	// ByInput, made by [WhenInput], says which inputs need approval.
	ByInput InputRule

	// ExpiresAfter is how long a request waits to be decided, and then to be
	// called. The default is seven days.
	ExpiresAfter time.Duration
}

// InputRule is a question about an action's form.
type InputRule struct {
	form reflect.Type
	ask  func(catalog.Actor, any) bool
}

// WhenInput returns the rule that needs decides. Form is the action's input
// struct; with [AsyncWith], the action's own.
func WhenInput[Form any](needs func(Actor, Form) bool) InputRule {
	return InputRule{reflect.TypeFor[Form](), func(actor catalog.Actor, form any) bool { return needs(Actor(actor), *form.(*Form)) }}
}

// erase returns the rule without its types, or nil for none.
func (a *Approval) erase() *catalog.Approval {
	if a == nil {
		return nil
	}
	return &catalog.Approval{
		Approvers: eraseRule(a.Approvers), ByActor: eraseRule(a.ByActor), OverTargets: a.OverTargets,
		ByInput: a.ByInput.ask, InputType: a.ByInput.form, ExpiresAfter: a.ExpiresAfter,
	}
}
