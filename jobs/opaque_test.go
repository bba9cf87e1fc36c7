package jobs_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

// held is opaque work that waits at the gate.
func (g *gate) held(ctx context.Context, _ *plainRun) (ix.Result, error) {
	return ix.Result{}, g.pass(ctx)
}

func TestOpaqueWorkReportsProgressLinesAndAValue(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 0, app{whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
		r.Progress(3, 10)
		err := errors.Join(r.Logf(ctx, "line %d", 1), r.Logf(ctx, "bad \x00\xff"), g.pass(ctx))
		r.Progress(10, 10)
		result := ix.Value(map[string]any{"sum": int64(9007199254740993), "text": "\x00?"})
		result.Message = "Done."
		return result, err
	})})
	id := w.submit(whole)
	turn := w.begin(id)
	w.until(id, "shows progress", func(run *models.Run) bool { return run.ProgressDone == 3 && run.ProgressTotal == 10 })
	g.open()
	turn.wait()

	run := w.expect(id, models.Completed, counts{})
	same(t, "progress", run.ProgressDone, 10)
	same(t, "result", run.Result, &models.Result{Message: "Done.", Value: []byte(`{"sum":9007199254740993,"text":"\u0000?"}`)})
	lines, err := runstore.LogLines(w.db, id, 10)
	w.must(err)
	same(t, "lines", []string{lines[0].Line, lines[1].Line}, []string{"line 1", "bad \uFFFD\uFFFD"})
}

// The downloads outnumber the connections that files and heartbeats share.
func TestFileResultsKeepTheirBytesWhileTheirWritersHeartbeat(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	half := bytes.Repeat([]byte{0, 0xff, '\n', 0x80, 7}, 300_000)
	w := newWorld(t, 0, app{tune: slots(5), whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
		return ix.Download("all.bin", "application/octet-stream", func(out io.Writer) error {
			_, first := out.Write(half)
			between := errors.Join(g.pass(ctx), r.Heartbeat(ctx))
			_, second := out.Write(half)
			return errors.Join(first, between, second)
		}), nil
	})})
	turns := map[string]turn{}
	for range 4 {
		id := w.submit(whole)
		turns[id] = w.begin(id)
	}
	g.await(4)
	g.open()
	for id, turn := range turns {
		turn.wait()
		storage := w.Dispatcher.Storage
		file, err := storage.OfRun(t.Context(), id, w.expect(id, models.Completed, counts{}).Result.File.ID)
		w.must(err)
		content, err := storage.Open(t.Context(), file)
		w.must(err)
		got, err := io.ReadAll(content)
		w.must(errors.Join(err, content.Close()))
		same(t, "the file has its bytes", bytes.Equal(got, bytes.Repeat(half, 2)), true)
	}
}

func TestOpaqueFailureEndsTheRunWithItsReason(t *testing.T) {
	t.Parallel()
	type outcome struct {
		result ix.Result
		err    error
		detail string
	}
	var current outcome
	w := newWorld(t, 0, app{whole: opaque(func(context.Context, *plainRun) (ix.Result, error) {
		return current.result, current.err
	}, ix.Repeatable())})
	for _, current = range []outcome{
		{err: ix.Failf("No figures yet."), detail: "No figures yet."},
		{err: context.Canceled, detail: "Reference: "},
		{err: runstore.ErrLost, detail: "Reference: "},
		{err: io.ErrUnexpectedEOF, detail: "Reference: "},
		{result: ix.Value(func() {}), detail: "Reference: "},
		{result: ix.Value(strings.Repeat("x", 1<<20)), detail: "must be given as a file"},
		{result: ix.Download("a", "", func(io.Writer) error { return ix.Failf("Cut short.") }), detail: "Cut short."},
		{result: ix.Download("a", "", func(io.Writer) error { panic("broken") }), detail: "Reference: "},
	} {
		run := w.expect(w.perform(w.submit(whole)), models.Failed, counts{})
		contains(t, "detail", run.ErrorDetail, current.detail)
		same(t, "result", run.Result, nil)
	}
}

func TestHeartbeatFailsOnceTheRunIsCancelledOrTaken(t *testing.T) {
	t.Parallel()
	for state, end := range map[models.State]func(*world, string){
		models.Cancelled: func(w *world, id string) { w.must(w.runs.Cancel(w.t.Context(), id, runstore.Actor{Name: "Ann"})) },
		models.Pending:   (*world).lose,
	} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			g, beat := newGate(t), make(chan error, 1)
			w := newWorld(t, 0, app{whole: opaque(func(_ context.Context, r *plainRun) (ix.Result, error) {
				g.freeze()
				err := r.Heartbeat(context.Background())
				beat <- err
				return ix.Result{}, err
			}, ix.Repeatable())})
			id := w.submit(whole)
			turn := w.begin(id)
			g.await(1)
			end(w, id)
			g.open()
			if await.Receive(t, "the heartbeat", beat) == nil {
				t.Error("the heartbeat returned nil")
			}
			turn.wait()
			w.expect(id, state, counts{})
		})
	}
}

var interruptions = map[string]func(w *world, id string, tn turn){
	"lost worker": func(w *world, id string, _ turn) { w.lose(id) },
	"shutdown":    func(_ *world, _ string, tn turn) { tn.shutDown() },
}

func TestOpaqueWorkThatIsNotRepeatableIsNeverStartedTwice(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 0, app{whole: opaque(g.held)})
			id := w.submit(whole)
			turn := w.begin(id)
			g.await(1)
			interrupt(w, id, turn)
			contains(t, "error", w.expect(id, models.Failed, counts{}).Error, "interrupted")

			g.open()
			turn.wait()
			w.expect(w.perform(w.retry(id, models.RetryUnfinished)), models.Completed, counts{})
		})
	}
}

func TestRepeatableWorkGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 0, app{whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
				if last, err := ix.LastCheckpoint[string](r); err != nil || last != "" {
					return ix.Flash("From %q.", last), err
				}
				return ix.Result{}, errors.Join(ix.SaveCheckpoint(ctx, r, "page\x002"), g.pass(ctx))
			}, ix.Repeatable())})
			id := w.submit(whole)
			turn := w.begin(id)
			g.await(1)
			interrupt(w, id, turn)
			run := w.expect(w.perform(id), models.Completed, counts{})
			same(t, "message", run.Result.Message, `From "page\x002".`)
			same(t, "checkpoint", string(run.Checkpoint), "")
		})
	}
}

func TestWorkThatIsNoLongerDeclaredRepeatableIsNotStartedAgain(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 0, app{whole: opaque(g.held, ix.Repeatable())})
	id, fresh := w.submit(whole), w.submit(whole)
	w.begin(id)
	g.await(1)
	w.lose(id)

	var starts atomic.Int64
	w = w.deploy(app{whole: opaque(func(context.Context, *plainRun) (ix.Result, error) {
		starts.Add(1)
		return ix.Result{}, nil
	})})
	contains(t, "error", w.expect(w.perform(id), models.Failed, counts{}).Error, "interrupted")
	w.expect(w.perform(fresh), models.Completed, counts{})
	same(t, "starts", starts.Load(), 1)
}
