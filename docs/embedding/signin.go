package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// addSignIn uses single sign-on if OIDC_ISSUER is set, and otherwise a link that it prints.
func addSignIn(ctx context.Context, routes *http.ServeMux, db *gorm.DB, address string) error {
	first := User{ID: uuid.New(), Name: "The secretary", Email: cmp.Or(os.Getenv("FIRST_USER"), "secretary@example.com"), ClubID: 1, Role: "staff"}
	var user User
	if err := db.Attrs(first).FirstOrCreate(&user).Error; err != nil {
		return err
	}
	routes.HandleFunc("POST /sign-out", signOut)

	if issuer := os.Getenv("OIDC_ISSUER"); issuer != "" {
		sso, err := newSSO(ctx, db, issuer, address+"/signed-in")
		if err != nil {
			return err
		}
		routes.HandleFunc("GET /sign-in", sso.begin)
		routes.HandleFunc("GET /signed-in", sso.finish)
		fmt.Printf("Sign in at %s/sign-in\n", address)
		return nil
	}

	secret := rand.Text()
	routes.HandleFunc("GET /sign-in", func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.FormValue("secret")), []byte(secret)) != 1 {
			fmt.Fprintln(w, "Open the link that the program printed.")
			return
		}
		signIn(w, r, user, "")
	})
	fmt.Printf("Sign in at %s/sign-in?secret=%s\n", address, secret)
	return nil
}

// signIn starts a user's session, and leads to the page that they had asked for, if that is one of the office's.
func signIn(w http.ResponseWriter, r *http.Request, user User, returnTo string) {
	if err := sessions.RenewToken(r.Context()); err != nil {
		fail(w, err)
		return
	}
	sessions.Put(r.Context(), "user", user.ID.String())
	if !strings.HasPrefix(returnTo, "/office/") || strings.Contains(returnTo, "..") {
		returnTo = "/office/"
	}
	http.Redirect(w, r, returnTo, http.StatusSeeOther)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	if err := sessions.Destroy(r.Context()); err != nil {
		fail(w, err)
		return
	}
	fmt.Fprintln(w, "You have signed out.")
}

func fail(w http.ResponseWriter, err error) {
	log.Print(err)
	http.Error(w, "Something went wrong.", http.StatusInternalServerError)
}
