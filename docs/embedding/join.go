package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
)

// join adds a member and starts the run that gives them a trial. Both happen, or neither.
func join(ctx context.Context, db *gorm.DB, office *rundesk.App, by *User, email string) error {
	return db.Transaction(func(tx *gorm.DB) error {
		member := Member{ID: uuid.New(), ClubID: by.ClubID, Email: email, Plan: "basic", PaidUntil: time.Now()}
		if err := tx.Create(&member).Error; err != nil {
			return err
		}
		_, err := office.Dispatch(ctx, tx, rundesk.Call{
			Action: "members.extend", As: by.ID.String(), Tenant: strconv.FormatInt(by.ClubID, 10),
			IDs: []string{member.ID.String()}, Input: url.Values{"days": {"14"}},
		})
		return err
	})
}

func joinHandler(db *gorm.DB, office *rundesk.App) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := sessions.GetString(r.Context(), "user")
		if id == "" {
			http.Error(w, "Sign in first.", http.StatusUnauthorized)
			return
		}
		var user User
		err := db.WithContext(r.Context()).Take(&user, "id = ?", id).Error
		if err == nil {
			err = join(r.Context(), db, office, &user, r.FormValue("email"))
		}
		if err != nil {
			fail(w, err)
			return
		}
		fmt.Fprintln(w, "Welcome.")
	}
}
