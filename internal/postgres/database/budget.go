package database

const (
	// listenerSize is River's LISTEN, which takes its connection out of the control pool.
	listenerSize   = 1
	controlSize    = 3
	sideSize       = 2
	fixedSize      = listenerSize + controlSize + sideSize
	migrationsSize = 4

	// By default, pages and inline work share forRequests. With two for each slot, and one
	// slot kept from opaque work, every opaque run can hold two and still be given a third.
	// A lone slot gets three.
	forRequests = 10
	perSlot     = 2

	// MinBudget leaves one connection for pages, one for inline work and two for runs.
	MinBudget = fixedSize + 4
)

type sizes struct{ pages, inline, work int }

// divide shares out a budget of connections in the proportions of the default, which is what 0 stands for.
func divide(budget, slots int) sizes {
	wanted := max(slots*perSlot, perSlot+1)
	shared := forRequests + wanted
	if budget > 0 {
		shared = budget - fixedSize
	}
	work := shared * wanted / (forRequests + wanted)
	work = min(max(work, perSlot), shared-2)
	inline := (shared - work) / 2
	return sizes{pages: shared - work - inline, inline: inline, work: work}
}
