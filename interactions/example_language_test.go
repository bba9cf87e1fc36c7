package interactions_test

import (
	"context"
	"fmt"

	ix "github.com/rundesk/rundesk/interactions"
)

func ExamplePlural() {
	late := 1204
	err := ix.Failf("The order cannot be closed: %s.", ix.Plural(late, "%s parcel is late", "%s parcels are late"))
	fmt.Println(err)
	// Output: The order cannot be closed: 1,204 parcels are late.
}

func ExampleSay() {
	// In a page or a widget, ctx has the reader's language.
	ctx := context.Background()
	fmt.Println(ix.Language(ctx), ix.Say(ctx, "Welcome back, %s.", "Ada"))
	// Output: en Welcome back, Ada.
}
