// Package s3storage keeps uploads and results in a bucket of Amazon S3, or of a server that speaks its protocol.
//
// Name the storage in rundesk.Config.Storage, and choose it with DefaultStorage. Rundesk removes each
// object when its file expires, so the bucket needs no lifecycle rule.
package s3storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/rundesk/rundesk/internal/store/blobs"
)

// Config says where the bucket is, and how to sign in to it.
type Config struct {
	// Endpoint is required. It is an address with no path, such as "https://s3.eu-west-1.amazonaws.com".
	Endpoint string
	// Bucket is required, and must exist.
	Bucket string
	// Prefix begins each object's key, such as "rundesk/". The rest is the file's id.
	Prefix string
	// Region is asked of the server if it is not set.
	Region string

	// AccessKey and SecretKey are required, unless there is Keys. None are ever looked for by default.
	AccessKey, SecretKey string
	// Keys is for keys that change, such as those of an IAM role. It is asked again shortly before they expire.
	Keys func(ctx context.Context) (Keys, error)

	// TLS, if set, replaces the system's roots and defaults.
	TLS *tls.Config
	// Timeout is how long the server may be silent before a request fails. The default is 15 seconds.
	Timeout time.Duration
}

// Storage is a rundesk.Storage. It is safe for concurrent use.
type Storage struct {
	client         minio.Core
	bucket, prefix string
}

const (
	// partSize is what an upload holds in memory. S3 takes 10,000 parts, which makes 80 GB.
	partSize = 8 << 20
	// smallFile is the most that is sent in one request, where parts take three.
	smallFile = 1 << 20
	// tries is how often a request is made before its error is returned.
	tries = 3
)

// New checks a Config. It makes no request, so an application starts while the server is down.
func New(config Config) (*Storage, error) {
	endpoint, err := url.Parse(config.Endpoint)
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "" || endpoint.User != nil || len(endpoint.Path) > 1 {
		return nil, errors.New("s3storage: Endpoint must be an address with no path, such as https://s3.eu-west-1.amazonaws.com")
	}
	if err := s3utils.CheckValidBucketName(config.Bucket); err != nil {
		return nil, fmt.Errorf("s3storage: Bucket is %q: %w", config.Bucket, err)
	}
	if config.Keys == nil && (config.AccessKey == "" || config.SecretKey == "") {
		return nil, errors.New("s3storage: set both AccessKey and SecretKey, or Keys")
	}
	if config.Timeout < 0 {
		return nil, errors.New("s3storage: Timeout cannot be negative")
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:  config.credentials(),
		Secure: endpoint.Scheme == "https", Region: config.Region, MaxRetries: tries,
		Transport: newTransport(config.TLS, cmp.Or(config.Timeout, 15*time.Second)),
	})
	if err != nil {
		return nil, fmt.Errorf("s3storage: %w", err)
	}
	return &Storage{client: *client, bucket: config.Bucket, prefix: config.Prefix}, nil
}

// Put streams content to the bucket, a part at a time.
func (s *Storage) Put(ctx context.Context, id string, content io.Reader) error {
	source := &watchedReader{Reader: content}
	var head bytes.Buffer
	size, err := io.CopyN(&head, source, smallFile+1)
	if source.err != nil {
		return source.err
	}
	var body io.Reader = bytes.NewReader(head.Bytes())
	if err == nil {
		body, size = io.MultiReader(body, source), -1
	}
	// Every server checks an MD5. Not every one reads a body that is signed in chunks.
	options := minio.PutObjectOptions{PartSize: partSize, SendContentMd5: true, DisableContentSha256: true}
	_, err = s.client.Client.PutObject(ctx, s.bucket, s.prefix+id, body, size, options)
	if source.err != nil {
		return source.err
	}
	return s.explain(ctx, err)
}

// Open streams content from the bucket.
func (s *Storage) Open(ctx context.Context, id string) (io.ReadCloser, error) {
	body, _, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+id, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, blobs.ErrNotFound
	}
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return download{body, func(err error) error { return s.explain(ctx, err) }}, nil
}

// Delete removes content, and the parts of an upload whose process has died.
func (s *Storage) Delete(ctx context.Context, id string) error {
	if err := s.client.RemoveObject(ctx, s.bucket, s.prefix+id, minio.RemoveObjectOptions{}); err != nil {
		return s.explain(ctx, err)
	}
	err := s.client.RemoveIncompleteUpload(ctx, s.bucket, s.prefix+id)
	if minio.ToErrorResponse(err).Code == minio.NoSuchUpload {
		return nil
	}
	return s.explain(ctx, err)
}

// explain marks an error of the server's as one that may pass. A refusal counts too, since its operator can mend it.
func (s *Storage) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return blobs.Unavailable(fmt.Errorf("the bucket %s at %s: %w", s.bucket, s.client.EndpointURL().Host, err))
}

// watchedReader keeps the error of its source, and hides its kind: the client
// would take io.ErrUnexpectedEOF for the end, and store half a file.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not an end.
		return n, err
	}
	r.err = err
	return 0, errors.New("the content could not be read")
}

// download is an object's body, whose errors are explained.
type download struct {
	io.ReadCloser
	explain func(error) error
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not an end.
		return n, err
	}
	return n, d.explain(err)
}
