package rundesk

import (
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/frontend/webhook"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/settings"
)

// settings lists the fields that the environment and flags can set.
func (c *Config) settings() []settings.Setting {
	url := settings.Text("DATABASE_URL", "PostgreSQL server; if unset, one is started in the data directory", &c.DatabaseURL, "", settings.AnyText)
	url.Default = "" // It may hold a password.
	return []settings.Setting{
		url,
		settings.Text("RUNDESK_ADDR", "address to listen on", &c.Addr, "127.0.0.1:8080", settings.CheckAddr),
		settings.Text("RUNDESK_PREFIX", "path under which the pages are served", &c.Prefix, "", settings.CheckPrefix),
		settings.Text("RUNDESK_TRUSTED_PROXIES", "addresses or networks, with commas, whose forwarded headers are believed", &c.TrustedProxies, "",
			func(list string) error { _, err := settings.ParseProxies(list); return err }),
		settings.Text("RUNDESK_ONLY_LANGUAGE", "the one language of all pages, such as en; by default each reader has their own", &c.OnlyLanguage, "", settings.AnyText),
		settings.Text("RUNDESK_LOG_FORMAT", "text or json", &c.LogFormat, "", settings.OneOf("text", "json")),
		settings.Text("RUNDESK_LOG_LEVEL", "debug, info, warn or error", &c.LogLevel, "", settings.OneOf("debug", "info", "warn", "error")),
		settings.Text("RUNDESK_METRICS_ADDR", "address to serve Prometheus metrics on", &c.MetricsAddr, "",
			checkOptionalAddr),
		settings.OptIn("RUNDESK_MCP", "whether agents are served at /mcp", &c.MCP),
		settings.Text("RUNDESK_DATA_DIR", "folder of the local PostgreSQL", &c.DataDir, ".rundesk", settings.CheckFolder),
		settings.Text("RUNDESK_POSTGRES_BIN", "folder with postgres and initdb", &c.PostgresBin, "", settings.AnyText),
		settings.Switch("RUNDESK_ASYNC", "whether background runs are accepted", &c.DisableAsync),
		settings.Switch("RUNDESK_AUTO_CALL", "whether approving a request also starts it", &c.DisableAutoCall),
		settings.Text("RUNDESK_QUEUE", "queues to work on, with commas; the first takes run types that name none", &c.Queue, "", settings.CheckQueues),
		settings.Count("RUNDESK_WORKERS", "runs performed at once by this process", &c.Workers, 4, 1000),
		settings.OptionalCount("RUNDESK_MAX_CONNECTIONS", "most connections to the database; by default 16, and two for each worker",
			&c.MaxConnections, database.MinBudget, 10_000),
		settings.Duration("RUNDESK_LEASE", "how long a dead worker keeps its runs", &c.Lease, 15*time.Second),
		settings.Duration("RUNDESK_STALL_AFTER", "how long work may be silent", &c.StallAfter, time.Hour),
		settings.OptionalDuration("RUNDESK_MAX_REPLICATION_LAG", "runs hold back while a replica is further behind; by default they do not", &c.MaxReplicationLag),
		settings.Duration("RUNDESK_QUEUE_TTL", "how long a run waits for a worker", &c.QueueTTL, 24*time.Hour),
		settings.Count("RUNDESK_MAX_ATTEMPTS", "workers lost in a row before a run fails", &c.MaxAttempts, 3, 1000),
		settings.Duration("RUNDESK_SYNC_TIMEOUT_MAX", "longest inline work", &c.SyncTimeoutMax, 110*time.Second),
		settings.Duration("RUNDESK_ASYNC_TIMEOUT_MAX", "longest background run", &c.AsyncTimeoutMax, 24*time.Hour),
		settings.Retention("RUNDESK_KEEP_RUNS", "how long finished runs are kept", &c.KeepRuns, 90*settings.Day),
		settings.Retention("RUNDESK_KEEP_AUDIT", "how long the audit log's entries are kept", &c.KeepAudit, 2557*settings.Day),
		settings.Text("RUNDESK_BASE_URL", "where people reach the application, for links in mail and for agents", &c.BaseURL, "", settings.CheckBaseURL),
		settings.Secret("RUNDESK_WEBHOOK_URL", "address that each event is posted to", &c.WebhookURL, webhook.CheckURL),
		settings.Secret("RUNDESK_WEBHOOK_SECRET", "whsec_ key that signs those posts", &c.WebhookSecret, webhook.CheckSecrets),
		settings.Text("RUNDESK_STORAGE", "where files are kept", &c.DefaultStorage, engine.PostgresStorage, c.checkStorage),
		settings.Text("RUNDESK_ASYNC_STORAGE", "where the files of background runs are kept", &c.AsyncStorage, "", c.checkStorage),
		settings.Text("RUNDESK_FILES_DIR", "folder of the storage named directory", &c.FilesDir, "", settings.CheckFolder),
	}
}

func checkOptionalAddr(addr string) error {
	if addr == "" {
		return nil
	}
	return settings.CheckAddr(addr)
}

// checkStorage refuses a name that is no place to keep files.
func (c *Config) checkStorage(name string) error {
	builtIn := name == "" || name == engine.PostgresStorage || name == engine.DirectoryStorage
	if !builtIn && c.Storage[name] == nil {
		return errors.New("must be postgres, directory or a name in Config.Storage")
	}
	return nil
}
