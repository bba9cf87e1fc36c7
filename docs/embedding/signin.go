package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

// User is the application's own. It signs in by a secret link, which stands for whatever yours does.
type User struct {
	ID     uuid.UUID `gorm:"type:uuid"`
	Name   string
	ClubID int64
	Role   string
	Secret string `gorm:"uniqueIndex"`
}

func identity(db *gorm.DB) *rundesk.Identity {
	return &rundesk.Identity{
		SignInURL: "/sign-in", SignOutURL: "/sign-out",
		Current: func(r *http.Request) (string, error) {
			user, err := signedIn(db, r)
			if user == nil {
				return "", err
			}
			return user.ID.String(), nil
		},
		Load: func(_ context.Context, db *gorm.DB, id, club string) (*ix.Actor, error) {
			var user User
			err := db.Limit(1).Find(&user, "id = ?", id).Error
			if err != nil || user.ID == uuid.Nil || strconv.FormatInt(user.ClubID, 10) != club {
				return nil, err
			}
			return &ix.Actor{Name: user.Name, Roles: []string{user.Role}, TenantName: "Club " + club}, nil
		},
		Tenants: func(_ context.Context, db *gorm.DB, id string) (clubs []string, err error) {
			err = db.Model(&User{}).Where("id = ?", id).Pluck("club_id", &clubs).Error
			return clubs, err
		},
	}
}

const sessionCookie = "club_session"

func signedIn(db *gorm.DB, r *http.Request) (*User, error) {
	var user User
	cookies := r.CookiesNamed(sessionCookie)
	if len(cookies) == 0 {
		return nil, nil
	}
	switch err := db.WithContext(r.Context()).Take(&user, "secret = ?", cookies[0].Value).Error; {
	case errors.Is(err, gorm.ErrRecordNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &user, nil
}

func signIn(w http.ResponseWriter, r *http.Request) {
	if !r.URL.Query().Has("secret") {
		fmt.Fprintln(w, "Open the link that the program printed.")
		return
	}
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: r.FormValue("secret"), HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, "/office/", http.StatusSeeOther)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, MaxAge: -1})
	http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
}

func firstUser(db *gorm.DB) (user User, err error) {
	err = db.Attrs(User{ID: uuid.New(), Name: "The secretary", ClubID: 1, Role: "staff", Secret: rand.Text()}).FirstOrCreate(&user).Error
	return user, err
}
