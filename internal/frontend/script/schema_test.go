package script

import (
	"reflect"
	"testing"
)

func TestEachKindOfNumberHasItsOwnSchemaType(t *testing.T) {
	for shape, want := range map[reflect.Type]string{
		reflect.TypeFor[int64](): "integer", reflect.TypeFor[float64](): "number", reflect.TypeFor[*float32](): "number",
	} {
		if got := SchemaOf(shape, Schema{})["type"]; got != want {
			t.Errorf("%s is described as %v, want %s", shape, got, want)
		}
	}
}
