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
//
// A request starts once. An approved sync call runs in the request that starts it; if that process dies, the call fails
// at its time limit, and is never given to a worker. If background runs have been switched off since the request,
// [Execute] work runs inline, and [Async] work stays approved and says which setting stops it.
//
// A password or a token that an admin made for someone else cannot decide that admin's requests, nor can one that was
// made with it, until the user chooses another password. Credentials from the command line or from Go count as
// nobody's.
//
// A person's approval stands even if they later lose the role. A remembered rule does not cover a start later than its
// own end, and one made for harmless inputs never covers inputs that need approval. An undo is asked about with its own
// size, and with the inputs of the run and each retry; if those held a secret or a file, ByInput says yes. An undo's
// approval cannot be remembered.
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
