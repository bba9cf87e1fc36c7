package records

import (
	"encoding/json"

	"gorm.io/gorm"
)

// Type is what PostgreSQL's catalog says of the type of a column or an expression.
type Type struct {
	// BaseType is its name without any domain, length or scale: a cast to those would cut a value short, where storing it is an error.
	BaseType   string
	BaseTypeID uint32
	// Category is pg_type.typcategory.
	Category string
	// Labels are those of an enum, in their order.
	Labels []string
}

// Some values of Type.Category.
const (
	Arrays   = "A"
	Booleans = "B"
	Times    = "D"
	Enums    = "E"
	Numbers  = "N"
	Strings  = "S"
)

// typeFields are the arguments of json_build_object that make a Type of a row of pg_type.
const typeFields = `'BaseType', format_type(pg_type.oid, -1), 'BaseTypeID', pg_type.oid::bigint, 'Category', typcategory,
	'Labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = pg_type.oid)`

// typeOf returns the type of a subquery's one column.
func typeOf(db, subquery *gorm.DB) (found Type, err error) {
	var encoded string
	err = db.Raw(`WITH RECURSIVE bases(id) AS (
			SELECT pg_typeof((?))::oid UNION ALL SELECT typbasetype FROM bases JOIN pg_type ON oid = id WHERE typtype = 'd')
		SELECT json_build_object(`+typeFields+`)::text FROM bases JOIN pg_type ON pg_type.oid = id WHERE typtype <> 'd'`, subquery).Scan(&encoded).Error
	if err != nil {
		return found, err
	}
	return found, json.Unmarshal([]byte(encoded), &found)
}
