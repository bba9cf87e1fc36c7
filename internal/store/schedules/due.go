package schedules

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	// MaxTries is how many workers begin one occurrence before it counts as failed.
	MaxTries = 5
	// LargestSlip is how far the clock can go back and just be waited for. After more, next times are worked out again.
	LargestSlip = 3 * time.Hour
	// A declaration that no worker has renewed for DeclarationLease can be replaced by another, or removed.
	DeclarationLease = time.Minute
	// KeepUndeclared is how long such a schedule stays, so that a rollback finds it paused if it was.
	KeepUndeclared = 30 * 24 * time.Hour
)

// Known says which schedules a worker starts: the declared ones with some digests, and with Forms those made on forms.
type Known struct {
	Digests []string
	Forms   bool
}

// Claim counts a try at the schedule that has been due for longest, and returns it, or nil if none is due. Only its ID,
// NextAt and Digest are set. Since the count commits first, an occurrence that ends its process is not tried for ever. The next try
// comes 3, 12, 48 and 192 seconds later.
func Claim(db *gorm.DB, known Known) (*Schedule, error) {
	var claimed []*Schedule
	err := db.Raw(`
		UPDATE rundesk.schedules SET tries = tries + 1, tried_at = now() WHERE id = (
			SELECT id FROM rundesk.schedules
			WHERE (next_at <= now() OR next_at IS NOT NULL AND planned_at > now() + ? * interval '1 second')
				AND (name IS NULL AND ? OR name IS NOT NULL AND digest IN ?)
				AND (tried_at IS NULL OR abs(extract(epoch FROM now() - tried_at)) >= 3 * power(4, least(tries, 4) - 1))
			ORDER BY next_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, next_at, digest`, int64(LargestSlip.Seconds()), known.Forms, known.Digests).Scan(&claimed).Error
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	return claimed[0], nil
}

// LockClaimed locks a claimed schedule. It returns nil if that has moved on or changed since.
func LockClaimed(tx *gorm.DB, claimed *Schedule) (*Schedule, error) {
	var found []*Schedule
	err := tx.Session(namedColumns).Clauses(clause.Locking{Strength: "UPDATE"}).
		Find(&found, "id = ? AND next_at = ? AND digest = ?", claimed.ID, claimed.NextAt, claimed.Digest).Error
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// IsUndeclared reports whether the schedule came from code, and no running worker has its declaration.
func (s *Schedule) IsUndeclared(now time.Time) bool {
	return s.DeclaredAt != nil && now.Sub(*s.DeclaredAt).Abs() > DeclarationLease
}

// LockAbandoned locks some of the schedules that no worker has declared for KeepUndeclared, but for those with some ids.
func LockAbandoned(tx *gorm.DB, except []string) (found []*Schedule, err error) {
	if len(except) > 0 {
		tx = tx.Where("id NOT IN ?", except)
	}
	err = tx.Session(namedColumns).Clauses(clause.Locking{Strength: "UPDATE", Options: "SKIP LOCKED"}).
		Where("declared_at < now() - ? * interval '1 second'", int64(KeepUndeclared.Seconds())).Limit(100).Find(&found).Error
	return found, err
}
