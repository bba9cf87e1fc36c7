package main

import (
	"context"
	"io"

	"github.com/rundesk/rundesk"
)

func addSample(ctx context.Context, app *rundesk.App, _ []string, _ io.Writer) error {
	club, err := app.SaveTenant(ctx, "chess", "Chess Club")
	if err != nil {
		return err
	}
	return app.DB().WithContext(ctx).Exec(`
		INSERT INTO members (id, club_id, email, plan, paid_until, owes)
		SELECT gen_random_uuid(), ?, concat('member', n, chr(64), 'example.com'),
			(ARRAY['basic', 'full', 'honorary'])[1 + n % 3], current_date + n % 300, n % 50 = 0
		FROM generate_series(1, 5000) AS n`, club).Error
}
