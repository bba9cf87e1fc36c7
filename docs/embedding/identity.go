package main

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

// User is the application's own.
type User struct {
	ID     uuid.UUID `gorm:"type:uuid"`
	Name   string
	Email  string `gorm:"uniqueIndex"`
	ClubID int64
	Role   string
	// Zone is a name such as "Europe/Berlin". Empty, it is UTC.
	Zone string
	// Subject is the user's id at the provider of single sign-on, from their first sign-in.
	Subject *string `gorm:"uniqueIndex"`
}

// sessions are kept in memory. With several processes, or behind TLS, set its Store and Cookie.Secure.
var sessions = scs.New()

var identity = &rundesk.Identity{
	SignInURL: "/sign-in", SignOutURL: "/sign-out",
	Current: func(r *http.Request) (string, error) {
		return sessions.GetString(r.Context(), "user"), nil
	},
	Load: func(_ context.Context, db *gorm.DB, id, club string) (*ix.Actor, error) {
		var user User
		err := db.Limit(1).Find(&user, "id = ?", id).Error
		if err != nil || user.ID == uuid.Nil || strconv.FormatInt(user.ClubID, 10) != club {
			return nil, err
		}
		zone, err := time.LoadLocation(user.Zone)
		return &ix.Actor{Name: user.Name, Roles: []string{user.Role}, TenantName: "Club " + club, Zone: zone}, err
	},
	Tenants: func(_ context.Context, db *gorm.DB, id string) (clubs []string, err error) {
		err = db.Model(&User{}).Where("id = ?", id).Pluck("club_id", &clubs).Error
		return clubs, err
	},
}
