package service

import (
	"cmp"
	"time"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
)

var errAdminsOnly = fault.New(fault.Forbidden, "Only an admin can do that.")

// LongestRun is the installation's ceiling on the running time of a background run.
func (s *Service) LongestRun() time.Duration { return s.dispatcher.AsyncTimeoutMax }

// LongestRun is the ceiling for the caller's tenant: its own, if that is lower than the installation's.
func (c *Caller) LongestRun() (time.Duration, error) {
	own, err := runstore.TenantTimeout(c.db, c.Actor.TenantID)
	return min(cmp.Or(own, c.service.LongestRun()), c.service.LongestRun()), err
}

// SetLongestRun gives the caller's tenant a ceiling of its own, or with 0 removes it.
func (c *Caller) SetLongestRun(ceiling time.Duration) error {
	if !c.Actor.Admin {
		return errAdminsOnly
	}
	if err := c.CheckUnlimited(); err != nil {
		return err
	}
	return runstore.SetTenantTimeout(c.db, c.Actor.TenantID, ceiling)
}
