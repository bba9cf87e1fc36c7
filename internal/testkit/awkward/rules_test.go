package awkward_test

import (
	"context"
	"reflect"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type ruled struct {
	ID, MakerID, Stock  int64
	Label, Code, Colour string
	Note                *string
	Grade               int
}

func (ruled) TableName() string { return "things" }

const ruledSchema = `CREATE TABLE makers AS SELECT 1::bigint AS id; ALTER TABLE makers ADD PRIMARY KEY (id);
	CREATE DOMAIN grade AS integer CONSTRAINT one_to_five CHECK (VALUE BETWEEN 1 AND 5); CREATE TYPE colour AS ENUM ('red');
	CREATE TABLE things (id bigint PRIMARY KEY, label varchar(5), code varchar(5), stock smallint DEFAULT 1 CONSTRAINT in_stock CHECK (stock >= 0),
		maker_id bigint DEFAULT 1 CONSTRAINT made_by REFERENCES makers, note text NOT NULL DEFAULT '', grade grade DEFAULT 1, colour colour DEFAULT 'red');
	CREATE UNIQUE INDEX one_code ON things (lower(code));
	INSERT INTO things (id, label, code) VALUES (1, 'a', 'a'), (2, 'b', 'b');
	CREATE TABLE orders (thing_id bigint CONSTRAINT ordered REFERENCES things); INSERT INTO orders VALUES (1)`

type labelRow struct {
	Label string `form:"label"`
}

func TestABrokenRuleIsNamedWithItsFieldInEveryKindOfWork(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for name, c := range map[string]struct {
		field  string
		value  any
		reason string
	}{
		"check":       {"Stock", int64(-1), "The change to “Stock” is against the database's rule “in_stock”."},
		"unique":      {"Code", "B", "Another record already has the new value of “Code”, against the database's rule “one_code”."},
		"foreign key": {"MakerID", int64(9), "The change to “Maker ID” would refer to a record that does not exist, against the database's rule “made_by”."},
		"not null":    {"Note", (*string)(nil), "“Note” cannot be empty."},
		"too long":    {"Code", "too long", "The new value of “Code” is too long for its column."},
		"too large":   {"Stock", int64(40_000), "The new value of “Stock” is too large for its column."},
		"domain":      {"Grade", 6, "The change to “Grade” is against the database's rule “one_to_five”."},
		"enum":        {"Colour", "blue", "The new value of “Colour” is not one that its column can hold."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := func(record *ruled) { reflect.ValueOf(record).Elem().FieldByName(c.field).Set(reflect.ValueOf(c.value)) }
			save := func(db *gorm.DB, record *ruled) error {
				set(record)
				return db.Save(record).Error
			}
			resource := bulk(editing(set))
			resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("id = 1") }
			resource.Bulk = append(resource.Bulk,
				ix.Action[ruled]{Name: "each", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("each",
					func(_ context.Context, r *plainRun, record *ruled) error { return save(r.DB, record) }, ix.Previewable()))},
				ix.Action[ruled]{Name: "batch", Allow: ix.Admins, Do: ix.Async(ix.PerBatch("batch",
					func(_ context.Context, r *plainRun, records []*ruled) error { return save(r.DB, records[0]) }))},
				ix.Action[ruled]{Name: "inline", Allow: ix.Admins, Do: ix.Execute(
					func(_ context.Context, r *plainRun, record *ruled) (ix.Result, error) {
						return ix.Result{}, save(r.DB, record)
					})})
			resource.Resource = []ix.Action[ix.NoTarget]{{Name: "import", Allow: ix.Admins, Do: ix.Async(ix.PerRow("import",
				func(_ context.Context, r *ix.Run[ix.Upload], row labelRow) error {
					record := &ruled{ID: 3, MakerID: 1, Label: row.Label, Colour: "red", Note: new(""), Grade: 1}
					set(record)
					return r.DB.Create(record).Error
				}))}}
			// TranslateError keeps PostgreSQL's own error from the work.
			s := newSite(t, setup{schema: ruledSchema, gorm: gorm.Config{TranslateError: true}}, resource)
			s.wantSameAsSQL("things", "SELECT", func() {
				s.open("go").Press("Preview", nil).Says("#preview", c.reason).Submit(nil).Follow().Ends("Completed with errors").Says("#failures", c.reason)
				s.open("each").Press("Preview", nil).Says("#preview", c.reason).Submit(nil).Follow().Ends("Failed").Says("#failures", c.reason)
				s.run("batch", "Failed").Says("#failures", c.reason)
				s.open("inline").Submit(nil).Want(422).Says("[role=alert]", c.reason)
				s.Get(list).Click("Import").Upload(nil, webtest.TextFile("file", "new.csv", "label\nc\n")).Submit(nil).Follow().
					Until("#failures", c.reason)
			})
		})
	}
}

func TestWorkInPlainSQLIsToldTheFieldOrTheTableInItsWay(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for statement, reason := range map[string]string{
		"DELETE FROM things WHERE id = 1":                                  "Records in the table “orders” refer to what would be deleted or changed, against the database's rule “ordered”.",
		"update things set stock = 1, CODE = code || 'xxxxx' where id = 1": "The new value of “Code” is too long for its column.",
		"UPDATE things SET stock = stock * 30000 * 2 WHERE id = 1":         "The new value of “Stock” is too large for its column.",
		"UPDATE things SET grade = grade + 9, stock = stock WHERE id = 1":  "The change to “Grade” is against the database's rule “one_to_five”.",
		"UPDATE things SET stock = stock / 0":                              "An unexpected error occurred.",
	} {
		s := newSite(t, setup{schema: ruledSchema}, bulk(ix.PerRecord("go", func(_ context.Context, r *plainRun, _ *ruled) error { return r.DB.Exec(statement).Error })))
		s.run("go", "Failed").Says("#failures", reason)
	}
}

type booking struct {
	ID, Stock int64
	Room      string
	During    string
}

func (booking) TableName() string { return "things" }

func TestThePreviewAgreesWithTheRunAboutTemporalAndUnenforcedRules(t *testing.T) {
	t.Parallel()
	// A room is a range, so that no extension is needed. Two rows cover it from 0 to 20.
	schema := setup{needs: 18, schema: `
		CREATE TABLE rooms (room int4range, during int4range, PRIMARY KEY (room, during WITHOUT OVERLAPS));
		INSERT INTO rooms VALUES ('[1,2)', '[0,10)'), ('[1,2)', '[10,20)');
		CREATE TABLE stocks (id bigint PRIMARY KEY);
		CREATE TABLE things (id bigint PRIMARY KEY, room int4range, during int4range,
			stock bigint CHECK (stock > 0) NOT ENFORCED REFERENCES stocks NOT ENFORCED,
			CONSTRAINT one_at_a_time UNIQUE (room, during WITHOUT OVERLAPS), CONSTRAINT open FOREIGN KEY (room, PERIOD during) REFERENCES rooms);
		INSERT INTO things VALUES (1, '[1,2)', '[0,2)', 1), (2, '[1,2)', '[3,5)', 1)`}
	for name, c := range map[string]struct {
		change func(*booking)
		rule   string
	}{
		"not enforced":       {func(b *booking) { b.Stock = -1 }, ""},
		"across two periods": {func(b *booking) { b.During = "[8,12)" }, ""},
		"overlapping":        {func(b *booking) { b.During = "[1,4)" }, "“one_at_a_time”"},
		"not covered":        {func(b *booking) { b.During = "[18,22)" }, "“open”"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			resource := bulk(editing(c.change))
			resource.Policy.Scope = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("id = 1") }
			preview := newSite(t, schema, resource).open("go").Press("Preview", nil)
			if run := preview.Submit(nil).Follow(); c.rule == "" {
				preview.Omits("database's rule")
				run.Ends("Completed")
			} else {
				preview.Says("#preview", c.rule)
				run.Ends("Completed with errors").Says("#failures", c.rule)
			}
		})
	}
}
