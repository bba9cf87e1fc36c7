package service

import (
	"context"
	"strconv"

	"github.com/alexedwards/scs/v2"

	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// ErrThrottled refuses a password without looking at it, after too many wrong ones within ThrottleWindow.
var ErrThrottled = accounts.ErrThrottled

// ThrottleWindow is for how long wrong passwords are counted.
const ThrottleWindow = accounts.ThrottleWindow

// Login is what a browser's session keeps of its user. Stamp changes when their sessions are to end.
type Login struct{ UserID, Stamp string }

func loginOf(user accounts.User) Login {
	return Login{UserID: strconv.FormatInt(user.ID, 10), Stamp: accounts.Stamp(user)}
}

func (s *Service) accounts() accounts.Store { return accounts.Store{DB: s.dispatcher.DB} }

// Sessions returns where browsers' sessions are kept.
func (s *Service) Sessions() scs.Store { return accounts.Sessions{DB: s.dispatcher.DB} }

// SignIn checks a password that comes from a network, and notes the time zone that the browser reports, and the language of ctx.
func (s *Service) SignIn(ctx context.Context, email, password, network, browserZone string) (Login, error) {
	user, err := s.accounts().SignIn(ctx, email, password, network)
	if err != nil {
		return Login{}, err
	}
	if err := s.accounts().FollowBrowserLanguage(ctx, user, locale.From(ctx).Tag.String()); err != nil {
		return Login{}, err
	}
	return loginOf(user), s.accounts().FollowBrowserZone(ctx, user, browserZone)
}

// OwnAccount is the account of a signed-in caller, as they may change it themselves.
type OwnAccount struct {
	Email string
	// ChosenZone is empty while their time zone follows their browser.
	ChosenZone string

	caller *Caller
	user   accounts.User
}

// OwnAccount returns the caller's account.
func (c *Caller) OwnAccount() (*OwnAccount, error) {
	if err := c.CheckUnlimited(); err != nil {
		return nil, err
	}
	user, err := c.service.accounts().UserByID(c.ctx, c.Actor.ID)
	account := &OwnAccount{Email: user.Email, caller: c, user: user}
	if user.ZoneChosen {
		account.ChosenZone = user.TimeZone
	}
	return account, err
}

// ChooseZone sets the caller's time zone for good, or with "" has it follow their browser again.
func (o *OwnAccount) ChooseZone(name, browserZone string) error {
	return o.caller.service.accounts().ChooseZone(o.caller.ctx, o.user, name, browserZone)
}

// ChooseLanguage sets the caller's language for good, or with "" has it follow their browser again, which asks for browserWish.
func (o *OwnAccount) ChooseLanguage(tag, browserWish string) error {
	c := o.caller
	languages := c.service.Catalog.Languages
	if tag != "" && languages.Offered(tag) == nil {
		return fault.New(fault.Invalid, "%q is not one of the languages.", storable.Clean(tag, 80))
	}
	return c.service.accounts().SetLanguage(c.ctx, o.user, languages.Choose(tag, browserWish).Tag.String(), tag != "")
}

// ChangePassword replaces the caller's password, which ends their sessions, and returns the Login of a new one.
func (o *OwnAccount) ChangePassword(current, replacement, network string, endTokens bool) (Login, error) {
	c, store := o.caller, o.caller.service.accounts()
	// As a sign-in, so that someone at an open session cannot guess without limit.
	_, err := store.SignIn(c.ctx, o.Email, current, network)
	if fault.Is(err, fault.Invalid) {
		return Login{}, fault.New(fault.Invalid, "The current password is not right.")
	}
	if err != nil {
		return Login{}, err
	}
	own := Accounts{caller: c, db: c.db}.newAccount(o.user)
	if err := own.replacePassword(replacement, nil, endTokens); err != nil {
		return Login{}, err
	}
	user, err := store.UserByID(c.ctx, c.Actor.ID)
	return loginOf(user), err
}
