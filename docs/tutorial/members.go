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
	Filters: []ix.Filter{{Name: "plan", Choices: ix.Choices("basic", "full", "honorary")}, {Name: "paid_until", Range: true}},

	Record:   []ix.Action[Member]{edit, changePlan, extend, remove},
	Bulk:     []ix.Action[Member]{extend, giftYear, remind},
	Resource: []ix.Action[ix.NoTarget]{add, census},
}

type details struct {
	Email     string    `form:"email,required"`
	Plan      string    `form:"plan,required,choices=basic|full|honorary"`
	PaidUntil time.Time `form:"paid_until,required,date" default:"today"`
	Owes      bool      `form:"owes"`
}

var (
	add    = ix.Create[Member, details](ix.Roles("treasurer"))
	edit   = ix.Update[Member, details](ix.Roles("treasurer"))
	remove = ix.Delete[Member](ix.Roles("treasurer"))
)
