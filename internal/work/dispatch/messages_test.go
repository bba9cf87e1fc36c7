package dispatch_test

import (
	"reflect"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// wantMessage checks a message's English, and that it was not stored as a literal.
func wantMessage(t *testing.T, got message.Text, english string) {
	t.Helper()
	if got.String() != english || reflect.DeepEqual(got, message.Literal(english)) {
		t.Errorf("got %q with the id %q, want %q as an id with arguments", got, got.ID, english)
	}
}

func TestMessagesKeepTheirIDsFromTheFormThroughApprovalToTheWorker(t *testing.T) {
	t.Parallel()
	d := newDesk(t, &ix.Approval{Approvers: ix.Roles("manager")})
	frozen, err := d.freeze("later", dispatch.Choice{Match: &matching.Match{}, Unticked: []string{"6"}})
	d.must(err)
	selection, err := runstore.GetSelection(d.db, frozen.ID, frozen.Subject)
	d.must(err)
	wantMessage(t, selection.DescriptionText, "All orders, except 1")
	wantMessage(t, selection.Refusals[0].ReasonText, "Order 5 has shipped.")

	form := call("later")
	form.Choice, form.Token, form.Input = nil, selection.ID, times(failingTimes)
	approval, err := d.Approve(t.Context(), decider(meg), d.submit(form).Approval.ID, 0)
	d.must(err)
	description, err := runstore.ApprovalDescription(d.db, approval)
	d.must(err)
	wantMessage(t, description, "All orders, except 1")

	run := d.perform(*approval.RunID)
	messages, err := runstore.MessagesOfRun(d.db, run)
	d.must(err)
	wantMessage(t, messages.Description, "All orders, except 1")
	wantMessage(t, messages.Error, "The run stopped at its first problem.")
	wantMessage(t, messages.ErrorDetail, "Order 1: The ink ran out after 4 stamps.")
	failures, err := runstore.FailuresWithText(d.db, run.ID, "", 0, 10)
	d.must(err)
	wantMessage(t, failures[0].ReasonText, "The ink ran out after 4 stamps.")
}
