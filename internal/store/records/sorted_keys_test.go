package records_test

import (
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type article struct {
	ID, ShopID int64
	Code, Name string
}

func TestSortedKeysBreakTiesByTheKeyUnlessThereCanBeNone(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.URL(t))
	exec(t, db, `CREATE TABLE articles (id bigint PRIMARY KEY, shop_id bigint NOT NULL, code text NOT NULL, name text, UNIQUE (shop_id, code), UNIQUE (shop_id, name));
		INSERT INTO articles VALUES (1, 2, 'b', 'y'), (2, 1, 'b', 'y'), (3, 1, 'a', 'x')`)
	table := tableOf[article](t)
	inShop := []string{"shop_id"}
	for name, c := range map[string]struct {
		by          records.PageRequest
		want, order string
	}{
		"across shops":           {records.PageRequest{Sort: "code"}, "3 1 2", "sorted, part0"},
		"descending":             {records.PageRequest{Sort: "code", Descending: true}, "2 1 3", "sorted DESC, part0 DESC"},
		"in one shop":            {records.PageRequest{Sort: "code", Fixed: inShop}, "3 2", "sorted"},
		"a column that may lack": {records.PageRequest{Sort: "name", Fixed: inShop}, "3 2", "sorted, part0"},
		"the key":                {records.PageRequest{Sort: "id", Descending: true}, "3 2 1", "sorted DESC"},
	} {
		set := table.All(db)
		if c.by.Fixed != nil {
			set = set.Where(gorm.Expr("shop_id = 1"))
		}
		keys, order, err := set.SortedKeys(c.by)
		var got []string
		if err == nil {
			err = db.Raw("SELECT key::text FROM (?) AS chosen ORDER BY "+order, keys).Scan(&got).Error
		}
		if err != nil || !slices.Equal(got, strings.Fields(c.want)) || order != c.order {
			t.Errorf("%s: %v by %s, %v; want %s by %s", name, got, order, err, c.want, c.order)
		}
	}
}
