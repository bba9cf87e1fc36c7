package blobs_test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/testkit/s3test"
	"github.com/rundesk/rundesk/s3storage"
)

var realS3 = flag.String("s3", "", "host and port of a real S3 server to test over HTTP, with the bucket and the keys of package s3test")

// serveFakeS3 is the argument with which this program is the fake server, until its input ends.
const serveFakeS3 = "serve-fake-s3"

func fakeS3Main() {
	server := s3test.New()
	server.Start()
	fmt.Println(server.Listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// startFakeS3 uses another process, since the fake keeps files in memory and a test measures this one's.
func (f fixture) startFakeS3() (address string) {
	command := exec.Command(os.Args[0], serveFakeS3)
	input, err := command.StdinPipe()
	f.must(err)
	output, err := command.StdoutPipe()
	f.must(err)
	f.must(command.Start())
	f.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	address, err = bufio.NewReader(output).ReadString('\n')
	f.must(err)
	return strings.TrimSpace(address)
}

// bucket is one test's part of a bucket.
type bucket struct {
	client *minio.Client
	prefix string
}

// newS3Fixture is a fixture whose one backend is named s3.
func newS3Fixture(t *testing.T) fixture {
	f, address := newFixture(t), *realS3
	if address == "" {
		address = f.startFakeS3()
	}
	f.bucket = &bucket{prefix: uuid.NewString() + "/"}
	storage, err := s3storage.New(s3storage.Config{
		Endpoint: "http://" + address, Bucket: s3test.Bucket, Prefix: f.bucket.prefix, AccessKey: s3test.AccessKey, SecretKey: s3test.SecretKey,
	})
	f.must(err)
	f.Store = blobs.New(f.db, map[string]blobs.Backend{"s3": storage})
	f.bucket.client, err = minio.New(address, &minio.Options{
		Creds: credentials.NewStaticV4(s3test.AccessKey, s3test.SecretKey, ""), Transport: &http.Transport{DisableKeepAlives: true},
	})
	f.must(err)
	return f
}

// leftInBucket counts objects and unfinished uploads.
func (f fixture) leftInBucket() (count int) {
	f.Helper()
	if f.bucket == nil {
		return 0
	}
	for object := range f.bucket.client.ListObjects(f.Context(), s3test.Bucket, minio.ListObjectsOptions{Prefix: f.bucket.prefix, Recursive: true}) {
		f.must(object.Err)
		count++
	}
	for upload := range f.bucket.client.ListIncompleteUploads(f.Context(), s3test.Bucket, f.bucket.prefix, true) {
		// The fake's answer for a bucket that has never had one.
		if minio.ToErrorResponse(upload.Err).Code != minio.NoSuchUpload {
			f.must(upload.Err)
			count++
		}
	}
	return count
}

func TestPartsThatADeadProcessLeftInS3AreSwept(t *testing.T) {
	f := newS3Fixture(t)
	file := f.stage("s3", nil)
	core, key := minio.Core{Client: f.bucket.client}, f.bucket.prefix+file.ID
	f.must(core.RemoveObject(t.Context(), s3test.Bucket, key, minio.RemoveObjectOptions{}))
	if _, err := f.read(file); !errors.Is(err, blobs.ErrNotFound) {
		t.Errorf("reading an object that is gone gave %v", err)
	}
	upload, err := core.NewMultipartUpload(t.Context(), s3test.Bucket, key, minio.PutObjectOptions{})
	f.must(err)
	_, err = core.PutObjectPart(t.Context(), s3test.Bucket, key, upload, 1, noise(megabyte), megabyte, minio.PutObjectPartOptions{DisableContentSha256: true})
	f.must(err)
	if left := f.leftInBucket(); left != 1 {
		t.Fatalf("the bucket has %d unfinished uploads, want 1", left)
	}
	f.expireAll()
	f.wantSwept(1)
	f.wantNothingStored()
}
