package blobs

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// senderError is an error from reading an upload. A lost database
// connection gives the same errors, so they cannot be told by their kind.
type senderError struct{ error }

func (e senderError) Unwrap() error { return e.error }

// FromSender reports whether Stage failed because the content could not be read, and not because it could not be stored.
func FromSender(err error) bool {
	_, ok := errors.AsType[senderError](err)
	return ok
}

// uploadReader counts an upload's bytes, and cuts it off at its limit or when ctx ends. It remembers how the upload ended,
// so that Stage does not depend on a backend to pass that on.
type uploadReader struct {
	ctx    context.Context
	source io.Reader
	limit  int64 // 0 for none
	count  int64
	end    error
}

func (r *uploadReader) Read(p []byte) (int, error) {
	if r.end == nil {
		r.end = r.ctx.Err()
	}
	if r.end != nil {
		return 0, r.end
	}
	if room := r.limit - r.count; r.limit > 0 && int64(len(p)) > room {
		p = p[:room+1]
	}
	var n int
	n, r.end = r.source.Read(p)
	if r.end != nil && r.end != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not an end
		r.end = senderError{r.end}
	}
	r.count += int64(n)
	if r.limit > 0 && r.count > r.limit {
		r.end = ErrTooLarge
	}
	return n, r.end
}

// exactReader turns content of the wrong length into an error.
type exactReader struct {
	io.ReadCloser
	store *Store
	file  File
	count int64
}

func (r *exactReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.count += int64(n)
	switch {
	case r.count > r.file.Size:
		return 0, fmt.Errorf("file %s is longer than its %d bytes", r.file.ID, r.file.Size)
	case err == io.EOF && r.count < r.file.Size:
		// Not io.ErrUnexpectedEOF, which callers of io.ReadFull take for a normal end.
		return n, fmt.Errorf("file %s ends after %d of its %d bytes", r.file.ID, r.count, r.file.Size)
	}
	return n, r.store.logged(err)
}

// fill reads until buffer is full or source ends. Unlike io.ReadFull it tells a
// clean end from a dropped connection, which also reads as io.ErrUnexpectedEOF.
func fill(source io.Reader, buffer []byte) (data []byte, ended bool, err error) {
	length := 0
	for length < len(buffer) {
		n, err := source.Read(buffer[length:])
		length += n
		if err == io.EOF {
			return buffer[:length], true, nil
		}
		if err != nil {
			return nil, false, err
		}
	}
	return buffer, false, nil
}
