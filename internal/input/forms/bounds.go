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
	if canonical, ok := f.resolveBound(f.Min, zone); ok {
		least = f.toTyped(canonical, zone)
	}
	if canonical, ok := f.resolveBound(f.Max, zone); ok {
		most = f.toTyped(canonical, zone)
	}
	return least, most
}

// setBound applies min= or max=. It sets value if the field's values have an order,
// and otherwise length.
func (f *Field) setBound(text string, value *string, length *int) error {
	if f.isReference() || f.Kind == Boolean {
		return fmt.Errorf("does not apply to a %s field", f.Kind)
	}
	if _, ok := f.codec.(ordered); !ok {
		count, err := readCount(text, 1)
		if err != nil {
			return err
		}
		*length = count
		return nil
	}
	if !f.isRelative(text) {
		if _, err := f.codec.read(text, time.UTC); err != nil {
			return fmt.Errorf("%q %w", text, err)
		}
	}
	*value = text
	return nil
}

// checkBoundsOrder refuses a tag whose min is above its max.
func (f *Field) checkBoundsOrder() error {
	if f.MinLength > f.MaxLength {
		return fmt.Errorf("min %d is more than max %d", f.MinLength, f.MaxLength)
	}
	if f.isRelative(f.Min) || f.isRelative(f.Max) {
		return nil
	}
	least, hasLeast := f.resolveBound(f.Min, time.UTC)
	most, hasMost := f.resolveBound(f.Max, time.UTC)
	if hasLeast && hasMost && f.codec.(ordered).compare(least, most) > 0 {
		return fmt.Errorf("min %s is more than max %s", f.Min, f.Max)
	}
	return nil
}

// fixBounds reads Min and Max once, unless they are relative.
func (f *Field) fixBounds() {
	fixed := map[string]string{}
	for _, text := range []string{f.Min, f.Max} {
		if canonical, ok := f.resolveBound(text, time.UTC); ok && !f.isRelative(text) {
			fixed[text] = canonical
		}
	}
	f.fixedBounds = fixed
}

// isRelative reports whether text from a tag is "today" or "now", in a field where that means the present.
func (f *Field) isRelative(text string) bool {
	return f.Kind == Date && text == "today" || f.Kind == Time && text == "now"
}

// currentValue is the canonical text of "today" or "now".
func (f *Field) currentValue(zone *time.Location) string {
	now := time.Now().In(zone)
	if f.Kind == Date {
		return now.Format(time.DateOnly)
	}
	return formatInstant(now.Truncate(time.Minute))
}

// resolveBound returns the canonical text of Min or Max. A fixed time without an
// offset is UTC, so that it is the same instant for everyone.
func (f *Field) resolveBound(text string, zone *time.Location) (canonical string, ok bool) {
	if text == "" {
		return "", false
	}
	if f.isRelative(text) {
		return f.currentValue(zone), true
	}
	if canonical, known := f.fixedBounds[text]; known {
		return canonical, true
	}
	canonical, err := f.codec.read(text, time.UTC)
	return canonical, err == nil
}

// checkBounds returns a *problem if a value is below Min or above Max.
func (f *Field) checkBounds(canonical string, zone *time.Location) error {
	tooLow, tooHigh := "must be at least %s", "must be at most %s"
	if f.Kind == Date || f.Kind == Time {
		tooLow, tooHigh = "must be %s or later", "must be %s or earlier"
	}
	if least, ok := f.resolveBound(f.Min, zone); ok && f.codec.(ordered).compare(canonical, least) < 0 {
		return problemf(tooLow, f.display(least, zone))
	}
	if most, ok := f.resolveBound(f.Max, zone); ok && f.codec.(ordered).compare(canonical, most) > 0 {
		return problemf(tooHigh, f.display(most, zone))
	}
	return nil
}

// checkLength returns a *problem if text has too many or too few characters.
func (f *Field) checkLength(text string) error {
	length := utf8.RuneCountInString(text)
	switch {
	case length > f.MaxLength:
		return &problem{message.Plural(f.MaxLength, "must be at most %s character", "must be at most %s characters", message.Number(f.MaxLength))}
	case length < f.MinLength:
		return &problem{message.Plural(f.MinLength, "must be at least %s character", "must be at least %s characters", message.Number(f.MinLength))}
	}
	return nil
}
