package records

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// SearchKind is how a search looks in a column.
type SearchKind int

const (
	// InText finds a word anywhere in the value as text.
	InText SearchKind = iota
	// WholeInteger and WholeUUID take a word for the whole value.
	WholeInteger
	WholeUUID
	// InLabels is InText for an enum, whose labels are known ahead.
	InLabels
	// InVector is PostgreSQL's full-text search, of a tsvector.
	InVector
)

// SearchKind says how a stored or computed column of some type is searched.
func (t *Table) SearchKind(column string, of Type) SearchKind {
	field := t.Field(column)
	switch {
	case of.BaseTypeID == pgtype.TSVectorOID:
		return InVector
	case of.Category == Enums:
		return InLabels
	case field != nil && keyKindOf(field) == integerKey, field == nil && of.isInteger():
		return WholeInteger
	case field != nil && keyKindOf(field) == uuidKey, field == nil && of.BaseTypeID == pgtype.UUIDOID:
		return WholeUUID
	}
	return InText
}

func (t Type) isInteger() bool {
	return t.BaseTypeID == pgtype.Int2OID || t.BaseTypeID == pgtype.Int4OID || t.BaseTypeID == pgtype.Int8OID
}

// Searched is a column that a search looks in.
type Searched struct {
	set   Query
	info  *TableInfo
	name  string
	value Operand
	kind  SearchKind
	// sql is the application's expression, if the column is computed.
	sql string
}

// Searched returns a column to search: a stored one, or else what sql computes.
func (q Query) Searched(column, sql string) (s Searched, err error) {
	s = Searched{set: q, name: column, sql: sql}
	if s.info, err = q.Table.Info(q.db); err != nil {
		return s, err
	}
	if sql == "" {
		s.value, err = q.Stored(column)
	} else {
		s.value, err = q.Computed(sql)
	}
	s.kind = q.Table.SearchKind(column, s.value.Type)
	return s, err
}

// IsNumber reports whether the column holds numbers.
func (s Searched) IsNumber() bool { return s.value.Category == Numbers }

// HasPhrase is the condition that the column holds a text just as it is, but for case.
func (s Searched) HasPhrase(text string) clause.Expr {
	switch {
	case s.set.Table.Field(s.name) != nil:
		return s.set.Table.Matches(s.name, text)
	case s.kind == InVector:
		return gorm.Expr("FALSE")
	case s.kind == WholeInteger, s.kind == WholeUUID:
		return s.isWhole(text)
	}
	return gorm.Expr("?::text ILIKE ?", s.value.SQL, containing(text))
}

// HasWords returns, for each of a search's words, the condition that the column holds it.
func (s Searched) HasWords(words []string) ([]clause.Expr, error) {
	if s.kind == InVector {
		return s.vectorHasWords(words)
	}
	conditions := make([]clause.Expr, len(words))
	for i, word := range words {
		conditions[i] = s.hasWord(word)
	}
	return conditions, nil
}

func (s Searched) hasWord(word string) clause.Expr {
	switch {
	case s.kind == WholeInteger, s.kind == WholeUUID:
		return s.isWhole(Fold(word))
	case s.kind == InLabels:
		return s.value.IsAnyOf(labelsWith(s.value.Labels, word))
	case s.sql == "":
		return s.textHasWord(s.value.SQL, word)
	}
	// OFFSET keeps the application's SQL from being copied to each place where the fold uses it.
	found := s.textHasWord(gorm.Expr("rundesk_searched.value"), word)
	return gorm.Expr("(SELECT ? FROM (SELECT ? OFFSET 0) AS rundesk_searched(value))", found, s.value.SQL)
}

var apostrophes = strings.NewReplacer("'", "", "‘", "", "’", "")

func (s Searched) textHasWord(value clause.Expr, word string) clause.Expr {
	text := folded(s.info, gorm.Expr("?::text", value))
	if s.info.Unicode {
		return containsFolded(text, Fold(word))
	}
	return gorm.Expr("? LIKE lower(?)", text, containing(apostrophes.Replace(norm.NFC.String(word))))
}

func (s Searched) isWhole(text string) clause.Expr {
	if s.kind == WholeInteger {
		return equalsWhole(s.value.SQL, integerKey, text)
	}
	return equalsWhole(s.value.SQL, uuidKey, text)
}

// labelsWith lists the labels that hold a word.
func labelsWith(labels []string, word string) []string {
	word = strings.ToUpper(Fold(word))
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !strings.Contains(strings.ToUpper(Fold(label)), word) })
}
