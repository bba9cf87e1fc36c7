package models

// Tenant is an organisation whose data is kept apart from every other's.
type Tenant struct {
	ID   int64
	Slug string
	Name string
}

// TableName implements GORM's Tabler.
func (Tenant) TableName() string { return "rundesk.tenants" }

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

// Membership gives a user a role in a tenant.
type Membership struct {
	UserID   int64 `gorm:"primaryKey"`
	TenantID int64 `gorm:"primaryKey"`
	Role     string
}

// TableName implements GORM's Tabler.
func (Membership) TableName() string { return "rundesk.memberships" }
