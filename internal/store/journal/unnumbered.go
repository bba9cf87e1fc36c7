package journal

import (
	"cmp"
	"errors"
	"slices"
)

// Giving the triggers each call's number takes a round trip, which nearly halves the rate of work that sends one statement.
// But each staged row says when its statement began. If as many statements have staged rows as the work has sent, then all
// of them have, and counting tells whose each row is.

// unnumbered is the setting's value while calls are not numbered.
const unnumbered = -1

// ErrNeedsNumbers says that a statement of an unnumbered call staged no row, so the work must be done again with numbers.
var ErrNeedsNumbers = errors.New("the journal cannot tell the calls apart")

// StatementCounter says how many statements some work has sent in its transaction. exact is false if it may have sent more.
type StatementCounter func() (sent int, exact bool)

// tally counts the statements of the calls since the last Collect.
type tally struct {
	count StatementCounter
	// sentBefore has the count at the start of each call.
	sentBefore []int
	// skipsNumbers is set if the triggers are not given the calls' numbers.
	skipsNumbers bool
}

// CountStatements has the statements of the calls up to the next Collect counted, and with skipNumbers spares those calls their
// round trips. Nothing but those statements may write before EndCalls, and no call may be rolled back.
func (r *Recorder) CountStatements(count StatementCounter, skipNumbers bool) error {
	r.tally = &tally{count: count, skipsNumbers: skipNumbers}
	if !skipNumbers {
		return nil
	}
	return r.number(unnumbered)
}

// EveryStatementWrote reports whether the calls of the latest Collect were counted, and could have done without numbers.
func (r *Recorder) EveryStatementWrote() bool { return r.everyStatementWrote }

// beginCall reports whether a new call needs its number.
func (t *tally) beginCall() (needsNumber bool) {
	if t == nil {
		return true
	}
	sent, _ := t.count()
	t.sentBefore = append(t.sentBefore, sent)
	return !t.skipsNumbers
}

// match reports whether each statement has staged some of the events. It gives those of unnumbered calls their numbers.
func (t *tally) match(events []event) (bool, error) {
	if t == nil || len(t.sentBefore) == 0 {
		return false, nil
	}
	// Not by time, since a clock can be set back.
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.order, b.order) })
	wrote, call := t.sentBefore[0], 0
	for i, e := range events {
		if e.call == noCall {
			continue
		}
		if i == 0 || !e.statementBegan.Equal(events[i-1].statementBegan) {
			wrote++
		}
		for call < len(t.sentBefore) && t.sentBefore[call] < wrote {
			call++
		}
		if e.call == unnumbered {
			events[i].call = call
		}
	}
	sent, exact := t.count()
	matched := exact && wrote == sent
	if t.skipsNumbers && !matched {
		return false, ErrNeedsNumbers
	}
	return matched, nil
}
