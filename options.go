package rundesk

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/frontend/cli"
	"github.com/rundesk/rundesk/internal/frontend/mcpapi"
	"github.com/rundesk/rundesk/internal/frontend/webhook"
	"github.com/rundesk/rundesk/internal/postgres/localpg"
	"github.com/rundesk/rundesk/internal/settings"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// Resolve is for package interactiontest. It takes an internal type, so no application can call it.
func (c Config) Resolve(into *engine.Options) (err error) {
	*into, err = c.options()
	return err
}

// options fills in c's defaults, and reports every bad setting at once.
func (c *Config) options() (engine.Options, error) {
	var problems []error
	for _, s := range c.settings() {
		problems = append(problems, s.Resolve())
	}
	if c.KeepAudit < c.KeepRuns {
		problems = append(problems, fmt.Errorf("RUNDESK_KEEP_AUDIT is %s, but cannot be shorter than RUNDESK_KEEP_RUNS, which is %s", c.KeepAudit, c.KeepRuns))
	}
	c.Name, c.Logger = cmp.Or(c.Name, "Rundesk"), c.logger()
	o := engine.Options{
		Directory: accounts.Store{}, Migrate: c.Migrate, OnEvent: c.OnEvent, Log: c.Logger, Program: cli.ProgramName(),
		DatabaseURL: c.DatabaseURL, Host: c.DB, Prefix: c.Prefix, AsRefusal: refusalOf,
		Local:   localpg.Options{DataDir: c.DataDir, BinDir: c.PostgresBin, Notify: func(message string) { c.Logger.Info(message) }},
		Storage: map[string]blobs.Backend{}, FilesDir: c.FilesDir, DefaultStorage: c.DefaultStorage, AsyncStorage: c.AsyncStorage,

		DisableAsync: c.DisableAsync, DisableAutoCall: c.DisableAutoCall,
		Queues: settings.SplitList(c.Queue), Workers: c.Workers, MaxConnections: c.MaxConnections, Lease: c.Lease, StallAfter: c.StallAfter,
		QueueTTL: c.QueueTTL, MaxAttempts: c.MaxAttempts, SyncTimeoutMax: c.SyncTimeoutMax, AsyncTimeoutMax: c.AsyncTimeoutMax,
		KeepRuns: c.KeepRuns, KeepAudit: c.KeepAudit, MaxReplicationLag: c.MaxReplicationLag, Health: c.Health,
	}
	var err error
	if o.Languages, err = locale.Load(c.Languages); err != nil {
		problems = append(problems, fmt.Errorf("Config.Languages: %w", err))
	} else if c.OnlyLanguage != "" {
		if o.Languages, err = o.Languages.Only(c.OnlyLanguage); err != nil {
			problems = append(problems, fmt.Errorf("RUNDESK_ONLY_LANGUAGE is %q, but %w", c.OnlyLanguage, err))
		}
	}
	scheduling, badSchedules := c.scheduling()
	o.Scheduling, problems = scheduling, append(problems, badSchedules)
	for _, role := range c.Roles {
		o.Roles = append(o.Roles, accounts.DeclaredRole(role))
	}
	problems = append(problems, accounts.CheckRoles(o.Roles))
	if c.Identity != nil {
		o.Identity, err = c.Identity.erase(c.Portals)
		o.Directory, problems = o.Identity, append(problems, err)
	}
	var badMail error
	o.Mail, badMail = c.mailSender()
	problems = append(problems, badMail)
	if c.WebhookURL != "" {
		o.Webhook, _ = webhook.New(c.WebhookURL, c.WebhookSecret) // Checked with the other settings.
		if len(settings.SplitList(c.WebhookSecret)) == 0 {
			problems = append(problems, errors.New("RUNDESK_WEBHOOK_URL needs RUNDESK_WEBHOOK_SECRET; make one with: echo whsec_$(openssl rand -base64 32)"))
		}
	}
	for name, storage := range c.Storage {
		if storage == nil {
			problems = append(problems, fmt.Errorf("Config.Storage[%q] is nil", name))
		}
		o.Storage[name] = storage
	}
	for _, portal := range c.Portals {
		erased := &catalog.Portal{}
		portal.Erase(erased)
		o.Portals = append(o.Portals, erased)
		if c.MCP && portal.Path == mcpapi.Path {
			problems = append(problems, fmt.Errorf("RUNDESK_MCP is true, but the portal %s has the Path %s, where agents would be served", portal.Name, portal.Path))
		}
	}
	return o, errors.Join(problems...)
}

// logger returns the Logger, or makes one from LogFormat and LogLevel.
func (c *Config) logger() *slog.Logger {
	if c.Logger != nil || c.LogFormat == "" && c.LogLevel == "" {
		return cmp.Or(c.Logger, slog.Default())
	}
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // Unset, it stays at info.
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}
