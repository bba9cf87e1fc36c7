package tables

import "time"

// Selection is a set of records, frozen when an action's form opened.
type Selection struct {
	ID          string
	Subject     string
	Description string
	// Asked is how many records were ticked or matched; Total is how many were frozen.
	Asked int64
	Total int64
	// Refused were left out by the action's predicate. Unchecked are in Total
	// without it having been asked yet.
	Refused   int64
	Unchecked int64
	Ticked    bool
	Samples   []Named `gorm:"serializer:json"`
	Refusals  []Named `gorm:"serializer:json"`
	ExpiresAt *time.Time
}

// TableName implements GORM's Tabler.
func (Selection) TableName() string { return "rundesk.selections" }

// Named is a record that a form names, with the reason if it was left out.
type Named struct {
	Key    string `json:"key"`
	Title  string `json:"title"`
	Reason string `json:"reason,omitempty"`
}
