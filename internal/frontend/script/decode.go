package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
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
// declared is how many entries of inputs there must be room for: see [DeclaredEntries].
func Decode[T any](body io.Reader, declared int) (shape T, err error) {
	source := &recorder{source: io.LimitReader(body, MaxBody+1)}
	problem := scan(source, reflect.TypeFor[T](), declared)
	if fault.Is(problem, fault.TooLarge) {
		// Many clients read no reply until they have sent everything.
		_, _ = io.Copy(io.Discard, source.source)
		return shape, problem
	}
	raw, err := source.all()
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
	case problem != nil:
		return shape, explain(problem)
	}
	return shape, explain(json.Unmarshal(raw, &shape))
}

// recorder keeps what has been read through it.
type recorder struct {
	source io.Reader
	kept   bytes.Buffer
	end    error
}

// Read fills p if it can. After each read a json.Decoder goes over a run of
// spaces again from its start, so short reads would take quadratic time.
func (r *recorder) Read(p []byte) (int, error) {
	length := 0
	for length < len(p) && r.end == nil {
		var n int
		n, r.end = r.source.Read(p[length:])
		length += n
	}
	if length == 0 {
		return 0, r.end
	}
	return r.kept.Write(p[:length])
}

// all reads what is left, and returns the whole.
func (r *recorder) all() ([]byte, error) {
	_, err := io.Copy(io.Discard, r)
	return r.kept.Bytes(), err
}

var errStartAt = badRequest("The field \"start_at\" must be a time with its offset, such as 2030-01-31T09:00:00Z.")

// jsonTypeOf names the JSON type that decodes into a field of a shape.
func jsonTypeOf(field reflect.Type) string {
	switch field.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		return "array"
	case reflect.Map, reflect.Struct:
		return "object"
	default:
		return "integer"
	}
}

// embeddedNames finds the names of embedded structs, which encoding/json puts before that of a field.
var embeddedNames = regexp.MustCompile(`^([A-Z]\w*\.)+`)

// explain turns an error of encoding/json into one for the script's author.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badRequest("The field %q must be of type %s, and is %s.", embeddedNames.ReplaceAllString(wrong.Field, ""), jsonTypeOf(wrong.Type), storable.Clean(wrong.Value, 60))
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
		return badRequest("An id must be a whole number or a string, and %s is not.", storable.Clean(string(raw), 60))
	}
	*k = Key(text)
	return nil
}

// Scalar is a value of a filter or of a sheet's option, given as a string, a number or a boolean.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(raw []byte) error {
	text, kind := scalar(raw)
	if kind == "" {
		return badRequest("A filter's or a sheet option's value must be a string, and %s is not.", storable.Clean(string(raw), 60))
	}
	*s = Scalar(text)
	return nil
}

// Values is what a filter is given: a Scalar, or a list of them.
type Values []Scalar

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(raw []byte) error {
	if raw[0] == '[' {
		return json.Unmarshal(raw, (*[]Scalar)(v))
	}
	*v = Values{""}
	return (*v)[0].UnmarshalJSON(raw)
}

// MarshalJSON implements json.Marshaler. One value is written bare, as the digests of stored runs have it.
func (v Values) MarshalJSON() ([]byte, error) {
	if len(v) == 1 {
		return json.Marshal(v[0])
	}
	return json.Marshal([]Scalar(v))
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
