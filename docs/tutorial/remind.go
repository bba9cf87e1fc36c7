package main

import (
	"context"
	"log/slog"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
)

// sendMail stands for a mail service's client.
var sendMail = func(ctx context.Context, to, text, idempotencyKey string) error {
	slog.InfoContext(ctx, "mail", "to", to, "text", text, "key", idempotencyKey)
	return nil
}

type reminder struct {
	Text string `form:"text,required,long"`
}

var remind = ix.Action[Member]{
	Name: "remind", Allow: ix.Roles("staff", "treasurer"),
	Do: ix.Async(ix.External("members.remind",
		func(ctx context.Context, r *ix.Run[reminder], m *Member, idempotencyKey string) error {
			return sendMail(ctx, m.Email, r.Input.Text, idempotencyKey)
		}, ix.OnFailure(ix.Continue), ix.Concurrency(8), ix.RateLimit(100, time.Second))),
}
