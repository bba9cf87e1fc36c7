package blobs_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/store/blobs"
)

// hookedBackend asks beforeDelete ahead of each Delete.
type hookedBackend struct {
	blobs.Backend
	beforeDelete func(id string) error
}

func (b hookedBackend) Delete(ctx context.Context, id string) error {
	if err := b.beforeDelete(id); err != nil {
		return err
	}
	return b.Backend.Delete(ctx, id)
}

func (f fixture) hooked(beforeDelete func(id string) error) *blobs.Store {
	return blobs.New(f.db, map[string]blobs.Backend{"postgres": hookedBackend{blobs.Postgres(f.db), beforeDelete}})
}

func TestAFileLastsAsLongAsARunHoldsIt(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		held, first, retry := f.stage(backend, []byte("held")), f.newRun(), f.newRun()
		f.stage(backend, []byte("abandoned"))
		f.wantSwept(0)
		f.must(blobs.Hold(f.db, first, []string{held.ID, held.ID}))
		f.must(blobs.Hold(f.db, first, []string{held.ID}))
		for _, run := range []string{retry, "malformed"} {
			if _, err := f.OfRun(f.Context(), run, held.ID); !errors.Is(err, blobs.ErrNotFound) {
				f.Errorf("run %s does not hold the file, but got %v", run, err)
			}
		}
		f.must(blobs.Hold(f.db, retry, []string{held.ID}))
		f.must(f.db.Exec(`DELETE FROM rundesk.runs WHERE id = ?`, first).Error)
		f.expireAll()
		f.wantSwept(1)

		_, err := f.Staged(f.Context(), held.ID, "ada", "")
		f.must(err)
		found, err := f.OfRun(f.Context(), retry, held.ID)
		f.must(err)
		if content, err := f.read(found); string(content) != "held" {
			f.Errorf("got %q, %v", content, err)
		}
		f.must(f.db.Exec(`DELETE FROM rundesk.runs`).Error)
		f.wantSwept(1)
		f.wantNothingStored()
	})
}

func TestHoldTakesAllOrNone(t *testing.T) {
	f := newFixture(t)
	file, run := f.stage("postgres", nil), f.newRun()
	for _, other := range []string{uuid.NewString(), "a,b"} {
		if err := blobs.Hold(f.db, run, []string{file.ID, other}); !errors.Is(err, blobs.ErrNotFound) {
			t.Errorf("with %s: got %v", other, err)
		}
	}
	if f.count("rundesk.run_files")+f.count("rundesk.files WHERE expires_at IS NULL") != 0 {
		t.Error("a file was held")
	}
}

func TestASweepPassesOverAHoldThatHasNotCommitted(t *testing.T) {
	f := newFixture(t)
	file, run := f.stage("postgres", []byte("x")), f.newRun()
	f.expireAll()
	tx := f.db.Begin()
	defer tx.Rollback()
	f.must(blobs.Hold(tx, run, []string{file.ID}))
	f.wantSwept(0)
	f.must(tx.Commit().Error)
	f.wantSwept(0)
	_, err := f.read(file)
	f.must(err)
}

func TestAFileThatASweepHasClaimedCannotBeHeld(t *testing.T) {
	f := newFixture(t)
	f.stage("postgres", []byte("x"))
	run := f.newRun()
	f.expireAll()
	var holdErr error
	_, err := f.hooked(func(id string) error { holdErr = blobs.Hold(f.db, run, []string{id}); return nil }).Sweep(t.Context())
	if err != nil || !errors.Is(holdErr, blobs.ErrNotFound) {
		t.Errorf("Sweep gave %v and Hold gave %v", err, holdErr)
	}
	f.wantNothingStored()
}

func TestRacingSweepsAndHoldsLoseNoHeldFile(t *testing.T) {
	f := newFixture(t)
	run := f.newRun()
	files := make([]blobs.File, 180)
	for i := range files {
		files[i] = f.stage("postgres", []byte("x"))
	}
	f.expireAll()

	var group sync.WaitGroup
	var swept atomic.Int64
	for range 3 {
		group.Go(func() {
			removed, err := f.Sweep(t.Context())
			if swept.Add(int64(removed)); err != nil {
				t.Error(err)
			}
		})
	}
	var held []blobs.File
	for _, file := range slices.Backward(files) {
		if err := blobs.Hold(f.db, run, []string{file.ID}); err == nil {
			held = append(held, file)
		} else if !errors.Is(err, blobs.ErrNotFound) {
			t.Error(err)
		}
	}
	group.Wait()

	for _, file := range held {
		_, err := f.read(file)
		f.must(err)
	}
	if rows := f.count("rundesk.files"); int(swept.Load())+len(held) != len(files) || rows != len(held) {
		t.Errorf("of %d files, %d were swept, %d held and %d are left", len(files), swept.Load(), len(held), rows)
	}
}

func TestSweepLeavesABackendItLacks(t *testing.T) {
	f := newFixture(t)
	f.stage("directory", []byte("x"))
	f.expireAll()
	for _, backends := range []map[string]blobs.Backend{nil, {"postgres": blobs.Postgres(f.db)}} {
		if removed, err := blobs.New(f.db, backends).Sweep(t.Context()); removed != 0 || err != nil {
			t.Errorf("got %d, %v", removed, err)
		}
	}
	f.wantSwept(1)
}

func TestAFailedRemovalSparesTheOthersAndIsTriedAgain(t *testing.T) {
	f := newFixture(t)
	stuck, down := f.stage("postgres", []byte("x")), errors.New("storage is down")
	f.stage("postgres", []byte("y"))
	f.expireAll()
	removed, err := f.hooked(func(id string) error {
		if id == stuck.ID {
			return down
		}
		return nil
	}).Sweep(t.Context())
	if removed != 1 || !errors.Is(err, down) {
		t.Errorf("got %d, %v", removed, err)
	}
	f.wantSwept(0)
	f.expireAll()
	f.wantSwept(1)
	f.wantNothingStored()
}

func TestAnUploadWhoseProcessDiedIsSwept(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		var upload sync.WaitGroup
		upload.Go(func() {
			_, err := f.Stage(f.Context(), blobs.Upload{Backend: backend}, io.MultiReader(noise(megabyte), then(runtime.Goexit)))
			f.Errorf("Stage returned %v", err)
		})
		upload.Wait()
		var id string
		f.must(f.db.Raw(`SELECT id FROM rundesk.files`).Scan(&id).Error)
		if _, err := f.Staged(f.Context(), id, "", ""); !errors.Is(err, blobs.ErrNotFound) {
			f.Errorf("half a file was offered: %v", err)
		}
		f.expireAll()
		f.wantSwept(1)
		f.wantNothingStored()
	})
}

func TestAnUploadSweptHalfwayFails(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		sweep := then(func() { f.expireAll(); f.wantSwept(1) })
		if file, err := f.Stage(f.Context(), blobs.Upload{Backend: backend}, io.MultiReader(noise(megabyte), sweep, noise(megabyte))); err == nil {
			f.Errorf("got %v", file)
		}
		f.wantNothingStored()
	})
}
