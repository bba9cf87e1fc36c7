package models

// Tenant is an organisation whose data is kept apart from every other's.
type Tenant struct {
	ID   int64
	Slug string
	Name string
}

// TableName implements GORM's Tabler.
func (Tenant) TableName() string { return "rundesk.tenants" }
