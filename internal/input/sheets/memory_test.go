package sheets

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

const (
	manyRows   = 9_000 // of 1 kB each
	memoryRoom = 6 << 20
)

func longText(i int) string { return fmt.Sprint("row ", i, strings.Repeat("x", 1000)) }

func TestWritingKeepsMemoryFlat(t *testing.T) {
	for _, format := range []string{CSV, XLSX} {
		before := liveBytes()
		w, err := NewWriter(io.Discard, format, []string{"sku"})
		must(t, err)
		for i := range manyRows {
			must(t, w.Write([]Cell{{Text: longText(i)}}))
		}
		if held := liveBytes() - before; held > memoryRoom {
			t.Errorf("%s holds %d bytes", format, held)
		}
		must(t, w.Close())
	}
}

func TestReadingKeepsMemoryFlat(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	scattered := func(i int) int { return i * 7919 % manyRows }
	var lines, rows, shared strings.Builder
	for i := range manyRows {
		fmt.Fprintln(&lines, longText(scattered(i)))
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, scattered(i))
		fmt.Fprintf(&shared, "<si><t>%s</t></si>", longText(i))
	}
	files := []string{"\ufeffsku\n" + lines.String(), bookOf(t, headerRowXML+rows.String(), shared.String())}
	for _, file := range files {
		before, count := liveBytes(), 0
		s, err := Open(strings.NewReader(file), int64(len(file)), Options{}, nil)
		must(t, err)
		for row, err := range s.Rows() {
			must(t, err)
			if row.Cells[0].Text != longText(scattered(count)) {
				t.Fatalf("row %d is %.20q", row.Number, row.Cells[0].Text)
			}
			if count++; count == manyRows {
				if held := liveBytes() - before; held > memoryRoom {
					t.Errorf("%s holds %d bytes", s.Detected().Format, held)
				}
			}
		}
		must(t, s.Close())
		if left, _ := os.ReadDir(temporary); len(left) > 0 || count != manyRows {
			t.Errorf("read %d rows and left %v", count, left)
		}
	}
}
