package s3storage_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/testkit/s3test"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/s3storage"
)

// What every storage must do is tested in internal/store/blobs, for this one too.

func configFor(endpoint string) s3storage.Config {
	return s3storage.Config{Endpoint: endpoint, Bucket: s3test.Bucket, Region: s3test.Region, AccessKey: s3test.AccessKey, SecretKey: s3test.SecretKey}
}

func open(t *testing.T, config s3storage.Config) *s3storage.Storage {
	t.Helper()
	storage, err := s3storage.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return storage
}

func read(t *testing.T, storage *s3storage.Storage, id string) ([]byte, error) {
	content, err := storage.Open(t.Context(), id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

var large = bytes.Repeat([]byte("0123456789"), 900_000)

func TestAServerThatIsDownSilentOrRefusingIsUnavailable(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	silent := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	for cause, fault := range map[string]http.HandlerFunc{"connection refused": nil, "Access Denied": s3test.Refuse, "timeout": silent} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			server := s3test.New()
			server.Start()
			defer server.Close()
			config := configFor(server.URL)
			server.Break(fault)
			switch cause {
			case "connection refused":
				server.Close()
			case "timeout":
				config.Timeout = 100 * time.Millisecond
			}
			storage := open(t, config)
			_, readErr := read(t, storage, "id")
			for operation, err := range map[string]error{
				"Put": storage.Put(t.Context(), "id", strings.NewReader("x")), "Put in parts": storage.Put(t.Context(), "id", bytes.NewReader(large)),
				"Open": readErr, "Delete": storage.Delete(t.Context(), "id"),
			} {
				if !errors.Is(err, blobs.ErrUnavailable) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), s3test.SecretKey) {
					t.Errorf("%s gave %v", operation, err)
				}
			}
		})
	}
}

func TestADownloadThatStallsIsAnError(t *testing.T) {
	t.Parallel()
	server := s3test.New()
	server.Start()
	defer server.Close()
	server.Break(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "10")
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		_, _ = w.Write([]byte("half"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	config := configFor(server.URL)
	config.Timeout = time.Second
	if got, err := read(t, open(t, config), "id"); string(got) != "half" || !errors.Is(err, blobs.ErrUnavailable) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOverTLSTheCertificateIsCheckedAndHalfAFileIsNotStored(t *testing.T) {
	t.Parallel()
	server := s3test.New()
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	config := configFor(server.URL)
	if err := open(t, config).Put(t.Context(), "id", strings.NewReader("x")); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown certificate: %v", err)
	}
	config.TLS, config.Prefix = &tls.Config{RootCAs: x509.NewCertPool()}, "in/"
	config.TLS.RootCAs.AddCert(server.Certificate())
	storage := open(t, config)
	err := storage.Put(t.Context(), "whole", bytes.NewReader(large))
	if got, readErr := read(t, storage, "whole"); err != nil || !bytes.Equal(got, large) {
		t.Errorf("%d bytes came back: %v, %v", len(got), err, readErr)
	}
	err = storage.Put(t.Context(), "half", io.MultiReader(bytes.NewReader(large), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if keys := strings.Join(server.Keys(t), " "); !errors.Is(err, io.ErrUnexpectedEOF) || keys != "in/whole" {
		t.Errorf("got %v, and the keys %s", err, keys)
	}
}

func TestNewNamesTheFieldAtFault(t *testing.T) {
	for field, spoil := range map[string]func(*s3storage.Config){
		"Endpoint":  func(c *s3storage.Config) { c.Endpoint += "/files" },
		"Bucket":    func(c *s3storage.Config) { c.Bucket = "" },
		"SecretKey": func(c *s3storage.Config) { c.SecretKey = "" },
		"Timeout":   func(c *s3storage.Config) { c.Timeout = -1 },
	} {
		config := configFor("http://127.0.0.1:8333")
		spoil(&config)
		if _, err := s3storage.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestKeysAreAskedForAgainOnlyWhenTheyAreAboutToExpire(t *testing.T) {
	t.Parallel()
	server := s3test.New()
	server.Start()
	defer server.Close()
	tokens := make(chan string, 10)
	server.Break(func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("X-Amz-Security-Token")
		s3test.Refuse(w, r)
	})
	issued := []s3storage.Keys{
		{},
		{AccessKey: "a", SecretKey: "s", SessionToken: "brief", Expires: time.Now().Add(time.Second)},
		{AccessKey: "a", SecretKey: "s", SessionToken: "lasting", Expires: time.Now().Add(time.Hour)},
	}
	storage := open(t, s3storage.Config{
		Endpoint: server.URL, Bucket: s3test.Bucket, Region: s3test.Region,
		Keys: func(context.Context) (next s3storage.Keys, _ error) {
			next, issued = issued[0], issued[1:]
			return next, nil
		},
	})
	if _, err := read(t, storage, "id"); !errors.Is(err, blobs.ErrUnavailable) || !strings.Contains(err.Error(), "no AccessKey") {
		t.Errorf("with empty keys: %v", err)
	}
	for _, want := range []string{"brief", "lasting", "lasting"} {
		if _, err := read(t, storage, "id"); err == nil || !strings.Contains(err.Error(), "Access Denied") {
			t.Fatalf("the server's refusal came as %v", err)
		}
		if got := <-tokens; got != want {
			t.Errorf("the request had the token %q, want %q", got, want)
		}
	}
}
