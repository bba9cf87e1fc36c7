package blobs_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, serveFakeS3) {
		fakeS3Main()
		return
	}
	os.Exit(pgtest.Main(m))
}

type fixture struct {
	*testing.T
	*blobs.Store
	db     *gorm.DB
	folder string
	bucket *bucket
}

func newFixture(t *testing.T) fixture {
	db, folder := pgtest.Open(t, pgtest.URL(t)), t.TempDir()+"/files"
	store := blobs.New(db, map[string]blobs.Backend{"postgres": blobs.Postgres(db), "directory": blobs.Directory(folder)})
	return fixture{t, store, db, folder, nil}
}

func eachBackend(t *testing.T, test func(f fixture, backend string)) {
	for _, backend := range []string{"postgres", "directory"} {
		t.Run(backend, func(t *testing.T) { test(newFixture(t), backend) })
	}
	t.Run("s3", func(t *testing.T) { test(newS3Fixture(t), "s3") })
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) stage(backend string, content []byte) blobs.File {
	f.Helper()
	file, err := f.Stage(f.Context(), blobs.Upload{Backend: backend, Name: "a.bin", OwnerID: "ada"}, bytes.NewReader(content))
	f.must(err)
	return file
}

func (f fixture) read(file blobs.File) ([]byte, error) {
	content, err := f.Open(f.Context(), file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (f fixture) count(from string) (n int) {
	f.Helper()
	f.must(f.db.Raw("SELECT count(*) FROM " + from).Scan(&n).Error)
	return n
}

func (f fixture) expireAll() {
	f.Helper()
	f.must(f.db.Exec(`UPDATE rundesk.files SET expires_at = now() WHERE expires_at IS NOT NULL`).Error)
}

func (f fixture) wantSwept(want int) {
	f.Helper()
	if removed, err := f.Sweep(f.Context()); removed != want || err != nil {
		f.Fatalf("Sweep gave %d, %v; want %d", removed, err, want)
	}
}

func (f fixture) wantNothingStored() {
	f.Helper()
	onDisk, _ := os.ReadDir(f.folder) // it need not exist
	if rows, pieces := f.count("rundesk.files"), f.count("rundesk.file_pieces"); rows+pieces+len(onDisk) > 0 {
		f.Errorf("%d rows, %d pieces and %d files on disk are left", rows, pieces, len(onDisk))
	}
	if left := f.leftInBucket(); left > 0 {
		f.Errorf("%d objects and unfinished uploads are left in the bucket", left)
	}
}

// newRun inserts a run for files to belong to. Only its id matters, so the
// test's database is relieved of the other columns' NOT NULL.
func (f fixture) newRun() string {
	f.Helper()
	var changes []string
	f.must(f.db.Raw(`SELECT format('ALTER %I DROP NOT NULL', attname) FROM pg_attribute
		WHERE attrelid = 'rundesk.runs'::regclass AND attnum > 0 AND attnotnull
		AND attname <> 'id' AND NOT atthasdef AND attidentity = ''`).Scan(&changes).Error)
	if len(changes) > 0 {
		f.must(f.db.Exec("ALTER TABLE rundesk.runs " + strings.Join(changes, ", ")).Error)
	}
	id := uuid.NewString()
	f.must(f.db.Exec(`INSERT INTO rundesk.runs (id, mode, queued_at, expires_at) VALUES (?, 'async', now(), now())`, id).Error)
	return id
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }

// then is an empty reader that calls do when it is reached.
func then(do func()) io.Reader {
	return readerFunc(func([]byte) (int, error) { do(); return 0, io.EOF })
}
