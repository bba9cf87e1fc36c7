package blobs_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

const megabyte = 1 << 20

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{1}), size) }

func TestAnyBytesComeBack(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		for _, size := range []int64{0, 1, 511, 512, 513, megabyte/2 - 1, megabyte / 2, megabyte/2 + 1, megabyte, megabyte + 1, 8 * megabyte, 8*megabyte + 1} {
			content, _ := io.ReadAll(noise(size))
			file, err := f.Stage(f.Context(), blobs.Upload{Backend: backend, Limit: size}, iotest.DataErrReader(bytes.NewReader(content)))
			f.must(err)
			if got, err := f.read(file); err != nil || !bytes.Equal(got, content) || file.Size != size {
				f.Errorf("%d bytes came back as %d, of size %d: %v", size, len(got), file.Size, err)
			}
		}
	})
}

func TestMemoryStaysFlat(t *testing.T) {
	slowtest.Skip(t)
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	eachBackend(t, func(f fixture, backend string) {
		before, growth := liveHeap(), int64(0)
		measure := func() { growth = max(growth, liveHeap()-before) }
		var parts []io.Reader
		for range 20 {
			parts = append(parts, noise(10*megabyte), then(measure))
		}
		sent, received := sha256.New(), sha256.New()
		file, err := f.Stage(f.Context(), blobs.Upload{Backend: backend}, io.TeeReader(io.MultiReader(parts...), sent))
		f.must(err)
		content, err := f.Open(f.Context(), file)
		f.must(err)
		defer content.Close()
		for range 20 {
			_, err := io.CopyN(received, content, 10*megabyte)
			f.must(err)
			measure()
		}
		f.Logf("200 MB added %d KB of live heap", growth>>10)
		if growth >= 32*megabyte || !bytes.Equal(sent.Sum(nil), received.Sum(nil)) {
			f.Errorf("the heap grew by %d bytes; sent %x, received %x", growth, sent.Sum(nil), received.Sum(nil))
		}
		f.expireAll()
		f.wantSwept(1)
		f.wantNothingStored()
	})
}

func TestAnUploadPastItsLimitIsCutOffAndRemoved(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		for _, limit := range []int64{10, 2 * megabyte} {
			source := &io.LimitedReader{R: noise(9 * megabyte), N: 9 * megabyte}
			_, err := f.Stage(f.Context(), blobs.Upload{Backend: backend, Limit: limit}, source)
			if read := 9*megabyte - source.N; !errors.Is(err, blobs.ErrTooLarge) || read != limit+1 {
				f.Errorf("limit %d: got %v after %d bytes", limit, err, read)
			}
			f.wantNothingStored()
		}
	})
}

func TestAnInterruptedUploadLeavesNothing(t *testing.T) {
	eachBackend(t, func(f fixture, backend string) {
		for _, size := range []int64{100, megabyte + 100, 9 * megabyte} {
			dropped := io.MultiReader(noise(size), iotest.ErrReader(io.ErrUnexpectedEOF))
			if _, err := f.Stage(f.Context(), blobs.Upload{Backend: backend}, dropped); !errors.Is(err, io.ErrUnexpectedEOF) {
				f.Errorf("dropped after %d bytes: got %v", size, err)
			}
			ctx, cancel := context.WithCancel(f.Context())
			cancelled := io.MultiReader(noise(size), then(cancel), noise(megabyte))
			if _, err := f.Stage(ctx, blobs.Upload{Backend: backend}, cancelled); !errors.Is(err, context.Canceled) {
				f.Errorf("cancelled after %d bytes: got %v", size, err)
			}
			f.wantNothingStored()
		}
	})
}

type lazyBackend struct{ blobs.Backend }

func (lazyBackend) Put(context.Context, string, io.Reader) error { return nil }

func TestStageFailsWithoutAWorkingBackend(t *testing.T) {
	f := newFixture(t)
	store := blobs.New(f.db, map[string]blobs.Backend{"lazy": lazyBackend{blobs.Postgres(f.db)}})
	for backend, want := range map[string]string{"lazy": "stopped reading", "s3": `named "s3"`} {
		for _, size := range []int64{10, megabyte} {
			if _, err := store.Stage(t.Context(), blobs.Upload{Backend: backend}, noise(size)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %d bytes: got %v, want %q", backend, size, err, want)
			}
		}
	}
	f.wantNothingStored()
}

func TestNoConnectionIsHeldWhileWaitingOnEitherEnd(t *testing.T) {
	f := newFixture(t)
	pool, err := f.db.DB()
	f.must(err)
	wantIdle := func() {
		if inUse := pool.Stats().InUse; inUse != 0 {
			t.Errorf("%d connections are in use", inUse)
		}
	}
	// What has come is still being written when the sender stalls, so that must end with no more from the sender.
	stall := func() {
		await.Until(t, "the pieces so far to be stored, and their connections let go", func() bool {
			return f.count("rundesk.file_pieces") == 2 && pool.Stats().InUse == 0
		})
	}
	file, err := f.Stage(t.Context(), blobs.Upload{Backend: "postgres"}, io.MultiReader(noise(megabyte), then(stall), noise(megabyte)))
	f.must(err)
	content, err := f.Open(t.Context(), file)
	f.must(err)
	defer content.Close()
	_, err = io.CopyN(io.Discard, content, megabyte+1)
	f.must(err)
	wantIdle()
}

func TestDamagedContentIsAnError(t *testing.T) {
	f := newFixture(t)
	gap, short, long := f.stage("postgres", make([]byte, 2*megabyte)), f.stage("directory", []byte("abc")), f.stage("directory", []byte("abc"))
	f.must(f.db.Exec(`DELETE FROM rundesk.file_pieces WHERE number = 1`).Error)
	f.must(os.Truncate(filepath.Join(f.folder, short.ID), 2))
	f.must(os.Truncate(filepath.Join(f.folder, long.ID), 4))
	for want, file := range map[string]blobs.File{"ends after 524288": gap, "ends after 2 of its 3": short, "longer than": long} {
		if _, err := f.read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, file := range []blobs.File{{ID: uuid.NewString(), Backend: "postgres"}, {ID: uuid.NewString(), Backend: "directory"}, {ID: "../files", Backend: "directory"}} {
		if _, err := f.read(file); !errors.Is(err, blobs.ErrNotFound) {
			t.Errorf("%v: got %v", file, err)
		}
	}
}

func TestADirectoryIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	f := newFixture(t)
	file := f.stage("directory", nil)
	for path, want := range map[string]os.FileMode{f.folder: 0o700, filepath.Join(f.folder, file.ID): 0o600} {
		info, err := os.Stat(path)
		f.must(err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestAStagedFileIsOnlyForItsOwnerAndTenantUntilItExpires(t *testing.T) {
	f := newFixture(t)
	file, err := f.Stage(t.Context(), blobs.Upload{Backend: "postgres", Name: `C:\in\a.csv`, ContentType: "image/png", OwnerID: "ada", TenantID: "t1"}, strings.NewReader("a,b"))
	f.must(err)
	want := blobs.File{ID: file.ID, Backend: "postgres", Name: "a.csv", ContentType: "text/csv", Size: 3}
	if got, err := f.Staged(t.Context(), file.ID, "ada", "t1"); got != want || file != want {
		t.Errorf("staged %v and found %v, %v; want %v", file, got, err, want)
	}
	if f.count(`rundesk.files WHERE expires_at = created_at + interval '24 hours'`) != 1 {
		t.Error("the file does not expire after 24 hours")
	}
	untenanted := f.stage("postgres", nil)
	_, err = f.Staged(t.Context(), untenanted.ID, "ada", "")
	f.must(err)

	wantNotFound := func(id, owner, tenant string) {
		t.Helper()
		if _, err := f.Staged(t.Context(), id, owner, tenant); !errors.Is(err, blobs.ErrNotFound) {
			t.Errorf("Staged(%q, %q, %q) gave %v", id, owner, tenant, err)
		}
	}
	wantNotFound(file.ID, "bob", "t1")
	wantNotFound(file.ID, "ada", "t2")
	wantNotFound(file.ID, "ada", "")
	wantNotFound(untenanted.ID, "ada", "t1")
	wantNotFound("urn:uuid:"+file.ID, "ada", "t1")
	wantNotFound("", "ada", "t1")
	f.expireAll()
	wantNotFound(file.ID, "ada", "t1")
}

func TestPiecesUseLZ4WhereTheServerHasItAndADumpWouldNotAskForIt(t *testing.T) {
	f := newFixture(t)
	f.stage("postgres", bytes.Repeat([]byte("sku,price\n"), 10_000))
	available := f.count("pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)")
	if pieces := f.count("rundesk.file_pieces WHERE pg_column_compression(data) = 'lz4'"); pieces != available {
		t.Errorf("%d pieces use lz4, want %d", pieces, available)
	}
	if columns := f.count("pg_attribute WHERE attcompression = 'l'"); columns > 0 {
		t.Errorf("%d columns need lz4 to be restored", columns)
	}
}
