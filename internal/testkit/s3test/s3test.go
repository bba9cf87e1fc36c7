// Package s3test is a fake S3 server on loopback, for tests.
package s3test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The fake takes any key. Tests give these, so that no client looks for others.
const (
	AccessKey = "test-access-key"
	SecretKey = "test-secret-key"
	Region    = "us-east-1"
	Bucket    = "files"
)

// Server has one bucket, in memory.
type Server struct {
	*httptest.Server
	backend *s3mem.Backend
	fault   atomic.Pointer[http.HandlerFunc]
}

// New returns a server that has not been started.
func New() *Server {
	s := &Server{backend: s3mem.New()}
	_ = s.backend.CreateBucket(Bucket) // Fails only if it exists.
	fake := gofakes3.New(s.backend).Server()
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := s.fault.Load(); fault != nil {
			(*fault)(w, r)
			return
		}
		fake.ServeHTTP(w, r)
	}))
	return s
}

// Break has a handler answer every request, until Mend.
func (s *Server) Break(answer http.HandlerFunc) { s.fault.Store(&answer) }

// Mend undoes Break.
func (s *Server) Mend() { s.fault.Store(nil) }

// Refuse answers as S3 does to a key without the permission.
func Refuse(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusForbidden)
	_, _ = w.Write([]byte("<Error><Code>AccessDenied</Code><Message>Access Denied.</Message></Error>"))
}

// HangUp drops the connection.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Keys lists the bucket's objects.
func (s *Server) Keys(t testing.TB) (keys []string) {
	t.Helper()
	list, err := s.backend.ListBucket(Bucket, nil, gofakes3.ListBucketPage{})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}
