// Command existing-schema is the back office for the Pagila database that docs/existing-schema.md builds.
package main

import (
	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func main() { rundesk.Main(config) }

var config = rundesk.Config{
	Name: "Pagila",
	Portals: []ix.Portal{{
		Name: "office", Path: "/office/{tenant}", Allow: ix.Members,
		Resources: []ix.Registration{customers, payments, addresses, cities, films, actors, filmActors, salesByStore, ix.Runs()},
	}},
}

var (
	everything = ix.Policy{Name: "everything", Scope: ix.Everything}
	staff      = ix.Roles("staff", "manager")
	managers   = ix.Roles("manager")
)
