// Command rundesk writes a back office for an existing PostgreSQL database. See docs/scaffold.md.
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
