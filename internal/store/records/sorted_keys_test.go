package records_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

type article struct {
	ID, ShopID int64
	Code, Name string
}

func TestSortedKeysBreakTiesByAUniqueIndexOrElseByTheKey(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.URL(t))
	exec(t, db, `CREATE TABLE articles (id bigint PRIMARY KEY, shop_id bigint NOT NULL, code text NOT NULL, name text, UNIQUE (shop_id, code), UNIQUE (shop_id, name));
		INSERT INTO articles VALUES (1, 2, 'b', 'y'), (2, 1, 'b', 'y'), (3, 1, 'a', 'x')`)
	table := tableOf[article](t)
	for name, c := range map[string]struct {
		by   records.PageRequest
		want string
	}{
		"the end of an index":    {records.PageRequest{Sort: "code"}, "3 2 1"},
		"descending":             {records.PageRequest{Sort: "code", Descending: true}, "1 2 3"},
		"a hidden column in it":  {records.PageRequest{Sort: "code", Hidden: []string{"shop_id"}}, "3 1 2"},
		"a column that may lack": {records.PageRequest{Sort: "name"}, "3 1 2"},
		"the start of an index":  {records.PageRequest{Sort: "shop_id"}, "2 3 1"},
		"the key":                {records.PageRequest{Sort: "id", Descending: true}, "3 2 1"},
	} {
		keys, order, err := table.All(db).SortedKeys(c.by)
		var got []string
		if err == nil {
			err = db.Raw("SELECT key::text FROM (?) AS chosen ORDER BY "+order, keys).Scan(&got).Error
		}
		if err != nil || !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: %v, %v; want %s", name, got, err, c.want)
		}
	}
}
