package forms

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	kilobyte = 1024
	megabyte = kilobyte * kilobyte
)

var (
	sizeUnits   = []string{"B", "KB", "MB", "GB", "TB"}
	sizePattern = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?([KMGT]?B)$`)
)

// FormatSize writes a size as "512 bytes", "1.5 KB" or "10 MB". A KB is 1,024 bytes.
func FormatSize(bytes int64) string {
	if bytes < kilobyte {
		return words.Count(int(bytes), "byte", "bytes")
	}
	size, unit := float64(bytes), 0
	for math.Round(size*10)/10 >= kilobyte && unit < len(sizeUnits)-1 {
		size /= kilobyte
		unit++
	}
	return strconv.FormatFloat(math.Round(size*10)/10, 'f', -1, 64) + " " + sizeUnits[unit]
}

func setSize(f *Field, value string) error {
	if match := sizePattern.FindStringSubmatch(strings.ToUpper(value)); match != nil {
		count, _ := strconv.ParseFloat(match[1], 64)
		bytes := count * math.Pow(kilobyte, float64(slices.Index(sizeUnits, match[2])))
		if bytes >= 1 && bytes < 1<<62 {
			f.MaxSize = int64(bytes)
			return nil
		}
	}
	return fmt.Errorf("%q must be a size such as 500KB or 10MB", value)
}
