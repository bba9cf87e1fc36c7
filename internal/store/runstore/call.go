package runstore

import (
	"encoding/json"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// UnansweredReason is given for a call that was in flight when its worker stopped.
var UnansweredReason = message.New("The call was in flight when its worker stopped.")

// Call is an outside call that has begun and is not yet settled, with its Reason as a message.
type Call struct {
	models.Call
	reason storedMessage
}

// SetReason records why the call's last try did not succeed.
func (c *Call) SetReason(reason message.Text) {
	c.Reason, c.reason = reason.String(), toStore(reason)
}

// Failure returns how the call's target ends if it is not tried again. It is uncertain
// if the call may be in flight, or if any try had no answer.
func (c Call) Failure() Failure {
	if c.RetryAt == nil {
		return NewFailure(c.Position, c.Key, models.TargetUncertain, UnansweredReason, "")
	}
	disposition := models.TargetFailed
	if c.Unsure {
		disposition = models.TargetUncertain
	}
	return NewFailure(c.Position, c.Key, disposition, c.reason.or(c.Reason), c.Reference)
}

// callJSON is how a Call is stored in its run's row.
type callJSON struct {
	models.Call
	ReasonMessage storedMessage `json:"why_message,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (c Call) MarshalJSON() ([]byte, error) { return json.Marshal(callJSON{c.Call, c.reason}) }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Call) UnmarshalJSON(encoded []byte) error {
	var stored callJSON
	err := json.Unmarshal(encoded, &stored)
	*c = Call{stored.Call, stored.ReasonMessage}
	return err
}
