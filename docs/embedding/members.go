package main

import (
	"context"
	"time"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
)

// Member is the tutorial's model. The tutorial's declarations can stand in place of this file.
type Member struct {
	ID        uuid.UUID `gorm:"type:uuid"`
	ClubID    int64     `gorm:"index"`
	Email     string
	Plan      string
	PaidUntil time.Time `gorm:"type:date"`
}

type extension struct {
	Days int `form:"days,required,min=1,max=366" default:"30"`
}

var members = ix.Resource[Member]{
	Name:    "members",
	Policy:  ix.Policy{Name: "members-by-club", Scope: ix.InTenant("club_id")},
	Columns: []ix.Column[Member]{{Name: "email"}, {Name: "paid_until"}},
	Bulk: []ix.Action[Member]{{Name: "extend", Allow: ix.Roles("staff"), Do: ix.Async(ix.PerRecord("members.extend",
		func(_ context.Context, r *ix.Run[extension], m *Member) error {
			return r.DB.Model(m).Update("paid_until", m.PaidUntil.AddDate(0, 0, r.Input.Days)).Error
		}))}},
}
