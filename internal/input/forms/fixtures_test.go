package forms_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk/internal/input/forms"
)

type upload struct{ id string }

// warehouse has choices that come from the environment.
type warehouse int

// sku is a user's type whose methods quote what they are given.
type sku struct{ Code string }

func (s sku) MarshalText() ([]byte, error) {
	switch s.Code {
	case "UNWRITABLE":
		return nil, errors.New("cannot write " + s.Code)
	case "UNREADABLE":
		return []byte("?"), nil
	}
	return []byte("SKU-" + s.Code), nil
}

func (s *sku) UnmarshalText(text []byte) error {
	code, ok := strings.CutPrefix(strings.ToUpper(string(text)), "SKU-")
	if strings.HasPrefix(code, "PANIC") {
		panic("cannot read " + string(text))
	}
	if !ok {
		return fmt.Errorf("%s lacks the prefix", text)
	}
	s.Code = code
	return nil
}

var types = forms.Types{
	File:       reflect.TypeFor[upload](),
	HasChoices: func(t reflect.Type) bool { return t == reflect.TypeFor[warehouse]() },
}

func compile[T any](t testing.TB) *forms.Form {
	t.Helper()
	return compileType(t, reflect.TypeFor[T]())
}

func compileType(t testing.TB, input reflect.Type) *forms.Form {
	t.Helper()
	form, faults := forms.Compile(input, types)
	if len(faults) > 0 {
		t.Fatal(errors.Join(faults...))
	}
	return form
}

// single is a struct whose one field, V, has that type and tag.
func single[T any](tag string) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "V", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(tag)}})
}

func parse(t *testing.T, form *forms.Form, typed forms.Values, env forms.Env) *forms.Parsed {
	t.Helper()
	parsed, problems, err := form.Parse(t.Context(), typed, env)
	if err != nil || problems != nil {
		t.Fatalf("Parse(%q) gave %v, %v", typed, problems, err)
	}
	return parsed
}

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
