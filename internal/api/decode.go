package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
)

// The limits on a JSON body.
const (
	MaxBody  = 16 << 20
	MaxDepth = 16
)

func badRequest(format string, args ...any) error {
	return fault.New(fault.BadRequest, format, args...)
}

// Decode reads one JSON object into a shape, strictly. An empty body is the empty object.
func Decode[T any](body io.Reader) (shape T, err error) {
	raw, err := io.ReadAll(io.LimitReader(body, MaxBody+1))
	switch trimmed := bytes.TrimSpace(raw); {
	case err != nil:
		return shape, badRequest("The body did not arrive whole.")
	case len(raw) > MaxBody:
		return shape, fault.New(fault.TooLarge, "The JSON body is larger than its limit of %s.", forms.FormatSize(MaxBody))
	case len(trimmed) == 0:
		return shape, nil
	case !utf8.Valid(raw):
		return shape, badRequest("The body is not valid UTF-8.")
	case trimmed[0] != '{':
		return shape, badRequest("The body must be a JSON object.")
	}
	scanner := json.NewDecoder(bytes.NewReader(raw))
	scanner.UseNumber()
	if err := checkValue(scanner, reflect.TypeFor[T](), "", 1); err != nil {
		return shape, explain(err)
	}
	if _, err := scanner.Token(); !errors.Is(err, io.EOF) {
		return shape, badRequest("The body has more after its JSON object.")
	}
	return shape, explain(json.Unmarshal(raw, &shape))
}

// checkValue finds what encoding/json lets pass: depth, a name given twice, and
// a name that is unknown or in another case. want is nil where any value may stand.
func checkValue(scanner *json.Decoder, want reflect.Type, path string, depth int) error {
	token, err := scanner.Token()
	delimiter, nested := token.(json.Delim)
	if err != nil || !nested {
		return err
	}
	if depth > MaxDepth {
		return badRequest("The JSON is nested deeper than its limit of %d levels.", MaxDepth)
	}
	for want != nil && want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	seen := map[string]bool{}
	for scanner.More() {
		inner, innerPath := reflect.Type(nil), path
		if delimiter == '{' {
			key, err := scanner.Token()
			if err != nil {
				return err
			}
			name := key.(string)
			if innerPath = strings.TrimPrefix(path+"."+fault.Clean(name, 60), "."); seen[name] {
				return badRequest("The field %q is given twice.", innerPath)
			}
			seen[name] = true
			if want != nil && want.Kind() == reflect.Struct {
				if inner = fieldNamed(want, name); inner == nil {
					return badRequest("There is no field %q.", innerPath)
				}
			}
		}
		if err := checkValue(scanner, inner, innerPath, depth+1); err != nil {
			return err
		}
	}
	_, err = scanner.Token()
	return err
}

func fieldNamed(shape reflect.Type, name string) reflect.Type {
	for field := range shape.Fields() {
		if jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ","); jsonName == name && field.IsExported() {
			return field.Type
		}
	}
	return nil
}

var errStartAt = badRequest("The field \"start_at\" must be a time with its offset, such as 2030-01-31T09:00:00Z.")

func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _ := schemaOf(wrong.Type, nil)["type"].(string)
		return badRequest("The field %q must be of type %s, and is %s.", wrong.Field, kind, fault.Clean(wrong.Value, 60))
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok || err != nil && strings.HasPrefix(err.Error(), "Time.UnmarshalJSON") {
		return errStartAt
	}
	if err == nil || fault.Merge(err) != nil {
		return err
	}
	return badRequest("The body is not valid JSON: %s.", err.Error())
}

// Key is a record's key, given as a string or a whole number.
type Key string

// UnmarshalJSON implements json.Unmarshaler. It keeps every digit of a number.
func (k *Key) UnmarshalJSON(raw []byte) error {
	text, kind := scalar(raw)
	if whole, ok := wholeNumber(text); ok && kind == "number" {
		text = whole
	} else if kind != "string" {
		return badRequest("An id must be a whole number or a string, and %s is not.", fault.Clean(string(raw), 60))
	}
	*k = Key(text)
	return nil
}

// Scalar is a filter's value, given as a string, a number or a boolean.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(raw []byte) error {
	text, kind := scalar(raw)
	if kind == "" {
		return badRequest("A filter's or a sheet option's value must be a string, and %s is not.", fault.Clean(string(raw), 60))
	}
	*s = Scalar(text)
	return nil
}

// scalar returns the text and the JSON type of a valid value. The type is "" for null, an array or an object.
func scalar(raw []byte) (text, kind string) {
	switch raw[0] {
	case '"':
		_ = json.Unmarshal(raw, &text) // The decoder has already read it as a string.
		return text, "string"
	case 't', 'f':
		return string(raw), "boolean"
	case 'n', '[', '{':
		return "", ""
	}
	return string(raw), "number"
}

// wholeNumber returns the digits of a JSON number that has no fraction. To JSON Schema, 2.0 is an integer too.
func wholeNumber(number string) (string, bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	return whole, strings.Trim(fraction, "0") == "" && !strings.ContainsAny(whole, "eE")
}
