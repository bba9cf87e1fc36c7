package catalog

import (
	"context"
	"net/url"
	"time"

	"github.com/a-h/templ"
	"gorm.io/gorm"
)

// Panel is a part of the pages that the application draws: a widget on a portal's home, or a page of its own.
// interactions.Widget and interactions.Page document the fields that they share.
type Panel struct {
	Name    string
	Label   string
	Icon    string
	Width   int
	Allow   func(Actor) bool
	Timeout time.Duration
	Show    func(context.Context, Reader) (templ.Component, error)
	// After is how many resources come before a page in the navigation.
	After int
}

// Reader is what a panel's code is handed.
type Reader struct {
	Actor  Actor
	Query  url.Values
	Scoped func(resource string) *gorm.DB
}
