package desk

import (
	"encoding/json"

	"gorm.io/gorm"
)

// The limits on one list's saved views.
const (
	// MaxOwnViews is how many one person can save, and MaxListedViews how many are read: theirs, and then the oldest shared.
	MaxOwnViews    = 30
	MaxListedViews = 100
)

// Settings is how a list is narrowed and laid out. What is zero is as the list would have it.
type Settings struct {
	Words   string              `json:"words,omitempty"`
	Filters map[string][]string `json:"filters,omitempty"`
	Sort    string              `json:"sort,omitempty"`
	Columns []string            `json:"columns,omitempty"`
	Size    int                 `json:"size,omitempty"`
}

// View is Settings under a name. The one with no name is its owner's own columns and page size.
type View struct {
	ID                 int64
	OwnerID, OwnerName string
	Name               string
	Shared             bool
	Settings           Settings `gorm:"serializer:json"`
}

// Views is the saved views of one list, in one tenant, as one person reaches them.
type Views struct {
	DB                         *gorm.DB
	TenantID, Portal, Resource string
	OwnerID, OwnerName         string
}

func (s Views) ofList() *gorm.DB {
	return s.DB.Table("rundesk.saved_views").Where("tenant_id = ? AND portal = ? AND resource = ?", s.TenantID, s.Portal, s.Resource)
}

// List returns the person's own views, and then those that others share, each in the order that they were made.
func (s Views) List() ([]View, error) {
	var views []View
	err := s.DB.Raw("? ORDER BY owner_id <> ?, id LIMIT ?",
		s.ofList().Select("id, owner_id, owner_name, name, shared, settings").Where("(shared OR owner_id = ?)", s.OwnerID),
		s.OwnerID, MaxListedViews).Find(&views).Error
	return views, err
}

// Save stores a view, in place of any of the person's with that name. It returns false if they have too many.
func (s Views) Save(name string, shared bool, settings Settings) (bool, error) {
	encoded, _ := json.Marshal(settings) // Strings and a number always encode.
	others := s.ofList().Select("count(*)").Where("owner_id = ? AND name NOT IN ('', ?)", s.OwnerID, name)
	result := s.DB.Exec(`
		INSERT INTO rundesk.saved_views (tenant_id, portal, resource, owner_id, owner_name, name, shared, settings)
		SELECT ?, ?, ?, ?, ?, ?, ?, ?::json WHERE ? OR (?) < ?
		ON CONFLICT (tenant_id, portal, resource, owner_id, name)
		DO UPDATE SET owner_name = excluded.owner_name, shared = excluded.shared, settings = excluded.settings`,
		s.TenantID, s.Portal, s.Resource, s.OwnerID, s.OwnerName, name, shared, string(encoded), name == "", others, MaxOwnViews)
	return result.RowsAffected > 0, result.Error
}

// Delete deletes a view of the list, whoever's it is.
func (s Views) Delete(id int64) error { return s.ofList().Where("id = ?", id).Delete(&View{}).Error }
