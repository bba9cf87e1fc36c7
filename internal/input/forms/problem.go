package forms

import (
	"fmt"
	"strconv"
)

// problem is what is wrong with typed text, worded to follow the field's label.
// Any other error is the program's fault and is not shown at the field. A
// problem never quotes the text, which may be a secret.
type problem string

func (p problem) Error() string { return string(p) }

func problemf(format string, args ...any) problem { return problem(fmt.Sprintf(format, args...)) }

// counted writes "1 entry" or "1,000 entries".
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + many
}
