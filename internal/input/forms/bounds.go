package forms

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Bounds returns Min and Max as a form shows values, with "today" and "now"
// resolved. An absent bound is "".
func (f *Field) Bounds(zone *time.Location) (least, most string) {
	zone = orUTC(zone)
	if canonical, ok := f.bound(f.Min, zone); ok {
		least = f.typed(canonical, zone)
	}
	if canonical, ok := f.bound(f.Max, zone); ok {
		most = f.typed(canonical, zone)
	}
	return least, most
}

// setBound applies min= or max=, to the value if values have an order and
// otherwise to the length.
func (f *Field) setBound(text string, value *string, length *int) error {
	if f.isReference() || f.Kind == Boolean {
		return fmt.Errorf("does not apply to a %s field", f.Kind)
	}
	if _, ok := f.codec.(ordered); !ok {
		count, err := readCount(text, 1)
		if err == nil {
			*length = count
		}
		return err
	}
	if !f.isMoving(text) {
		if _, err := f.codec.read(text, time.UTC); err != nil {
			return fmt.Errorf("%q %w", text, err)
		}
	}
	*value = text
	return nil
}

func (f *Field) checkBoundsOrder() error {
	if f.MinLength > f.MaxLength {
		return fmt.Errorf("min %d is more than max %d", f.MinLength, f.MaxLength)
	}
	if f.isMoving(f.Min) || f.isMoving(f.Max) {
		return nil
	}
	least, hasLeast := f.bound(f.Min, time.UTC)
	most, hasMost := f.bound(f.Max, time.UTC)
	if hasLeast && hasMost && f.codec.(ordered).compare(least, most) > 0 {
		return fmt.Errorf("min %s is more than max %s", f.Min, f.Max)
	}
	return nil
}

// isMoving reports whether text from a tag stands for the present.
func (f *Field) isMoving(text string) bool {
	return f.Kind == Date && text == "today" || f.Kind == Time && text == "now"
}

// present is the canonical text of "today" or "now".
func (f *Field) present(zone *time.Location) string {
	now := time.Now().In(zone)
	if f.Kind == Date {
		return now.Format(time.DateOnly)
	}
	return formatInstant(now.Truncate(time.Minute))
}

// bound returns the canonical text of Min or Max. A fixed time without an
// offset is UTC, so that it is the same instant for everyone.
func (f *Field) bound(text string, zone *time.Location) (canonical string, ok bool) {
	if text == "" {
		return "", false
	}
	if f.isMoving(text) {
		return f.present(zone), true
	}
	canonical, err := f.codec.read(text, time.UTC)
	return canonical, err == nil
}

func (f *Field) checkBounds(canonical string, zone *time.Location) error {
	tooLow, tooHigh := "must be at least %s", "must be at most %s"
	if f.Kind == Date || f.Kind == Time {
		tooLow, tooHigh = "must be %s or later", "must be %s or earlier"
	}
	if least, ok := f.bound(f.Min, zone); ok && f.codec.(ordered).compare(canonical, least) < 0 {
		return problemf(tooLow, f.shown(least, zone))
	}
	if most, ok := f.bound(f.Max, zone); ok && f.codec.(ordered).compare(canonical, most) > 0 {
		return problemf(tooHigh, f.shown(most, zone))
	}
	return nil
}

func (f *Field) checkLength(text string) error {
	switch length := utf8.RuneCountInString(text); {
	case length > f.MaxLength:
		return problemf("must be at most %s", message.Count(f.MaxLength, "character", "characters"))
	case length < f.MinLength:
		return problemf("must be at least %s", message.Count(f.MinLength, "character", "characters"))
	}
	return nil
}
