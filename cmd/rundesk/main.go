// Command rundesk writes a back office for an existing PostgreSQL database. See docs/existing-database.md.
//
// It works in one read-only transaction, and samples the first 10,000 rows of each table for at most a second. The
// database's password goes into no file or message.
//
// # What it declares
//
// A resource is named for its table, with dashes. It also takes its schema's name if it is outside public and another
// schema has a table of that name, or if it is runs, approvals, audit or actions.
//   - The key is the primary key, or else a unique index on required columns. A view, or a table with neither or with a
//     key of another type, is Keyless.
//   - The Title is a first and last name, a column such as name, title or email, unique text, or the serial number in a
//     key of several columns.
//   - Up to seven Columns are on the index. From 100,000 rows, only indexed columns sort.
//   - Search has the key, the title, short text and any tsvector, or else the titles of linked records.
//   - Up to six Filters come from enums, CHECK (… IN (…)), deleted_at, foreign keys, the first date, the first numeric,
//     and booleans.
//   - Links and Parents come from foreign keys. Of two to one table, the first is the parent.
//   - A table of two foreign keys that are unique together, with at most one other column besides a key and timestamps,
//     is a many-to-many relation.
//
// # What it leaves out
//
// It leaves out partitions, children by inheritance that add no column, foreign tables, tables that the role cannot
// read in full, materialized views that were never filled, and the tables of Rundesk, extensions and migration tools.
// Of columns, it leaves out those named like secrets, foreign keys to them, bytea, vectors and PostGIS shapes. It also
// leaves out any name with a control character or one of . " \ ; , ? @ * in it.
//
// # The module
//
// Outside any module it writes a go.mod, which from a checkout points at that checkout. Within yours it edits none, and
// prints the go commands to run.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/rundesk/rundesk/internal/scaffold"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := scaffold.Root(os.Getenv("DATABASE_URL")).ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rundesk:", err)
		os.Exit(1)
	}
}
