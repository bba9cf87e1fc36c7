package interactions

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// Option tunes work. One that does not fit its kind of work is reported by rundesk.New.
type Option struct {
	name string
	// fits says which kinds of work take the option.
	fits func(kinds.Traits) bool
	// rule is what the option's argument broke, if anything.
	rule  string
	apply func(*catalog.Options)
}

// FailurePolicy says what a run does when a target does not succeed.
type FailurePolicy string

// The failure policies. Under Halt and Transactional, a target that is missing
// or refused when the run starts fails it before any work.
const (
	// Halt stops at the first failure and keeps the work before it. It is the default.
	Halt = FailurePolicy(models.Halt)
	// Continue records the failure and goes on.
	Continue = FailurePolicy(models.Continue)
	// Transactional applies every target or none, in one transaction, which
	// keeps the records locked until the run ends. It cannot be paused.
	Transactional = FailurePolicy(models.Transactional)
)

// chunked says, as do the two below, which kinds of work take an option.
func chunked(t kinds.Traits) bool    { return t.Chunked }
func background(t kinds.Traits) bool { return !t.RunsInRequest }
func external(t kinds.Traits) bool   { return t.CallsOutside }

const (
	maxConcurrency = 256
	maxLanes       = 64
)

// OnFailure sets the failure policy.
func OnFailure(policy FailurePolicy) Option {
	return Option{"OnFailure", func(t kinds.Traits) bool { return t.SettlesEachTarget },
		unless(policy == Halt || policy == Continue || policy == Transactional, "Halt, Continue or Transactional"),
		func(o *catalog.Options) { o.OnFailure = models.FailurePolicy(policy) }}
}

// PauseOnFailures pauses a run under [Continue] once that many of any among records in a row
// have failed or are uncertain. It stops after the chunk that shows it, and its page says why.
// Once it is resumed, only later failures count. The run's undo has the same limit.
//
// Missing and unauthorized records do not count. In an undo, those that are left alone for a conflict do.
func PauseOnFailures(failures, among int) Option {
	return Option{"PauseOnFailures", func(t kinds.Traits) bool { return t.CanPause },
		unless(failures >= 1 && failures <= 10_000 && among >= failures && among <= 1_000_000_000,
			"from 1 to 10,000 failures, among at least as many records and at most a billion"),
		func(o *catalog.Options) { o.PauseFailures, o.PauseAmong = failures, among }}
}

// MaxChunk caps how many records share a transaction, from 1 to the default
// of 1,000, or of 5,000 for [InSQL]. At 1, another record's failure never causes a second call.
func MaxChunk(records int) Option {
	return Option{"MaxChunk", chunked,
		unless(records >= 1, compile.MaxChunkRule),
		func(o *catalog.Options) { o.MaxChunk = records }}
}

// Lanes shares each run's records among that many connections at once, from the default of 1 to 64, on any
// workers. Each takes one of a worker's slots, and gives it up to a run that waits for one.
//
// Records are then worked on in no particular order, so it needs the failure policy [Continue], and the function
// is called from several goroutines. Work that writes the same rows for many records gains nothing from it.
//
// A lost lane is queued again while the others go on, and counts as an attempt. One worker with one slot can finish any
// run. The run's counts follow its lanes twice a second, and are exact once it has paused or ended. An undo has one
// lane.
//
// An [Import] in lanes does not number its new records in the file's order. If two spellings of a key are equal to
// the database, as in a citext column, it needs a unique index to keep two lanes from each adding one.
func Lanes(lanes int) Option {
	return Option{"Lanes", func(t kinds.Traits) bool { return t.CanHaveLanes }, unless(lanes >= 1 && lanes <= maxLanes, "from 1 to 64"),
		func(o *catalog.Options) { o.Lanes = lanes }}
}

// Previewable gives [PerRecord], [PerBatch], [InSQL] or [Execute] work a Preview button. A preview
// calls the function for the first records in a transaction that is rolled back,
// before any approval, so declare it only for work that acts through r.DB alone.
// For work that is also [Undoable], it shows what is written in every table.
//
// A preview waits up to 3 seconds for locks, and stops early at 50,000 rows or 16 MB. The keys of the records that it
// adds are not those that they will get. An approver's is made as the requester, and limited to the records that the
// approver can reach. Execute work is called once, with the first 20 records, and as a resource action must be Undoable
// too.
func Previewable() Option {
	return Option{"Previewable", func(t kinds.Traits) bool { return t.PreviewsByRollback }, "",
		func(o *catalog.Options) { o.Previewable = true }}
}

// MaxTargets is the most records that inline work takes. The default is 1,000.
func MaxTargets(records int) Option {
	return Option{"MaxTargets", func(t kinds.Traits) bool { return t.RunsInRequest }, unless(records >= 1, "at least 1"),
		func(o *catalog.Options) { o.MaxTargets = records }}
}

// Queue sends the runs to the workers that serve the named queue.
func Queue(name string) Option {
	return Option{"Queue", background, unless(name != "", "a name"),
		func(o *catalog.Options) { o.Queue = name }}
}

// Timeout is how long the work may run, added up over all its workers. The
// default and the ceiling are RUNDESK_ASYNC_TIMEOUT_MAX, or for inline work
// RUNDESK_SYNC_TIMEOUT_MAX.
func Timeout(limit time.Duration) Option {
	return Option{"Timeout", func(kinds.Traits) bool { return true }, durationRule(limit),
		func(o *catalog.Options) { o.Timeout = limit }}
}

// StallAfter is how long the work may go without finishing a chunk or calling
// [Run.Heartbeat] before it is taken from its worker. The default is RUNDESK_STALL_AFTER.
func StallAfter(silence time.Duration) Option {
	return Option{"StallAfter", background, durationRule(silence),
		func(o *catalog.Options) { o.StallAfter = silence }}
}

// Repeatable declares that [Opaque] work may be started again after a crash
// or a shutdown. It can go on from its [LastCheckpoint].
func Repeatable() Option {
	return Option{"Repeatable", func(t kinds.Traits) bool { return !t.Resumable }, "",
		func(o *catalog.Options) { o.Repeatable = true }}
}

// Idempotent declares that the other side acts once for each idempotency key,
// so that an [External] call with no answer is made again without asking.
func Idempotent() Option {
	return Option{"Idempotent", external, "", func(o *catalog.Options) { o.Repeatable = true }}
}

// Concurrency is the most calls in flight, over all runs of the type and all
// workers, from the default of 1 to 256.
//
// A call that has timed out keeps its place until its function returns. One that never does gives it up after ten times
// [CallTimeout] or 30 seconds, whichever is longer, or after [StallAfter] if that is sooner.
func Concurrency(calls int) Option {
	return Option{"Concurrency", external, unless(calls >= 1 && calls <= maxConcurrency, "from 1 to 256"),
		func(o *catalog.Options) { o.Concurrency = calls }}
}

// RateLimit spaces calls evenly, at that many in each period, over all runs
// of the type and all workers. Retries count.
func RateLimit(calls int, per time.Duration) Option {
	return Option{"RateLimit", external,
		unless(calls >= 1 && per/time.Duration(max(calls, 1)) >= time.Microsecond, "from 1 call a period to a million a second"),
		func(o *catalog.Options) { o.CallEvery = per / time.Duration(calls) }}
}

// CallTimeout is how long one call may take before it is uncertain. The default is 30 seconds.
func CallTimeout(limit time.Duration) Option {
	return Option{"CallTimeout", external, durationRule(limit),
		func(o *catalog.Options) { o.CallTimeout = limit }}
}

// Retries makes a call again, up to that many times, after a [Temporary]
// error, or after no answer if the work is [Idempotent]. The wait starts at
// backoff and doubles, up to five minutes. The default is no retries.
func Retries(times int, backoff time.Duration) Option {
	return Option{"Retries", external,
		unless(times >= 0 && times <= 100 && backoff >= time.Millisecond, "from 0 to 100 times, at least 1ms apart"),
		func(o *catalog.Options) { o.Retries, o.Backoff = times, backoff }}
}

// durationRule is the rule that a duration breaks, or "".
func durationRule(d time.Duration) string { return unless(d >= time.Millisecond, "at least 1ms") }

// unless returns rule, or "" if ok.
func unless(ok bool, rule string) string {
	if ok {
		return ""
	}
	return rule
}

// newWork returns work of a kind, with its options.
func newWork(kind models.Kind, runType string, function any, options []Option) *catalog.Work {
	work := &catalog.Work{Kind: kind, RunType: runType, Code: reflect.ValueOf(function).Pointer()}
	applyOptions(work, options)
	return work
}

// applyOptions notes those that do not fit as faults.
func applyOptions(work *catalog.Work, options []Option) {
	for _, option := range options {
		switch {
		case option.apply == nil:
		case !option.fits(work.Traits()):
			work.Faults = append(slices.Clip(work.Faults),
				fmt.Sprintf("the option %s does not apply to %s work", option.name, work.Traits().Name))
		case option.rule != "":
			work.Faults = append(slices.Clip(work.Faults), fmt.Sprintf("the option %s must be %s", option.name, option.rule))
		default:
			option.apply(&work.Options)
		}
	}
}
