package importer

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"os"
	"slices"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file finds rows that have the same key. All of them fail, since the file does not say which is right, unless the last is to win.

// MaxRepeated is how many rows of a file may share their keys. A file with more is refused.
const MaxRepeated = 1_000

const (
	digestSize = 12
	entrySize  = digestSize + 4 // and the row's number
	// keysInMemory is about how many keys are compared at once.
	keysInMemory = 200_000
)

// keyLog keeps a digest of each row's key in a temporary file, so that memory does not grow with the rows.
type keyLog struct {
	columns []*column
	// tenantCells are part of each key.
	tenantCells []int
	file        *os.File // nil until the first key
	out         *bufio.Writer
	count       int
	// key and values are reused for each row.
	key    []byte
	values [1]string
}

func newKeyLog(reader *Reader) *keyLog {
	return &keyLog{columns: reader.keyColumns(), tenantCells: reader.tenantCells}
}

// keyColumns are those of the Unique fields that the file has.
func (r *Reader) keyColumns() (columns []*column) {
	for _, c := range r.columns {
		if c.field.Unique && c.number > 0 {
			columns = append(columns, c)
		}
	}
	return columns
}

// add logs a row, unless its key is blank.
func (l *keyLog) add(row sheets.Row) (err error) {
	l.key = l.key[:0]
	for _, c := range l.columns {
		cell := c.cell(row.Cells)
		values, problem := c.read(l.values[:0], cell)
		if !problem.IsZero() { // it may only be waiting for the column's convention
			values = []string{cell.Text}
		}
		l.key = append(append(l.key, c.field.Normalize(values, nil)...), 0)
	}
	if len(l.key) == len(l.columns) {
		return nil
	}
	for _, i := range l.tenantCells {
		l.key = append(append(l.key, row.Cells[i].Text...), 0)
	}
	if l.file == nil {
		if l.file, err = os.CreateTemp("", "rundesk-keys-"); err != nil {
			return err
		}
		// Where the system allows it, nothing is then left behind by a crash.
		_ = os.Remove(l.file.Name())
		l.out = bufio.NewWriterSize(l.file, 64<<10)
	}
	l.count++
	digest := sha256.Sum256(l.key)
	l.key = binary.BigEndian.AppendUint32(append(l.key[:0], digest[:digestSize]...), uint32(row.Number)) //nolint:gosec // a file has fewer rows
	_, err = l.out.Write(l.key)
	return err
}

func (l *keyLog) close() {
	if l.file != nil {
		_ = l.file.Close() // nothing more is read from it
		_ = os.Remove(l.file.Name())
	}
}

// repeats returns what Plan.Repeated holds. It stops once it has more than MaxRepeated rows.
// It reads the log several times, each for a share of the digests.
func (l *keyLog) repeats(ctx context.Context) (map[int]int, error) {
	if l.file == nil {
		return nil, nil
	}
	if err := l.out.Flush(); err != nil {
		return nil, err
	}
	repeated, first := map[int]int{}, map[[digestSize]byte]int32{}
	shares := l.count/keysInMemory + 1
	block := make([]byte, 4096*entrySize)
	size := int64(l.count) * entrySize
	for share := 0; share < shares && ctx.Err() == nil; share++ {
		clear(first)
		for at := int64(0); at < size; at += int64(len(block)) {
			read := block[:min(int64(len(block)), size-at)]
			if _, err := l.file.ReadAt(read, at); err != nil {
				return nil, err
			}
			for entry := range slices.Chunk(read, entrySize) {
				if int(binary.BigEndian.Uint16(entry))%shares == share && len(repeated) <= MaxRepeated {
					noteKey(entry, first, repeated)
				}
			}
		}
	}
	return repeated, ctx.Err()
}

// noteKey adds an entry of the log to the first rows of their keys, or else to the repeated ones.
func noteKey(entry []byte, first map[[digestSize]byte]int32, repeated map[int]int) {
	digest, row := [digestSize]byte(entry), int(binary.BigEndian.Uint32(entry[digestSize:]))
	earlier := int(first[digest])
	if earlier == 0 {
		first[digest] = int32(row) //nolint:gosec // a file has fewer rows
		return
	}
	repeated[row] = earlier
	if repeated[earlier] == 0 {
		repeated[earlier] = row
	}
}

// recordRepeats gives the plan and the reader the rows that share a key, or blocks a file that has too many.
func (r *Report) recordRepeats(ctx context.Context, reader *Reader, keys *keyLog) error {
	repeated, err := keys.repeats(ctx)
	if err != nil || len(repeated) == 0 {
		return err
	}
	if reader.lastWins {
		r.Plan.InOrder = true
		r.Plan.Warnings = append(r.Plan.Warnings, warnOfRepeats(repeated, reader.keyName()))
		return nil
	}
	r.Plan.Repeated, reader.repeated = repeated, repeated
	if len(repeated) > MaxRepeated {
		row := slices.Min(slices.Collect(maps.Keys(repeated)))
		r.Blockers = append(r.Blockers, blockerf("More than %s rows have the same %s as another, such as rows %d and %d. Keep one row for each.",
			message.Number(MaxRepeated), reader.keyName(), row, repeated[row]))
	}
	return nil
}

// warnOfRepeats names the first rows that share a key and are all applied.
func warnOfRepeats(repeated map[int]int, key message.Text) message.Text {
	const mostNamed = 10
	var pairs []message.Text
	for _, row := range slices.Sorted(maps.Keys(repeated)) {
		if earlier := repeated[row]; earlier < row {
			pairs = append(pairs, message.New("rows %d and %d", earlier, row))
		}
	}
	if len(pairs) > mostNamed {
		pairs = append(pairs[:mostNamed], message.New("and more"))
	}
	return message.New("Some rows have the same %s: %s. They are applied in order, so the last one's values stay.", key, message.Join("; ", pairs...))
}

func (r *Reader) keyName() message.Text {
	var names []message.Text
	for _, c := range r.keyColumns() {
		names = append(names, c.name)
	}
	return message.Join(", ", names...)
}

// repeatedKey is the problem of a row that is in Plan.Repeated.
func (r *Reader) repeatedKey(row int) message.Text {
	other := r.repeated[row]
	return message.New("Rows %d and %d have the same %s. Keep one of them.", min(row, other), max(row, other), r.keyName())
}
