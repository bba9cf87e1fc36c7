package main

import (
	"time"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
)

// Member is an ordinary GORM model.
type Member struct {
	ID        uuid.UUID `gorm:"type:uuid"`
	ClubID    int64     `gorm:"index"`
	Email     string
	Plan      string
	PaidUntil time.Time `gorm:"type:date"`
	Owes      bool
}

var members = ix.Resource[Member]{
	Name:    "members",
	Policy:  ix.Policy{Name: "members-by-club", Scope: ix.InTenant("club_id")},
	Title:   func(m *Member) string { return m.Email },
	Columns: []ix.Column[Member]{{Name: "email", Sort: true}, {Name: "plan"}, {Name: "paid_until", Sort: true}, {Name: "owes"}},
	Order:   "email",
	Search:  []string{"email"},
	Filters: []ix.Filter{{Name: "plan", Choices: ix.Choices("basic", "full", "honorary")}},

	Record:   []ix.Action[Member]{changePlan, extend},
	Bulk:     []ix.Action[Member]{extend, giftYear, remind},
	Resource: []ix.Action[ix.NoTarget]{census},
}
