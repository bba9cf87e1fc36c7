package web

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

const (
	// maxFormBytes bounds a form's text. Files have their fields' limits.
	maxFormBytes = 16 << 20
	// maxSmallForm is for forms that take no list and no long text.
	maxSmallForm = 64 << 10

	maxFormValues = 250_000
	maxFormNames  = 10_000
)

func errFormTooLarge(limit int64) error {
	return fault.New(fault.TooLarge, "The form is larger than its limit of %s.", message.Size(limit))
}

// readForm reads a URL-encoded body. The standard parser stops at 10,000 values, which is too few ticks.
func (c *request) readForm(limit int64) (url.Values, error) {
	body := bufio.NewReader(http.MaxBytesReader(c.W, c.R.Body, limit))
	var values url.Values
	var problem error = httpbase.ErrBadForm
	_, err := body.Peek(1)
	if errors.Is(err, io.EOF) {
		return url.Values{}, nil
	}
	if err == nil && strings.HasPrefix(c.R.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		values, problem = readPairs(body)
	}
	// Many clients read no reply until they have sent everything.
	_, err = io.Copy(io.Discard, body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errFormTooLarge(limit)
	}
	return values, problem
}

// readPairs counts values as they arrive, so that too many are refused before they fill the memory.
func readPairs(body *bufio.Reader) (url.Values, error) {
	values, count := url.Values{}, 0
	for more := true; more; {
		pair, err := body.ReadString('&')
		more = err == nil
		if !more && !errors.Is(err, io.EOF) {
			return nil, httpbase.ErrBadForm
		}
		pair = strings.TrimSuffix(pair, "&")
		if pair == "" {
			continue
		}
		count++
		if count > maxFormValues {
			return nil, fault.New(fault.TooLarge, "The form has more than %s values.", message.Number(maxFormValues))
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil, httpbase.ErrBadForm
		}
		values.Add(name, value)
		if len(values) > maxFormNames {
			return nil, fault.New(fault.TooLarge, "The form has more than %s fields.", message.Number(maxFormNames))
		}
	}
	return values, nil
}
