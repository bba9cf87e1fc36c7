package sheets

import (
	"bufio"
	"errors"
	"io"
	"os"
)

const (
	spoolMemory = 2 << 20 // bytes that stay in memory
	pageSize    = 4 << 10 // bytes read from the file at a time
	pageSlots   = 256     // pages in the cache
)

// spool is a buffer that is written once and then read in any order. Its first spoolMemory
// bytes stay in memory; the rest go to a temporary file and come back through a cache.
type spool struct {
	size   int64
	memory []byte
	file   *os.File
	linked bool // the file could not be removed while open, so close must remove it
	out    *bufio.Writer
	pages  [pageSlots]struct {
		number int64
		bytes  []byte
	}
}

func (s *spool) write(p []byte) error {
	s.size += int64(len(p))
	kept := min(len(p), spoolMemory-len(s.memory))
	s.memory = append(s.memory, p[:kept]...)
	if kept == len(p) {
		return nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "rundesk-sheet-")
		if err != nil {
			return storageError{err}
		}
		s.file = file
		s.out = bufio.NewWriterSize(file, 64<<10)
		// Where an open file can be removed, not even a crash leaves it behind.
		s.linked = os.Remove(file.Name()) != nil
	}
	if _, err := s.out.Write(p[kept:]); err != nil {
		return storageError{err}
	}
	return nil
}

// flush ends the writing. It must come before any read.
func (s *spool) flush() error {
	if s.out == nil {
		return nil
	}
	if err := s.out.Flush(); err != nil {
		return storageError{err}
	}
	return nil
}

// read fills into with the bytes from offset on.
func (s *spool) read(into []byte, offset int64) error {
	if offset < int64(len(s.memory)) {
		n := copy(into, s.memory[offset:])
		into = into[n:]
		offset += int64(n)
	}
	offset -= spoolMemory // now within the file
	for len(into) > 0 {
		number := offset / pageSize
		page := &s.pages[number%pageSlots]
		if page.bytes == nil {
			page.number, page.bytes = -1, make([]byte, pageSize)
		}
		if page.number != number {
			page.number = -1
			if _, err := s.file.ReadAt(page.bytes, number*pageSize); err != nil && !errors.Is(err, io.EOF) {
				return storageError{err}
			}
			page.number = number
		}
		n := copy(into, page.bytes[offset%pageSize:])
		into = into[n:]
		offset += int64(n)
	}
	return nil
}

func (s *spool) close() error {
	file := s.file
	if file == nil {
		return nil
	}
	s.file = nil
	err := file.Close()
	if s.linked {
		err = errors.Join(err, os.Remove(file.Name()))
	}
	return err
}
