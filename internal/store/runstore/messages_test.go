package runstore_test

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

func sameText(t *testing.T, what string, got, want message.Text) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %q with the id %q, want %q with %q", what, got, got.ID, want, want.ID)
	}
}

func (f fixture) messages(id string) runstore.RunMessages {
	f.t.Helper()
	messages, err := runstore.MessagesOfRun(f.db, f.get(id))
	f.must(err)
	return messages
}

func (f fixture) checkpoint(claim *runstore.Claim, step runstore.Step) {
	f.t.Helper()
	f.must(f.db.Transaction(func(tx *gorm.DB) error {
		_, err := claim.Checkpoint(tx, step)
		return err
	}))
}

func TestARunsMessagesAreStoredBesideTheirEnglish(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue(func(run *models.Run) { run.ActionLabel, run.Noun, run.Nouns = "Archive {}", "order", "orders" })
	claim := f.claim(id)

	waiting := message.New("Waiting for the table “%s”.", "orders")
	_, err := claim.Renew(t.Context(), runstore.NewWait(waiting, time.Now()))
	f.must(err)
	sameText(t, "the wait", f.messages(id).WaitingFor, waiting)

	// An argument may hold a character that its English does not, and that jsonb refuses.
	reason, detail, done := message.New("It broke %d times.", 3), message.New("Odd key %q.", "\x00"), message.New("%s done.", message.Number(1204))
	ending := runstore.Failed(reason).WithDetail(detail)
	ending.Result = &runstore.Result{Result: models.Result{Message: done.String()}, MessageText: done}
	f.must(claim.End(t.Context(), ending, nil))
	if run := f.get(id); run.Error != "It broke 3 times." || run.ErrorDetail != `Odd key "\x00".` || run.Result.Message != "1,204 done." {
		t.Errorf("the English is %q, %q and %q", run.Error, run.ErrorDetail, run.Result.Message)
	}
	got := f.messages(id)
	sameText(t, "the error", got.Error, reason)
	sameText(t, "the detail", got.ErrorDetail, detail)
	sameText(t, "the result", got.Result, done)
	sameText(t, "the wait of a finished run", got.WaitingFor, message.Text{})

	var entry models.AuditEntry
	f.must(f.db.Take(&entry, "event = ?", models.RunEnded).Error)
	audited, err := runstore.MessagesOfAudit(f.db, &entry)
	f.must(err)
	sameText(t, "the audit title", audited[entry.ID].Title, message.Title("Archive {}", targets, "order", "orders"))
	sameText(t, "the audit detail", audited[entry.ID].Detail, reason)
}

func TestTheEnglishWinsOverAMessageThatNoLongerFitsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, change := range map[string]string{
		"the release before rewrote the English": "error = 'Something else.'",
		"the release before wrote the row":       "error_message = NULL",
		"a later release has another form":       `error_message = '{"id": ["plural"]}'`,
		"a later release has another argument":   `error_message = '{"id": "It broke %s times.", "args": [{"ordinal": 3}]}'`,
	} {
		id := f.queue()
		f.must(f.claim(id).End(t.Context(), runstore.Failed(message.New("It broke %d times.", 3)), nil))
		f.exec("UPDATE rundesk.runs SET "+change+" WHERE id = ?", id)
		sameText(t, "after "+name+", the error", f.messages(id).Error, message.Literal(f.get(id).Error))
	}
}

func TestAGroupHoldsTheMessageOfItsFailures(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue()
	claim := f.claim(id)
	low, odd := message.New("Only %d left.", 2), message.New("Odd key %q.", "\x00")
	failure := func(position int64, reason message.Text) runstore.Failure {
		return runstore.NewFailure(position, strconv.FormatInt(position, 10), models.TargetFailed, reason, "")
	}
	// The first is as the release before stores it, with no message.
	f.checkpoint(claim, runstore.Step{To: 1, Failures: []runstore.Failure{failure(0, message.Literal(low.String()))}})
	f.checkpoint(claim, runstore.Step{From: 1, To: 4, Failures: []runstore.Failure{failure(1, low), failure(2, odd), failure(3, low)}})

	groups, err := runstore.FailureGroups(f.db, id, false, 10, 2)
	f.must(err)
	if len(groups) != 2 || groups[0].Count != 3 || len(groups[0].Samples) != 2 || groups[0].Reason != "Only 2 left." {
		t.Fatalf("the groups are %+v", groups)
	}
	sameText(t, "the group's reason", groups[0].ReasonText, low)
	var got []message.Text
	for failure, err := range runstore.AllFailures(f.db, id) {
		f.must(err)
		got = append(got, failure.ReasonText)
	}
	if want := []message.Text{low, low, odd, low}; !reflect.DeepEqual(got, want) {
		t.Errorf("the failures' reasons are %v, want %v", got, want)
	}
}

func TestACallsLastReasonBecomesItsFailures(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue(func(run *models.Run) { run.Kind = models.External })
	claim := f.claim(id)
	busy := message.New("The carrier is busy (%d).", 503)
	toRetry := runstore.Call{Call: models.Call{Position: 0, Key: "1", RetryAt: new(time.Now())}}
	toRetry.SetReason(busy)
	f.checkpoint(claim, runstore.Step{To: 2, Calls: []runstore.Call{toRetry, {Call: models.Call{Position: 1, Key: "2"}}}})
	if calls := f.get(id).Calls; calls[0].Reason != busy.String() {
		t.Errorf("package models reads the calls as %+v", calls)
	}
	f.must(claim.End(t.Context(), runstore.Ending{State: models.Cancelled}, nil))
	failures, err := runstore.FailuresWithText(f.db, id, "", 0, 10)
	f.must(err)
	sameText(t, "the waiting call's reason", failures[0].ReasonText, busy)
	sameText(t, "the flying call's reason", failures[1].ReasonText, runstore.UnansweredReason)
}
