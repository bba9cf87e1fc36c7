// Command tutorial is the application that docs/tutorial.md builds.
package main

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func main() { rundesk.Main(config) }

var config = rundesk.Config{
	Name: "Club",
	Portals: []ix.Portal{{
		Name: "club", Path: "/clubs/{tenant}", Allow: ix.Members,
		Resources: []ix.Registration{members, ix.Runs()},
	}},
	Migrate:  func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&Member{}) },
	Commands: []rundesk.Command{{Name: "sample", Summary: "Add sample members to the club named chess", Run: addSample}},
}
