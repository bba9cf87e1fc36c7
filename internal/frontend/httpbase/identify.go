package httpbase

import (
	"net/http"
	"strings"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// TenantHeader names a call's tenant under an application's own identity, which has no token to say it.
const TenantHeader = "Rundesk-Tenant"

// IdentifyScript finds the caller by a token, or by the application's own identity. Rundesk's own session counts for nothing here.
func (s *Site) IdentifyScript(r *http.Request, origin service.Origin) (*service.Caller, error) {
	if err := s.Service.Migrated(r.Context()); err != nil {
		return nil, err
	}
	if s.Service.Identity() == nil {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, service.ErrBadToken
		}
		return s.Service.AsTokenHolder(r.Context(), origin, strings.TrimSpace(token))
	}
	caller, err := s.Service.AsHostUser(r, origin, r.Header.Get(TenantHeader))
	if err == nil && !caller.HasPortal() {
		return nil, fault.New(fault.Forbidden, "The caller can enter no portal. If it has tenants, name one in the header %s.", TenantHeader)
	}
	return caller, err
}
