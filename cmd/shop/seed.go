package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
)

const (
	defaultOrders = 20_000
	maxOrders     = 10_000_000
	globexOrders  = 300
)

var accounts = []rundesk.User{
	{Email: "manager@acme.example", Name: "Acme Manager", Roles: map[string]string{"acme": "manager"}},
	{Email: "staff@acme.example", Name: "Acme Staff", Roles: map[string]string{"acme": "staff"}},
	{Email: "viewer@acme.example", Name: "Acme Viewer", Roles: map[string]string{"acme": "viewer"}},
	{Email: "staff@globex.example", Name: "Globex Staff", Roles: map[string]string{"globex": "staff"}},
	{Email: "admin@example.com", Name: "Site Admin", Admin: true},
}

func firstStart(ctx context.Context, app *rundesk.App, out io.Writer) error {
	return seed(ctx, app, defaultOrders, "", out)
}

func seedCommand() rundesk.Command {
	var orders int
	var password string
	return rundesk.Command{
		Name: "seed", Summary: "Make the sample accounts, and top the sample data up to a size",
		Flags: func(flags *flag.FlagSet) {
			flags.IntVar(&orders, "orders", defaultOrders, "how many orders acme should have")
			flags.StringVar(&password, "password", "", "every account's password; if left out, one is generated and printed")
		},
		Run: func(ctx context.Context, app *rundesk.App, args []string, out io.Writer) error {
			switch {
			case len(args) > 0:
				return errors.New("seed takes only flags, such as --orders 1000")
			case orders < 0 || orders > maxOrders:
				return fmt.Errorf("--orders must be from 0 to %d", maxOrders)
			}
			return seed(ctx, app, orders, password, out)
		},
	}
}

// seed makes the accounts last: a start that is cut short before them is a first start again.
func seed(ctx context.Context, app *rundesk.App, orders int, password string, out io.Writer) error {
	for _, tenant := range []struct {
		slug, name string
		orders     int
		products   int
	}{{"acme", "Acme Outfitters", orders, orders / 10}, {"globex", "Globex Supply", globexOrders, 200}} {
		id, err := app.SaveTenant(ctx, tenant.slug, tenant.name)
		if err != nil {
			return err
		}
		if err := topUp(app.DB().WithContext(ctx), id, tenant.orders, tenant.products); err != nil {
			return err
		}
	}

	told := "the one you gave"
	if password == "" {
		password = rundesk.NewPassword()
		told = password
	}
	var others []string
	for _, account := range accounts {
		account.Password = password
		if err := app.SaveUser(ctx, account); err != nil {
			return err
		}
		others = append(others, account.Email)
	}
	_, err := fmt.Fprintf(out, "\n  Sign in as  %s\n  Password    %s\n\nThe password also opens %s.\n"+
		"It is shown only now. For a new one, run: shop user password %[1]s\n", others[0], told, strings.Join(others[1:], ", "))
	return err
}

//go:embed seed.sql
var seedSQL string

var insertedTable = regexp.MustCompile(`INSERT INTO (\w+)`)

// topUp adds what a tenant lacks of the sizes, and removes nothing.
func topUp(db *gorm.DB, tenantID string, orders, products int) error {
	sizes := map[string]any{"tenant": tenantID, "customers": max(orders/8, 5), "orders": orders, "products": products}
	return db.Transaction(func(tx *gorm.DB) error {
		for statement := range strings.SplitSeq(strings.TrimSuffix(seedSQL, ";\n"), ";\n") {
			if err := tx.Exec(statement, sizes).Error; err != nil {
				return err
			}
			// Plans that were made for a small table would take the next statement many minutes.
			if err := tx.Exec("ANALYZE " + insertedTable.FindStringSubmatch(statement)[1]).Error; err != nil {
				return err
			}
		}
		return nil
	})
}
