package database

const (
	// listenerSize is River's LISTEN, which takes its connection out of the control pool.
	listenerSize   = 1
	controlSize    = 3
	sideSize       = 2
	fixedSize      = listenerSize + controlSize + sideSize
	migrationsSize = 4

	// requestConnections is how many the Pages and Inline pools share by default.
	requestConnections = 10
	// connectionsPerSlot sizes the Work pool, a slot being room for one run. With one slot kept from opaque
	// work, every opaque run can hold two connections and still be given a third. A lone slot gets three.
	connectionsPerSlot = 2

	// MinBudget leaves one connection for pages, one for inline work and two for runs.
	MinBudget = fixedSize + 4
)

// poolSizes are the sizes of the pools that depend on the budget.
type poolSizes struct{ pages, inline, work int }

// divideBudget shares out a budget of connections in the proportions of the default. A budget of 0 is the default.
func divideBudget(budget, slots int) poolSizes {
	wanted := max(slots*connectionsPerSlot, connectionsPerSlot+1)
	shared := requestConnections + wanted
	if budget > 0 {
		shared = budget - fixedSize
	}
	work := shared * wanted / (requestConnections + wanted)
	work = min(max(work, connectionsPerSlot), shared-2)
	inline := (shared - work) / 2
	return poolSizes{pages: shared - work - inline, inline: inline, work: work}
}
