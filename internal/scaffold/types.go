package scaffold

import "strings"

// kind is what pages can do with a column's values.
type kind int

const (
	// opaqueKind is any type that is only shown, as PostgreSQL writes it: JSON, arrays, ranges and so on.
	opaqueKind kind = iota
	// scalarKind is shown as PostgreSQL writes it too, but is short and can be sorted.
	scalarKind
	textKind
	enumKind
	integerKind
	numberKind
	boolKind
	uuidKind
	dateKind
	timeKind
)

// goType is how a model holds a column.
type goType struct {
	name string
	kind kind
}

// goTypes is by the name in pg_type. Any other type is an opaque string.
var goTypes = map[string]goType{
	"bool":        {"bool", boolKind},
	"int2":        {"int16", integerKind},
	"int4":        {"int32", integerKind},
	"int8":        {"int64", integerKind},
	"float4":      {"float32", numberKind},
	"float8":      {"float64", numberKind},
	"numeric":     {"decimal.Decimal", numberKind},
	"uuid":        {"uuid.UUID", uuidKind},
	"date":        {"time.Time", dateKind},
	"timestamp":   {"time.Time", timeKind},
	"timestamptz": {"time.Time", timeKind},
	"text":        {"string", textKind},
	"varchar":     {"string", textKind},
	"bpchar":      {"string", textKind},
	"citext":      {"string", textKind},
	"name":        {"string", textKind},
	"money":       {"string", scalarKind},
	"interval":    {"string", scalarKind},
	"time":        {"string", scalarKind},
	"timetz":      {"string", scalarKind},
	"inet":        {"string", scalarKind},
	"cidr":        {"string", scalarKind},
	"macaddr":     {"string", scalarKind},
}

// binaryTypes have values that are often large, and that nobody can read on a page.
var binaryTypes = []string{"bytea", "geography", "geometry", "halfvec", "raster", "sparsevec", "vector"}

// typeOf returns how a model holds a column, NULL aside.
func typeOf(c *column) goType {
	known, ok := goTypes[c.Base]
	switch {
	case c.IsEnum:
		return goType{"string", enumKind}
	case !ok:
		return goType{"string", opaqueKind}
	case notFiniteSQL(c) != "" && (c.NotFinite || strings.Contains(c.Default, "infinity'")):
		return goType{"string", scalarKind}
	}
	return known
}

// canBeKey reports whether Rundesk takes the kind as a part of a key.
func (k kind) canBeKey() bool {
	return k == integerKind || k == uuidKind || k.isString() || k.isTime()
}

func (k kind) isString() bool { return k == textKind || k == enumKind }

func (k kind) isTime() bool { return k == dateKind || k == timeKind }
