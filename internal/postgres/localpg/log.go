//go:build unix

package localpg

import (
	"errors"
	"io"
	"os"
	"strings"
)

const (
	// maxLogSize is the size past which the log is emptied at the next start.
	maxLogSize  = 10 << 20
	quotedLines = 8
)

// serverLog is the log file, and the place in it where this start begins.
type serverLog struct {
	file   *os.File
	offset int64
}

// openLog opens the server's log for appending, and empties it first if it has grown past maxLogSize.
func openLog(path string) (*serverLog, error) {
	flags := os.O_RDWR | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	offset, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &serverLog{file: file, offset: offset}, nil
}

// tail returns the last lines that this start has logged, to quote in an error.
func (l *serverLog) tail() string {
	written, err := io.ReadAll(io.NewSectionReader(l.file, l.offset, maxLogSize))
	if err != nil {
		return err.Error()
	}
	return lastLines(string(written))
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-quotedLines):], "\n")
}
