package records

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Locks ignore any scope. The caller applies that afterwards, to the rows as they are once locked.

// Lock takes the row locks of keys in key order, so that two runs cannot deadlock.
func (t *Table) Lock(tx *gorm.DB, keys []string) error {
	if err := t.All(tx).err; err != nil {
		return err
	}
	err := tx.Exec("SELECT count(*) FROM (SELECT FROM ? WHERE ? ORDER BY ? FOR NO KEY UPDATE) AS locked",
		clause.Table{Name: t.schema.Table}, t.KeyIn(keys), columnList(t.keyColumns())).Error
	if err != nil {
		return err
	}
	return t.refreshOptionalColumns(tx)
}

// LockAvailable locks those of the keys' rows that no other transaction holds, without waiting. It returns n such that all
// of keys[:n] are locked.
func (t *Table) LockAvailable(tx *gorm.DB, keys []string) (int, error) {
	info, err := t.Info(tx)
	if err != nil {
		return 0, err
	}
	rows := gorm.Expr("SELECT ? FROM ? WHERE ?", t.KeyText(), clause.Table{Name: t.schema.Table}, t.KeyIn(keys))
	// With a unique key, a lock for each means that none is held, and the rows need not be read again.
	everyLock := -1
	if info.UniqueKey {
		everyLock = len(keys)
	}
	var held []string
	err = tx.Raw(`WITH locked AS (? FOR NO KEY UPDATE SKIP LOCKED)
		SELECT key FROM (? EXCEPT ALL TABLE locked) AS held(key) WHERE (SELECT count(*) FROM locked) <> ?`, rows, rows, everyLock).Scan(&held).Error
	if err != nil {
		return 0, err
	}
	slices.Sort(held)
	free := slices.IndexFunc(keys, func(key string) bool {
		_, found := slices.BinarySearch(held, key)
		return found
	})
	if free < 0 {
		free = len(keys)
	}
	return free, t.refreshOptionalColumns(tx)
}

// refreshOptionalColumns reads again which of the model's optional columns exist. Once tx has locked a row, no migration
// can change that.
func (t *Table) refreshOptionalColumns(tx *gorm.DB) error {
	if len(t.optional) == 0 {
		return nil
	}
	_, err := t.Inspect(tx)
	return err
}

// WhyNotLockable returns PostgreSQL's reason if the table's rows cannot be locked, as those of a view with GROUP BY cannot. It locks none.
func (t *Table) WhyNotLockable(db *gorm.DB) (string, error) {
	err := db.Exec("SELECT FROM ? LIMIT 0 FOR NO KEY UPDATE", clause.Table{Name: t.schema.Table}).Error
	const unsupported, wrongKind, forbidden = "0A000", "42809", "42501"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{unsupported, wrongKind, forbidden}, refusal.Code) {
		return refusal.Message, nil
	}
	return "", err
}

// KeyAt returns the key of the row that a lock names by its relation and ctid. It is empty if the row is not one of this
// table's.
func (t *Table) KeyAt(db *gorm.DB, tableID uint32, ctid string) (key string, err error) {
	const view = "v" // It has no ctid.
	info, err := t.Info(db)
	if err != nil || info.Kind == view {
		return "", err
	}
	err = db.Raw("SELECT ? FROM ? WHERE tableoid = ? AND ctid = ?::text::tid", t.KeyText(), clause.Table{Name: t.schema.Table}, tableID, ctid).
		Scan(&key).Error
	return key, err
}
