package records_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type Owner struct {
	ID   int64
	Name string
}

type Note struct {
	ID, TenantID, OwnerID int64
	Owner                 Owner
	Text                  string
	DeletedAt             gorm.DeletedAt
}

type scope = func(*gorm.DB) *gorm.DB

func inTenant(db *gorm.DB) *gorm.DB { return db.Where("notes.tenant_id = 1") }

func tagged(db *gorm.DB) *gorm.DB { return db.Joins("JOIN tags ON tags.note_id = notes.id") }

// The tenant has the notes 1 to 3, and the deleted 4. The notes 7 and 8 are another's.
func notes(t *testing.T) (*gorm.DB, records.Query) {
	db := pgtest.Open(t, pgtest.URL(t))
	exec(t, db, `
		CREATE TABLE owners AS SELECT 1::bigint AS id, 'Ada' AS name;
		CREATE TABLE notes (id bigint PRIMARY KEY, tenant_id bigint, text text, deleted_at timestamptz, owner_id bigint DEFAULT 1);
		INSERT INTO notes VALUES (1, 1, 'xa', NULL), (2, 1, 'xb', NULL), (3, 1, 'xc', NULL), (4, 1, 'xb', now()), (7, 2, 'xa', NULL), (8, 2, 'xb', NULL);
		CREATE TABLE tags AS SELECT id AS note_id, n FROM notes, generate_series(1, 3) AS n WHERE text <> 'xc'`)
	return db, tableOf[Note](t).All(db)
}

// readings reads a set in every way that pages and runs do. A count reads as that many marks.
func readings(db *gorm.DB, set records.Query) map[string]func() ([]string, error) {
	table := set.Table
	marks := func(n int64) []string { return slices.Repeat([]string{"#"}, int(n)) }
	first := func(set records.Query) ([]string, error) {
		found, err := set.First(100)
		return keysOf(table, found), err
	}
	return map[string]func() ([]string, error){
		"first": func() ([]string, error) { return first(set) },
		"search": func() ([]string, error) {
			return first(set.Where(records.AnyOf([]clause.Expr{table.Matches("text", "X"), table.Matches("id", "7")})))
		},
		"list": func() (keys []string, err error) {
			for request := (records.PageRequest{Sort: "text", Size: 2}); ; {
				page, err := set.Page(request)
				keys = append(keys, keysOf(table, page.Records)...)
				if request.After = page.Next; err != nil || len(page.Records) < request.Size || page.Next == "" {
					return keys, err
				}
			}
		},
		"find": func() (keys []string, err error) {
			for _, key := range strings.Fields("1 2 3 4 7 8") {
				record, findErr := set.Find(key)
				if err = errors.Join(err, findErr); record != nil {
					keys = append(keys, key)
				}
			}
			return keys, err
		},
		"application's query": func() (keys []string, err error) {
			err = set.DB().Where("id < 5").Or("id > 6").Order("id").Pluck("id", &keys).Error
			return keys, err
		},
		"count":         func() ([]string, error) { n, err := set.Count(); return marks(n), err },
		"bounded count": func() ([]string, error) { n, _, err := set.BoundedCount(); return marks(n), err },
		"freeze": func() (keys []string, err error) {
			tx, id := db.Begin(), uuid.NewString()
			defer tx.Rollback()
			if total, err := runstore.Pack(tx, id, set); err != nil || total == 0 {
				return nil, err
			}
			return (&runstore.KeyReader{SelectionID: id}).From(tx, 0, 100)
		},
	}
}

func wantSet(t *testing.T, name string, db *gorm.DB, set records.Query, keys string) {
	t.Helper()
	for way, read := range readings(db, set) {
		want := strings.Fields(keys)
		if strings.HasSuffix(way, "count") {
			want = slices.Repeat([]string{"#"}, len(want))
		}
		if got, err := read(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s, %s: got %v, %v; want %v", name, way, got, err, want)
		}
	}
}

func TestNoScopeOrFilterReachesAnotherTenant(t *testing.T) {
	t.Parallel()
	root, all := notes(t)
	const rawOr = "text = 'xa'\nOR text = 'xb'"
	raw := func(db *gorm.DB) *gorm.DB { return db.Where(rawOr) }
	for name, c := range map[string]struct {
		scope scope
		// alone is set where it would replace, or be an alternative to, a tenant condition in the same function.
		alone bool
	}{
		"Or":                    {func(db *gorm.DB) *gorm.DB { return db.Where("text = 'xa'").Or("text = 'xb'") }, true},
		"Or first":              {func(db *gorm.DB) *gorm.DB { return db.Or("text <> 'xc'") }, true},
		"ignoring its argument": {func(*gorm.DB) *gorm.DB { return root.Where(rawOr) }, true},
		"naming the table":      {func(*gorm.DB) *gorm.DB { return root.Table("notes").Where(rawOr) }, true},
		"naming it in Scopes": {func(db *gorm.DB) *gorm.DB {
			return db.Scopes(func(db *gorm.DB) *gorm.DB { return raw(db).Table("notes") })
		}, true},
		"raw OR after a newline": {raw, false},
		"raw OR with a comment":  {func(db *gorm.DB) *gorm.DB { return db.Where("text = 'xa' or(text = 'xb') -- either") }, false},
		"named arguments":        {func(db *gorm.DB) *gorm.DB { return db.Where("text = 'xa'\tOR text = @b", map[string]any{"b": "xb"}) }, false},
		"a group":                {func(db *gorm.DB) *gorm.DB { return db.Where(root.Where(rawOr)) }, false},
		"Not":                    {func(db *gorm.DB) *gorm.DB { return db.Not("text = 'xc'\nOR text = 'xd'") }, false},
		"Scopes":                 {func(db *gorm.DB) *gorm.DB { return db.Scopes(raw) }, false},
		"Scopes within Scopes":   {func(db *gorm.DB) *gorm.DB { return db.Scopes(func(db *gorm.DB) *gorm.DB { return db.Scopes(raw) }) }, false},
		"a join that repeats":    {tagged, false},
		"such a join in Scopes":  {func(db *gorm.DB) *gorm.DB { return db.Scopes(tagged) }, false},
		"an association's join":  {func(db *gorm.DB) *gorm.DB { return raw(db).InnerJoins("Owner") }, false},
		"a join as a clause": {func(db *gorm.DB) *gorm.DB {
			return db.Clauses(clause.From{Joins: []clause.Join{{Expression: clause.Expr{SQL: "JOIN tags ON note_id = notes.id"}}}})
		}, false},
	} {
		wantSet(t, name+" after the tenant", root, all.Scope(inTenant).Scope(c.scope), "1 2")
		wantSet(t, name+" before the tenant", root, all.Scope(c.scope).Scope(inTenant), "1 2")
		if !c.alone {
			wantSet(t, name+" beside the tenant", root, all.Scope(func(db *gorm.DB) *gorm.DB { return c.scope(inTenant(db)) }), "1 2")
		}
	}
	wantSet(t, "Unscoped", root, all.Scope(inTenant).Scope(func(db *gorm.DB) *gorm.DB { return raw(db).Unscoped() }).
		Scope(func(db *gorm.DB) *gorm.DB { return db.Where("id <> 2") }), "1 4")
}

func TestAFaultyScopeFailsEveryReading(t *testing.T) {
	t.Parallel()
	root, all := notes(t)
	zero := func(db *gorm.DB) *gorm.DB { return db.Where(&Note{TenantID: 0}) }
	panics := func(*gorm.DB) *gorm.DB { panic("no") }
	for name, faulty := range map[string]scope{
		"no condition":           func(db *gorm.DB) *gorm.DB { return db },
		"a zero value":           zero,
		"a zero value in Scopes": func(db *gorm.DB) *gorm.DB { return db.Scopes(zero) },
		"nil":                    func(*gorm.DB) *gorm.DB { return nil },
		"a nil function":         nil,
		"a panic":                panics,
		"a panic in Scopes":      func(db *gorm.DB) *gorm.DB { return inTenant(db).Scopes(panics) },
		"an error":               func(db *gorm.DB) *gorm.DB { _ = db.AddError(errors.New("no")); return inTenant(db) },
		"Raw":                    func(db *gorm.DB) *gorm.DB { return db.Raw("SELECT notes.* FROM notes JOIN owners ON TRUE") },
		"a table as a clause": func(db *gorm.DB) *gorm.DB {
			return db.Where("TRUE").Clauses(clause.From{Tables: []clause.Table{{Name: "notes"}}})
		},
		"Raw after Where": func(db *gorm.DB) *gorm.DB { return inTenant(db).Raw("SELECT * FROM notes") },
	} {
		for _, set := range []records.Query{all.Scope(faulty), all.Scope(faulty).Scope(inTenant), all.Scope(inTenant).Scope(tagged).Scope(faulty)} {
			for way, read := range readings(root, set) {
				if got, err := read(); err == nil || len(got) > 0 {
					t.Errorf("%s, %s: got %v, %v", name, way, got, err)
				}
			}
		}
	}
}
