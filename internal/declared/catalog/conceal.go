package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// A failure is stored once and read by many, so it must hold no value that any of them may not see.

const concealed = "[hidden]"

// RestrictedValues lists how a message might spell the values of some records' restricted columns.
func (r *Resource) RestrictedValues(records ...any) (spellings []string) {
	for _, column := range r.RestrictedColumns() {
		if r.Table.Field(column) == nil {
			continue
		}
		for _, record := range records {
			spellings = append(spellings, r.Value(record, column).spellings()...)
		}
	}
	return spellings
}

func (v Value) spellings() []string {
	if !v.IsValid() || v.Kind() == reflect.Bool {
		return nil
	}
	text := strings.TrimSpace(v.Text())
	quoted := strconv.Quote(text)
	spellings := []string{text, quoted[1 : len(quoted)-1], fmt.Sprint(v.Interface())}
	if at, isTime := v.Interface().(time.Time); isTime {
		return append(spellings, at.Format(time.RFC3339), at.Format(time.DateOnly))
	}
	if number, err := decimal.NewFromString(text); err == nil && v.Kind() != reflect.String {
		return append(spellings, number.StringFixed(2), words.Grouped(text), words.Grouped(number.StringFixed(2)))
	}
	return spellings
}

// ConcealIn takes values out of what staff would read of an application's error. Any other error is only logged, and
// stays as it is.
func ConcealIn(err error, values []string) error {
	safe := fault.Merge(err)
	if safe == nil || len(values) == 0 {
		return err
	}
	// Longest first, so that no part of one is left.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	conceal := func(text string) string {
		for _, value := range values {
			text = replaceWord(text, value, concealed)
		}
		return text
	}
	rewritten := &fault.Error{Code: safe.Code, Message: safe.Message.Rewrite(conceal), Fields: map[string]message.Text{}}
	for name, problem := range safe.Fields {
		rewritten.Fields[name] = problem.Rewrite(conceal)
	}
	if rewritten.Error() == safe.Error() {
		return err
	}
	if marked, ok := errors.AsType[*CallError](err); ok {
		return &CallError{Err: rewritten, Temporary: marked.Temporary, Uncertain: marked.Uncertain}
	}
	return rewritten
}

// replaceWord replaces a value wherever it is not a part of a longer word or number.
func replaceWord(text, value, with string) string {
	if value == "" || !strings.Contains(text, value) {
		return text
	}
	inWord := func(r rune, _ int) bool {
		return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Digit)
	}
	pieces := strings.Split(text, value)
	result := pieces[0]
	for _, piece := range pieces[1:] {
		if inWord(utf8.DecodeLastRuneInString(result)) || inWord(utf8.DecodeRuneInString(piece)) {
			result += value + piece
		} else {
			result += with + piece
		}
	}
	return result
}
