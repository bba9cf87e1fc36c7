// Package settings ties the fields of a configuration to environment variables and flags, with their defaults and rules.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Setting is one field of a configuration.
type Setting struct {
	// Name is that of its environment variable.
	Name string
	Help string
	// Set reads a value that a person gave, in which zero is not "unset".
	Set func(text string) error
	// Resolve fills in the default, and checks the result.
	Resolve func() error
	// Default is the default as text, for --help.
	Default string
	// Bare is what the flag means with no value, if it may have none.
	Bare string
}

// Flag is the name of the setting's flag: workers for RUNDESK_WORKERS.
func (s Setting) Flag() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(s.Name, "RUNDESK_")), "_", "-")
}

// newSetting ties a field to a name. fallback takes the place of a zero field.
func newSetting[T comparable](name, help string, field *T, fallback T, parse func(string) (T, error), check func(T) error) Setting {
	explain := func(value any, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s is %q, but %w", name, fmt.Sprint(value), err)
	}
	return Setting{
		Name: name, Help: help, Default: fmt.Sprint(cmp.Or(*field, fallback)),
		Set: func(text string) (err error) {
			if *field, err = parse(strings.TrimSpace(text)); err == nil {
				err = check(*field)
			}
			return explain(text, err)
		},
		Resolve: func() error {
			*field = cmp.Or(*field, fallback)
			return explain(*field, check(*field))
		},
	}
}

// Text is a setting that is any text which passes check.
func Text(name, help string, field *string, fallback string, check func(string) error) Setting {
	return newSetting(name, help, field, fallback, func(text string) (string, error) { return text, nil }, check)
}

// Secret is a Text that has no default, and whose value neither --help nor an error shows.
func Secret(name, help string, field *string, check func(string) error) Setting {
	resolve := func() error {
		if err := check(*field); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		return nil
	}
	return Setting{Name: name, Help: help, Resolve: resolve, Set: func(text string) error {
		*field = strings.TrimSpace(text)
		return resolve()
	}}
}

// AnyText is the check of a Text that has no rule.
func AnyText(string) error { return nil }

// Count is a whole number from 1 to most.
func Count(name, help string, field *int, fallback, most int) Setting {
	rule := fmt.Errorf("must be a whole number from 1 to %d", most)
	parse := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		return n, unless(err == nil, rule)
	}
	return newSetting(name, help, field, fallback, parse, func(n int) error { return unless(n >= 1 && n <= most, rule) })
}

// OptionalCount is a whole number from least to most. It stays 0 if it is not given, for a default that follows from other settings.
func OptionalCount(name, help string, field *int, least, most int) Setting {
	rule := fmt.Errorf("must be a whole number from %d to %d", least, most)
	s := newSetting(name, help, field, 0,
		func(text string) (int, error) {
			n, err := strconv.Atoi(text)
			return n, unless(err == nil && n != 0, rule)
		}, func(n int) error { return unless(n == 0 || n >= least && n <= most, rule) })
	if *field == 0 {
		s.Default = ""
	}
	return s
}

// Duration is from a second to a year.
func Duration(name, help string, field *time.Duration, fallback time.Duration) Setting {
	const year = 366 * 24 * time.Hour
	rule := errors.New("must be a duration from 1s to a year, such as 15s, 10m or 24h")
	parse := func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		return d, unless(err == nil, rule)
	}
	return newSetting(name, help, field, fallback, parse,
		func(d time.Duration) error { return unless(d >= time.Second && d <= year, rule) })
}

// OptionalDuration is from a second to a day, or 0 for what is switched off.
func OptionalDuration(name, help string, field *time.Duration) Setting {
	rule := errors.New("must be a duration from 1s to 24h, such as 10s, or 0 for none")
	parse := func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		return d, unless(err == nil, rule)
	}
	s := newSetting(name, help, field, 0, parse, func(d time.Duration) error { return unless(d == 0 || d >= time.Second && d <= Day, rule) })
	if *field == 0 {
		s.Default = ""
	}
	return s
}

// Day is the unit that a Retention may be given in.
const Day = 24 * time.Hour

// Retention is a duration that may be years, and may be given in days.
func Retention(name, help string, field *time.Duration, fallback time.Duration) Setting {
	const mostDays = 36_500
	rule := errors.New("must be a duration from 1s to 36500d, such as 12h or 90d")
	s := newSetting(name, help, field, fallback, func(text string) (time.Duration, error) {
		if digits, inDays := strings.CutSuffix(text, "d"); inDays {
			days, err := strconv.ParseUint(digits, 10, 16)
			return time.Duration(days) * Day, unless(err == nil, rule)
		}
		d, err := time.ParseDuration(text)
		return d, unless(err == nil, rule)
	}, func(d time.Duration) error { return unless(d >= time.Second && d <= mostDays*Day, rule) })
	if d := cmp.Or(*field, fallback); d%Day == 0 {
		s.Default = fmt.Sprintf("%dd", d/Day)
	}
	return s
}

// Switch is on by default, so its field says whether it is off.
func Switch(name, help string, off *bool) Setting {
	s := newSetting(name, help, off, false, func(text string) (bool, error) {
		on, err := strconv.ParseBool(text)
		return !on, unless(err == nil, errors.New("must be true or false"))
	}, func(bool) error { return nil })
	s.Default, s.Bare = strconv.FormatBool(!*off), "true"
	return s
}

// OptIn is a switch that is off by default.
func OptIn(name, help string, on *bool) Setting {
	s := newSetting(name, help, on, false, func(text string) (bool, error) {
		value, err := strconv.ParseBool(text)
		return value, unless(err == nil, errors.New("must be true or false"))
	}, func(bool) error { return nil })
	s.Bare = "true"
	return s
}

// unless returns err, or nil if ok.
func unless(ok bool, err error) error {
	if ok {
		return nil
	}
	return err
}
