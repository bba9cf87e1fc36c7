package records_test

import (
	"database/sql"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type (
	grade   string
	level   int8
	shouted string

	// Stamps and Extras are exported, as GORM needs of what is embedded.
	Stamps struct{ Made time.Time }
	Extras struct{ Extra string }

	sample struct {
		ID               int64
		Name, FromNumber string
		Grade            grade
		Level            level
		Count            *int
		FromText         int32
		Unsigned         uint
		Ratio            float32
		Sold             bool
		Price            decimal.Decimal
		Cost             *decimal.Decimal
		Day              *time.Time
		Note             sql.NullString
		Loud             shouted
		Token            uuid.UUID
		Raw              []byte
		Tags             []string `gorm:"serializer:json"`
		Stamps
		*Extras
	}

	hooked struct {
		ID   int64
		Name string
	}
)

func (s *shouted) Scan(value any) error {
	*s = shouted(strings.ToUpper(value.(string)))
	return nil
}

func (hooked) TableName() string { return "samples" }

func (h *hooked) AfterFind(*gorm.DB) error {
	h.Name += " found"
	return nil
}

func TestRecordsAreReadAsGORMReadsThem(t *testing.T) {
	t.Parallel()
	pools := must(database.Open(t.Context(), database.Source{URL: pgtest.URL(t), Slots: 1}))(t)
	defer pools.Close()
	db := pools.Pages.WithContext(t.Context())
	exec(t, db, `CREATE TABLE samples (id bigint PRIMARY KEY, name varchar(9), from_number numeric, grade char(3), level integer, count smallint,
		from_text text, unsigned bigint, ratio real, sold boolean, price numeric, cost float8, day date, note text, loud text, token uuid, raw bytea,
		tags jsonb, made timestamptz, extra text)`)
	exec(t, db, `INSERT INTO samples VALUES (1, 'Zoë', 1.50, 'A', -128, 0, '42', 7, 0.1, true, -12.50, 0.25, '2026-12-31', '', 'hey',
		gen_random_uuid(), '\x00ff', '["a"]', now(), 'more')`)
	exec(t, db, "INSERT INTO samples (id) VALUES (2)")

	var want []*sample
	if err := db.Order("id").Find(&want).Error; err != nil {
		t.Fatal(err)
	}
	got := must(tableOf[sample](t).All(db).First(9))(t)
	if len(got) != 2 || !reflect.DeepEqual(got[0], want[0]) || !reflect.DeepEqual(got[1], want[1]) {
		t.Errorf("got %+v, want %+v and %+v", got, want[0], want[1])
	}
	if name := must(tableOf[hooked](t).All(db).First(1))(t)[0].(*hooked).Name; name != "Zoë found" {
		t.Errorf("with AfterFind the name is %q", name)
	}
	exec(t, db, "UPDATE samples SET level = 128")
	if _, err := tableOf[sample](t).All(db).First(1); err == nil || !strings.Contains(err.Error(), `"level"`) {
		t.Errorf("a number too large for its field gave %v", err)
	}
}
