package web

import (
	"net/url"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// place is a portal as one person has entered it. It makes the addresses within it, and writes in their language and zone.
type place struct {
	portal *catalog.Portal
	actor  catalog.Actor
	// lang is the reader's language. A request has it before it has the rest.
	lang *locale.Language
	// root is the portal's path, with the tenant filled in.
	root string
	// showsTenants is set in a portal that lists several tenants' runs together.
	showsTenants bool
}

func newPlace(declared *catalog.Catalog, portal *catalog.Portal, actor catalog.Actor, lang *locale.Language) place {
	return place{
		portal: portal, actor: actor, lang: lang, root: portal.Root(actor.TenantSlug),
		showsTenants: !portal.HasTenants() && declared.HasTenants(),
	}
}

func (p place) runURL(id string) string { return p.root + "/runs/" + url.PathEscape(id) }

func (p place) approvalURL(id string) string { return p.root + "/approvals/" + url.PathEscape(id) }

func (p place) accountURL() string { return p.root + "/-/account" }

func (p place) usersURL() string { return p.root + "/-/users" }

func (p place) userURL(id int64) string { return p.usersURL() + "/" + strconv.FormatInt(id, 10) }

// receiptURL is the page of the run or the request that a form has made.
func (p place) receiptURL(receipt *service.Receipt) string {
	if receipt.Run == nil {
		return p.approvalURL(receipt.Approval.ID)
	}
	return p.runURL(receipt.Run.ID)
}

// when writes a time in the reader's zone.
func (p place) when(at time.Time, layout string) string {
	return p.lang.Time(at.In(p.actor.Zone), layout)
}

// withTenantHeader heads a table, with a last column for the tenant where several are listed.
func (p place) withTenantHeader(labels ...string) []ui.Header {
	if p.showsTenants {
		labels = append(labels, p.lang.Say("Tenant"))
	}
	headers := make([]ui.Header, len(labels))
	for i, label := range labels {
		headers[i].Label = label
	}
	return headers
}

// withTenantCell is a row under withTenantHeader.
func (p place) withTenantCell(tenant string, cells ...ui.Cell) []ui.Cell {
	if p.showsTenants {
		return append(cells, ui.Cell{Text: tenant})
	}
	return cells
}
