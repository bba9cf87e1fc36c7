package service

import (
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// HistoryDepth is how many of a resource's latest runs are searched for a record.
const HistoryDepth = runstore.RecentRuns

// HistoryEntry is a run that has reached a record.
type HistoryEntry struct {
	// Run is nil for one that was started outside the caller's tenant. It may have
	// reached other tenants' records, so nothing more than the fields below is told of it.
	Run *Run
	// Action is the action's label, and Portal that of the portal it was run from.
	Action, Portal string
	By             string
	At             time.Time
	// Disposition is empty if the work succeeded on this record.
	Disposition models.Disposition
	// IsUndo is set if the run was to put the record back.
	IsUndo bool

	// hasEdits is set if the run is an Edit, or the undo of one, that has recorded changes.
	hasEdits bool
}

// History returns the latest runs that have reached a record, newest first, from any portal that has its table.
func (rs Records) History(record any, limit int) ([]HistoryEntry, error) {
	c, table := rs.caller, rs.view.Resource.Table
	found, err := runstore.RecordHistory(c.db, rs.runsOnTable(), table.Key(record), table.IntegerKeys(), limit)
	entries := make([]HistoryEntry, len(found))
	for i, stored := range found {
		entries[i] = c.historyEntry(stored)
	}
	return entries, err
}

// runsOnTable returns queries of the runs on the resource's table that the caller is told of, each on one resource.
func (rs Records) runsOnTable() (among []*gorm.DB) {
	c := rs.caller
	for name, portals := range c.service.resourcesLike(rs.view.Resource) {
		otherTables := c.service.portalsWithOther(name, portals)
		among = append(among, c.visibleRuns(c.db).Where("resource = ? AND portal NOT IN ?", name, otherTables))
		if c.seesOutsideRuns() {
			among = append(among, c.ofNamedActions(c.db).Where("tenant_id IS NULL AND resource = ? AND portal IN ?", name, portals))
		}
	}
	return among
}

// historyEntry gives the run itself only if the caller can open it.
func (c *Caller) historyEntry(stored runstore.HistoryEntry) HistoryEntry {
	run := stored.Run
	entry := HistoryEntry{Action: run.ActionLabel, Portal: run.Portal, By: run.InitiatorName, At: run.CreatedAt, Disposition: stored.Disposition}
	entry.IsUndo, entry.hasEdits = kinds.Of(run.Kind).IsUndo, kinds.Of(run.Kind).RecordsChanges && run.Changed > 0
	if portal := c.service.Catalog.Portal(run.Portal); portal != nil {
		entry.Portal = portal.Label
	}
	if fromOutside := run.TenantID == nil && c.Actor.TenantID != ""; !fromOutside {
		entry.Run = c.newRun(run)
	}
	return entry
}

// seesOutsideRuns reports whether the caller is told of runs that reached their tenant's records from outside it.
// They are if they are shown their colleagues' runs.
func (c *Caller) seesOutsideRuns() bool {
	return c.Actor.TenantID != "" && slices.ContainsFunc(c.portals(), func(p *catalog.Portal) bool { return p.HasRuns })
}

// resourcesLike returns the names under which portals offer a resource's table, each with the names of those portals.
func (s *Service) resourcesLike(resource *catalog.Resource) map[string][]string {
	found := map[string][]string{}
	for _, portal := range s.Catalog.Portals {
		for _, other := range portal.Resources {
			if other.SameTable(resource) {
				found[other.Name] = append(found[other.Name], portal.Name)
			}
		}
	}
	return found
}

// portalsWithOther lists the portals where a resource's name stands for another table than it does in portals.
// The list is never empty, since SQL's NOT IN needs a value.
func (s *Service) portalsWithOther(name string, portals []string) []string {
	others := []string{""}
	for _, portal := range s.Catalog.Portals {
		if portal.Resource(name) != nil && !slices.Contains(portals, portal.Name) {
			others = append(others, portal.Name)
		}
	}
	return others
}

// OutsideRuns returns the runs on the tenant's records that were started outside it, for the resources that
// the caller can open. They are newest first, from below an ID or, with 0, from the newest.
func (rs Runs) OutsideRuns(below int64, limit int) ([]OutsideRun, error) {
	c := rs.caller
	if !c.seesOutsideRuns() {
		return nil, nil
	}
	var resources []string
	for _, portal := range c.portals() {
		for _, resource := range portal.Resources {
			if _, refusal := portal.View(c.Actor, resource.Name); refusal == nil {
				resources = append(resources, slices.Collect(maps.Keys(c.service.resourcesLike(resource)))...)
			}
		}
	}
	return runstore.OutsideRuns(c.db, c.Actor.TenantID, resources, below, limit)
}
