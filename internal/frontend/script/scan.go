package script

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

// maxNames is the most members of one object. Each costs far more memory than its text.
const maxNames = 10_000

// scanner finds, while a body is still arriving, what encoding/json lets pass: depth,
// too many values, a name given twice, and a name that is unknown or in another case.
type scanner struct {
	*json.Decoder
	declared int
}

// scan reads a body, and refuses it at the first thing that does not fit shape.
func scan(body io.Reader, shape reflect.Type, declared int) error {
	s := scanner{Decoder: json.NewDecoder(body), declared: declared}
	s.UseNumber()
	if err := s.checkValue(shape, "", 1, nil); err != nil {
		return err
	}
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return badRequest("The body has more after its JSON object.")
	}
	return nil
}

// allowance counts the values in one field of a shape, at every depth.
type allowance struct {
	path        string
	limit, used int
}

// allowanceFor returns the limit on the values under a field.
func (s scanner) allowanceFor(path string) *allowance {
	if path == "input" {
		return &allowance{path: path, limit: service.MaxTicked + s.declared}
	}
	return &allowance{path: path, limit: service.MaxTicked}
}

// take counts one value, and fails past the limit.
func (a *allowance) take() error {
	a.used++
	if a.used <= a.limit {
		return nil
	}
	advice := ""
	if a.path == "targets.ids" || a.path == "targets.except" {
		advice = " Choose the records with a filter."
	}
	return fault.New(fault.TooLarge, "%s has more than its limit of %s values.%s", subjectOf(a.path), words.Number(a.limit), advice)
}

// subjectOf names a place in the body, to begin a message.
func subjectOf(path string) string {
	if path == "" {
		return "The body"
	}
	return "The field " + strconv.Quote(path)
}

// checkValue reads one value. want is nil where any value may stand, and room is nil outside any list or map.
func (s scanner) checkValue(want reflect.Type, path string, depth int, room *allowance) error {
	token, err := s.Token()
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
	isShape := delimiter == '{' && want != nil && want.Kind() == reflect.Struct
	if room == nil && !isShape {
		room = s.allowanceFor(path)
	}
	seen := map[string]bool{}
	for s.More() {
		inner, innerPath := reflect.Type(nil), path
		var name string
		if delimiter == '{' {
			if name, innerPath, err = s.readName(path, seen); err != nil {
				return err
			}
		}
		if isShape {
			inner = fieldNamed(want, name)
			if inner == nil {
				return errNoField(want, innerPath)
			}
		} else if err := room.take(); err != nil {
			return err
		}
		if err := s.checkValue(inner, innerPath, depth+1, room); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}

// readName reads the name of an object's next member, and adds it to seen.
func (s scanner) readName(path string, seen map[string]bool) (name, innerPath string, err error) {
	key, err := s.Token()
	if err != nil {
		return "", "", err
	}
	name = key.(string)
	innerPath = strings.TrimPrefix(path+"."+storable.Clean(name, 60), ".")
	if seen[name] {
		return "", "", badRequest("The field %q is given twice.", innerPath)
	}
	if len(seen) == maxNames {
		return "", "", fault.New(fault.TooLarge, "%s has more than its limit of %s names.", subjectOf(path), words.Number(maxNames))
	}
	seen[name] = true
	return name, innerPath, nil
}

// fieldsOf yields the JSON name and the type of each field of a shape.
func fieldsOf(shape reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		for _, field := range reflect.VisibleFields(shape) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && !field.Anonymous && name != "-" && !yield(name, field.Type) {
				return
			}
		}
	}
}

// fieldNamed returns the type of the field with a JSON name, or nil.
func fieldNamed(shape reflect.Type, name string) reflect.Type {
	for jsonName, fieldType := range fieldsOf(shape) {
		if jsonName == name {
			return fieldType
		}
	}
	return nil
}

func errNoField(shape reflect.Type, path string) error {
	var names []string
	for name := range fieldsOf(shape) {
		names = append(names, name)
	}
	return badRequest("There is no field %q. The fields here are: %s.", path, listOf(names))
}
