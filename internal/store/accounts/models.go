package accounts

// User is someone who can sign in.
type User struct {
	ID           int64
	Email        string
	Name         string
	PasswordHash string
	Admin        bool
	TimeZone     string `gorm:"default:UTC"`
	// ZoneChosen is set if the zone is their own choice, and not their browser's.
	ZoneChosen bool
	// SessionEpoch is raised to end their sessions.
	SessionEpoch int
}

// TableName implements GORM's Tabler.
func (User) TableName() string { return "rundesk.users" }
