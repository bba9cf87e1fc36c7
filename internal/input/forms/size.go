package forms

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

const (
	kilobyte = 1024
	megabyte = kilobyte * kilobyte
)

var (
	sizeUnits   = []string{"B", "KB", "MB", "GB", "TB"}
	sizePattern = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?([KMGT]?B)$`)
)

// FormatSize is [message.Size] in English.
func FormatSize(bytes int64) string { return message.Size(bytes).String() }

// setSize applies size=, the limit on one file.
func setSize(f *Field, value string) error {
	malformed := fmt.Errorf("%q must be a size such as 500KB or 10MB", value)
	match := sizePattern.FindStringSubmatch(strings.ToUpper(value))
	if match == nil {
		return malformed
	}
	count, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only a number
	bytes := count * math.Pow(kilobyte, float64(slices.Index(sizeUnits, match[2])))
	if bytes < 1 || bytes >= 1<<62 {
		return malformed
	}
	f.MaxSize = int64(bytes)
	return nil
}
