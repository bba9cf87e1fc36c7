package database

import (
	"time"

	"gorm.io/gorm"
)

// ReplicationLag returns how far the slowest connected replica is behind in replaying what has been written.
// It is 0 for a role that cannot see that. A backup's stream replays nothing, and is left out.
func ReplicationLag(db *gorm.DB) (time.Duration, error) {
	var micros int64
	// A replica that has caught up keeps its last figure for a while.
	err := db.Raw(`SELECT coalesce(extract(epoch FROM max(replay_lag)) * 1e6, 0)::bigint FROM pg_stat_replication
		WHERE replay_lsn < pg_current_wal_flush_lsn()`).Scan(&micros).Error
	return time.Duration(micros) * time.Microsecond, err
}
