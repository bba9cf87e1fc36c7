package jobs_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

type mood string

// sundry has a column of each sort, and several that its Go fields cannot hold exactly.
type sundry struct {
	Code      string `gorm:"primaryKey"`
	Small     int16
	Large     *int64
	Flag      *bool
	Ratio     float64
	Single    float32
	Price     decimal.Decimal
	Exact     decimal.NullDecimal
	Rough     float64
	Words     string
	Remark    *string
	Padded    sql.NullString
	Mood      mood
	Moment    *time.Time
	Wall      time.Time
	Day       *time.Time `gorm:"type:date"`
	Token     *uuid.UUID
	Bytes     []byte
	Raw       json.RawMessage `gorm:"type:json"`
	Labels    []string        `gorm:"serializer:json"`
	Counts    map[string]int  `gorm:"serializer:json"`
	Nested    *nested         `gorm:"serializer:json"`
	UpdatedAt time.Time
}

type nested struct{ List []int }

func (sundry) TableName() string { return "sundries" }

func (*sundry) BeforeUpdate(*gorm.DB) error { return errors.New("a hook ran") }

const sundrySchema = `
	CREATE TYPE mood AS ENUM ('glad', 'sad');
	CREATE DOMAIN cents AS numeric(12, 2);
	CREATE TABLE sundries (
		code text PRIMARY KEY, small smallint, large bigint, flag boolean, ratio float8, single real, price cents NOT NULL, exact numeric,
		rough numeric, words text, remark varchar(40), padded char(30), mood mood NOT NULL, moment timestamptz, wall timestamp NOT NULL,
		day date, token uuid, bytes bytea, raw json, labels jsonb, counts jsonb, nested text, updated_at timestamptz NOT NULL);
	SELECT setseed(0.25);
	INSERT INTO sundries
	SELECT (ARRAY['a"b', 'NULL', '{é}', ' ', E'\\', '?', '@x'])[n % 7 + 1] || n,
		n, random() * 9e18, random() < 0.5, random() * 1e-300, random(), random() * 1000, (random() * 1e9)::numeric(40, 25),
		('0.12345678901234567890123456789' || n)::numeric, E'line\r\n"two"\\ ', 'NULL', 'pad', 'glad',
		'1883-11-18 12:00Z'::timestamptz + random() * interval '200 years', '2026-03-29 02:30:00.123456', '2024-02-29',
		gen_random_uuid(), '\x00ff5c22', '{ "b": 1.50,  "a": [ ] , "b": 2}', '["x", "y"]', '{"a": 1}', '{"List": [1, 2], "unknown": true}', '2020-01-01Z'
	FROM (SELECT generate_series(1, 60) AS n) AS numbers`

var nullable = []string{
	"small", "large", "flag", "ratio", "single", "exact", "rough", "words", "remark", "padded", "moment", "day", "token", "bytes", "raw", "labels",
	"counts", "nested",
}

// scramble changes some of a record's fields, the same ones each time for one seed and key.
func scramble(seed uint64, s *sundry) {
	var stream uint64
	for _, r := range s.Code {
		stream = stream*31 + uint64(r)
	}
	random := rand.New(rand.NewPCG(seed, stream))
	text := []string{"", " ", "NULL", `"\`, "é✓😀", "a\nb", "$1 ? @x", "{1,2}"}[random.IntN(8)]
	moment := time.Unix(random.Int64N(4e9), random.Int64N(1e6)*1000)
	for _, change := range []func(){
		func() { s.Small-- },
		func() { s.Large = new(int64(math.MinInt64)) },
		func() { s.Large = nil },
		func() {
			if s.Flag != nil {
				*s.Flag = !*s.Flag
			}
		},
		func() { s.Ratio = []float64{math.MaxFloat64, math.Inf(-1), 0.1 + random.Float64()}[random.IntN(3)] },
		func() { s.Single = random.Float32() },
		func() { s.Price = s.Price.Mul(decimal.RequireFromString("1.0333")) },
		func() {
			s.Exact = decimal.NullDecimal{Decimal: decimal.New(random.Int64(), -30), Valid: random.IntN(2) == 0}
		},
		func() { s.Rough++ },
		func() { s.Words = text },
		func() { s.Remark = &text },
		func() { s.Remark = nil },
		func() { s.Padded = sql.NullString{String: text, Valid: text != ""} },
		func() { s.Mood = "sad" },
		func() { s.Moment = new(moment.In(time.FixedZone("", -34200))) },
		func() { s.Moment = nil },
		func() { s.Wall = moment.UTC() },
		func() { s.Day = new(moment.UTC().Truncate(24 * time.Hour)) },
		func() { s.Token = new(uuid.NewSHA1(uuid.Nil, []byte(text))) },
		func() {
			if len(s.Bytes) > 0 {
				s.Bytes[0] = 7
			}
		},
		func() { s.Bytes = []byte(text) },
		func() { s.Raw = json.RawMessage(`[1.0, "x"]`) },
		func() {
			if len(s.Labels) > 0 {
				s.Labels[0] = text
			}
		},
		func() {
			if s.Counts != nil {
				s.Counts[text]++
			}
		},
		func() {
			if s.Nested != nil {
				s.Nested.List[1]++
			}
		},
	} {
		if random.IntN(5) == 0 {
			change()
		}
	}
}

func TestEditThenUndoRestoresEveryTypeOfColumn(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0, app{more: []ix.Registration{ix.Resource[sundry]{
				Name: "sundries", Policy: ix.Policy{Name: "by-tenant", Scope: ix.Everything},
				Bulk: []ix.Action[sundry]{{Name: "each", Allow: ix.Members, Do: ix.Async(ix.Edit("sundries.edit",
					func(_ context.Context, _ *ix.EditRun[ix.NoInput], s *sundry) error { scramble(seed, s); return nil }, undoable))}},
			}}})
			w.exec(sundrySchema)
			for i, column := range nullable {
				w.exec(fmt.Sprintf("UPDATE sundries SET %s = NULL WHERE hashtext(code || '%d') %% 4 = 0", column, i+int(seed)))
			}
			dump := func() (rows []string) {
				w.must(w.db.Raw("SELECT replace(sundries::text, updated_at::text, '') FROM sundries ORDER BY code").Scan(&rows).Error)
				return rows
			}
			load := func() (all []*sundry) { w.must(w.db.Order("code").Find(&all).Error); return all }
			original, want := dump(), load()
			onSundries := func(s *dispatch.Submission) { s.Subject.Resource = "sundries" }

			ask := dispatch.Submission{Choice: &dispatch.Choice{Match: &matching.Match{}}, Subject: annsEach}
			onSundries(&ask)
			_, previewed, err := w.Dispatcher.Preview(t.Context(), ask)
			w.must(err)
			same(t, "the table after a preview", dump(), original)

			id := w.perform(w.submit(onSundries))
			changed := w.expect(id, models.Completed, counts{Total: 60, Succeeded: 60}).Changed
			same(t, "records with a new updated_at", w.number("SELECT count(*) FROM sundries WHERE updated_at > '2021-01-01'") >= changed, true)
			for i, got := range load() {
				// What PostgreSQL rounds or pads is compared with the preview alone.
				scramble(seed, want[i])
				want[i].Price, want[i].Padded, want[i].Exact.Decimal, want[i].UpdatedAt = want[i].Price.Round(2), got.Padded, got.Exact.Decimal, got.UpdatedAt
				same(t, "the edited record", got, want[i])
				if i < len(previewed.Lines) {
					shown := previewed.Lines[i].After.(*sundry)
					shown.UpdatedAt = got.UpdatedAt
					same(t, "the previewed record", shown, got)
				}
			}
			if changed < 50 {
				t.Fatalf("only %d records were changed", changed)
			}

			w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: changed, Succeeded: changed})
			same(t, "the table after the undo", dump(), original)
		})
	}
}

func TestEditWritesOnlyWhatDiffersAndKeepsUpdatedAtCurrent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 6, app{each: editing(func(it *item) error {
		it.Hits += int(it.ID % 2)
		return nil
	})})
	w.exec(`ALTER TABLE items ADD updated_at timestamptz NOT NULL DEFAULT '2020-01-01Z';
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE check_violation; END';
		CREATE TRIGGER others BEFORE UPDATE OF id, tenant_id, box_id, locked, deleted_at ON items EXECUTE FUNCTION refuse()`)
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 6, Succeeded: 6})
	w.expectHits("101010")
	same(t, "rows whose stamp disagrees", w.number("SELECT count(*) FROM items WHERE (updated_at > now() - interval '1 hour') <> (hits = 1)"), 0)
}
