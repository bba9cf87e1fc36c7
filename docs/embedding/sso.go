package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"os"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"gorm.io/gorm"
)

// sso signs users in through an OpenID Connect provider.
type sso struct {
	db       *gorm.DB
	client   oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func newSSO(ctx context.Context, db *gorm.DB, issuer, redirectURL string) (*sso, error) {
	provider, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return nil, err
	}
	client := oauth2.Config{
		ClientID: os.Getenv("OIDC_CLIENT_ID"), ClientSecret: os.Getenv("OIDC_CLIENT_SECRET"),
		Endpoint: provider.Endpoint(), RedirectURL: redirectURL, Scopes: []string{oidc.ScopeOpenID, "email"},
	}
	return &sso{db, client, provider.Verifier(&oidc.Config{ClientID: client.ClientID})}, nil
}

// begin is the Identity's SignInURL.
func (s *sso) begin(w http.ResponseWriter, r *http.Request) {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	sessions.Put(r.Context(), "state", state)
	sessions.Put(r.Context(), "nonce", nonce)
	sessions.Put(r.Context(), "verifier", verifier)
	sessions.Put(r.Context(), "return_to", r.FormValue("return_to"))
	http.Redirect(w, r, s.client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

// finish is where the provider sends the browser back to.
func (s *sso) finish(w http.ResponseWriter, r *http.Request) {
	token, err := s.verify(r)
	var user User
	if err == nil {
		user, err = s.userOf(r.Context(), token)
	}
	if err != nil {
		log.Print("sign-in refused: ", err)
		http.Error(w, "You could not be signed in.", http.StatusForbidden)
		return
	}
	signIn(w, r, user, sessions.PopString(r.Context(), "return_to"))
}

// verify returns the provider's word on who this is, if it answers a sign-in that this browser began.
func (s *sso) verify(r *http.Request) (*oidc.IDToken, error) {
	ctx := r.Context()
	if state := sessions.PopString(ctx, "state"); state == "" || state != r.FormValue("state") {
		return nil, errors.New("this browser did not begin the sign-in")
	}
	granted, err := s.client.Exchange(ctx, r.FormValue("code"), oauth2.VerifierOption(sessions.PopString(ctx, "verifier")))
	if err != nil {
		return nil, err
	}
	raw, _ := granted.Extra("id_token").(string)
	token, err := s.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, err
	}
	if token.Nonce != sessions.PopString(ctx, "nonce") {
		return nil, errors.New("the token is for another sign-in")
	}
	return token, nil
}

// userOf finds a user by their subject, or on their first sign-in by an address that the provider has verified.
func (s *sso) userOf(ctx context.Context, token *oidc.IDToken) (user User, err error) {
	db := s.db.WithContext(ctx)
	if err := db.Take(&user, "subject = ?", token.Subject).Error; !errors.Is(err, gorm.ErrRecordNotFound) {
		return user, err
	}
	var claims struct {
		Email    string `json:"email"`
		Verified bool   `json:"email_verified"`
	}
	if err := token.Claims(&claims); err != nil {
		return user, err
	}
	if !claims.Verified {
		return user, errors.New("the provider has not verified the address")
	}
	if err := db.Model(&User{}).Where("email = ? AND subject IS NULL", claims.Email).Update("subject", token.Subject).Error; err != nil {
		return user, err
	}
	err = db.Take(&user, "subject = ?", token.Subject).Error
	return user, err
}
