package rundesk

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

// Config describes an application. Only Portals is required.
//
// [Main] lets the environment variable named in a field's comment, and the
// flag of the same name, override that field. [New] reads neither.
type Config struct {
	// Name is shown on every page. The default is "Rundesk".
	Name    string
	Portals []interactions.Portal
	// Brand is a logo, an accent colour and a style sheet of your own.
	Brand Brand
	// Languages holds a file for each language, such as de.json, that translates your labels and messages.
	// Rundesk's own words are built in for English and German. A file for another language has those too.
	Languages fs.FS
	// OnlyLanguage, if set, is the tag of the one language that everyone reads, such as "en". Otherwise each reader has
	// the one that they choose, or their browser's. RUNDESK_ONLY_LANGUAGE.
	OnlyLanguage string

	// DB, if set, is the application's own handle, on PostgreSQL through pgx. Its
	// callbacks, plugins and logger apply to the handles that your work is given.
	// Rundesk takes no connection from its pool, so that nothing can starve a lease:
	// it opens its own, for LISTEN too, with the same settings or with DatabaseURL.
	//
	// Its NamingStrategy may rename tables, but must leave columns in snake case. Rundesk's connections set
	// extra_float_digits to 3 and DateStyle to ISO, for your work too, so that an undo is exact, and turn jit off for
	// pages. Through a pooler, such settings hold only within transactions.
	DB *gorm.DB
	// Identity, if set, replaces the built-in users, sign-in and tokens.
	Identity *Identity
	// Roles, if set, are the only roles that built-in users can be given. Admins then choose among them.
	Roles []Role

	// Migrate, if set, brings the application's own tables up to date, after
	// Rundesk's. It is called in one process at a time.
	Migrate func(ctx context.Context, db *gorm.DB) error
	// FirstStart, if set, is called by the serve command when it uses its own
	// PostgreSQL and there are no users yet. What it writes to out is printed
	// under the address.
	FirstStart func(ctx context.Context, app *App, out io.Writer) error
	// Commands are added to the command line.
	Commands []Command
	// StaffSchedules lets staff make schedules of their own, by "Repeat" on an action's form. Set it in every process.
	StaffSchedules bool
	// Schedules are calls that recur. Workers start them.
	Schedules []Schedule
	// OnEvent, if set, is told of each entry of the audit log by a worker, after
	// what it records has committed: at least once, and in no fixed order. It
	// has 30 seconds. After an error it is called again, up to 25 times over
	// some three weeks. Set it in every process, web ones too.
	OnEvent func(ctx context.Context, event models.AuditEntry) error
	// Health, if set, is called about once a second by each worker that has a run which can pause. While it returns an
	// error or takes over 5 seconds, those runs hold back between chunks. Their pages show the
	// message of an [interactions.Failf]; any other error is only logged.
	Health func(ctx context.Context) error
	// Logger defaults to slog.Default(), or with LogFormat or LogLevel to one that writes to standard error.
	Logger *slog.Logger
	// LogFormat (RUNDESK_LOG_FORMAT) is "text" or "json".
	LogFormat string
	// LogLevel (RUNDESK_LOG_LEVEL) is "debug", "info", "warn" or "error". At debug, every request has a line.
	LogLevel string

	// DatabaseURL (DATABASE_URL) names a PostgreSQL 14 or later. If it is
	// empty and there is no DB, Rundesk starts a server of its own in DataDir.
	DatabaseURL string
	// DataDir (RUNDESK_DATA_DIR) defaults to ".rundesk".
	DataDir string
	// PostgresBin (RUNDESK_POSTGRES_BIN) is the folder with that server's
	// programs. By default they are searched for, and downloaded if absent.
	PostgresBin string
	// Addr (RUNDESK_ADDR) is where Main listens. The default is 127.0.0.1:8080.
	Addr string
	// Prefix (RUNDESK_PREFIX) is the path that the handler is mounted at, such as "/back-office".
	Prefix string
	// TrustedProxies (RUNDESK_TRUSTED_PROXIES) lists, with commas, the addresses or networks whose
	// X-Forwarded-For, X-Forwarded-Proto and X-Request-Id are believed. By default none are.
	TrustedProxies string
	// MetricsAddr (RUNDESK_METRICS_ADDR) is where Main serves [App.Metrics]. By default it does not.
	MetricsAddr string
	// MCP (RUNDESK_MCP) serves agents at /mcp, under the same tokens and rules as the JSON routes.
	MCP bool

	// DisableAsync (RUNDESK_ASYNC=false) refuses new background runs.
	DisableAsync bool
	// DisableAutoCall (RUNDESK_AUTO_CALL=false) leaves an approved request for
	// its requester to start. By default, approving starts it.
	DisableAutoCall bool
	// Queue (RUNDESK_QUEUE) lists, with commas, the queues that this process
	// works on. Run types that name no queue go to the first. The default is
	// "default" and every queue that a run type names.
	Queue string
	// Workers (RUNDESK_WORKERS) is how many runs this process performs at once. The default is 4.
	Workers int
	// MaxConnections (RUNDESK_MAX_CONNECTIONS) is the most connections that this process
	// holds to the database. The least is 10, and the default is 16 and two for each of Workers.
	//
	// Another budget is shared among requests, inline work and runs in the same proportions. Without one, pool_max_conns
	// in the URL sizes the first two.
	MaxConnections int
	// Lease (RUNDESK_LEASE) is how long a dead worker keeps its runs. The
	// default is 15 seconds, and the least is 1.
	Lease time.Duration
	// StallAfter (RUNDESK_STALL_AFTER) is how long work may be silent before
	// it is taken from a live worker. The default is an hour.
	StallAfter time.Duration
	// MaxReplicationLag (RUNDESK_MAX_REPLICATION_LAG) has runs hold back while a replica is further behind than that.
	// The database's role needs pg_read_all_stats. By default lag is not watched.
	MaxReplicationLag time.Duration
	// QueueTTL (RUNDESK_QUEUE_TTL) is how long a run waits for a worker before
	// it expires. The default is 24 hours.
	QueueTTL time.Duration
	// MaxAttempts (RUNDESK_MAX_ATTEMPTS) is how many workers in a row a run may
	// lose, with no progress between them, before it fails. The default is 3.
	MaxAttempts int
	// SyncTimeoutMax (RUNDESK_SYNC_TIMEOUT_MAX) bounds inline work. The default is 110 seconds.
	SyncTimeoutMax time.Duration
	// AsyncTimeoutMax (RUNDESK_ASYNC_TIMEOUT_MAX) bounds a background run's
	// running time. The default is 24 hours.
	AsyncTimeoutMax time.Duration
	// KeepRuns (RUNDESK_KEEP_RUNS) is how long a finished run is kept, with its
	// files and its selection, or longer while it can be undone. The default is 90 days.
	KeepRuns time.Duration
	// KeepAudit (RUNDESK_KEEP_AUDIT) is how long an entry of the audit log is kept,
	// which cannot be shorter than KeepRuns. The default is seven years.
	KeepAudit time.Duration

	// Mailer, if set, is given each notice that its reader has not read in the application. It needs BaseURL.
	Mailer Mailer
	// BaseURL (RUNDESK_BASE_URL) is where people reach the application, such as "https://admin.example.com", for links in mail and in an agent's replies.
	BaseURL string

	// WebhookURL (RUNDESK_WEBHOOK_URL), if set, is posted each entry of the audit log from then on, at least once.
	WebhookURL string
	// WebhookSecret (RUNDESK_WEBHOOK_SECRET) signs those posts: "whsec_" and at least 24 bytes in base64.
	// While it is being replaced, give the old and the new with a space between them.
	WebhookSecret string

	// Storage adds places to keep files, by name, to the built-in "postgres" and "directory".
	Storage map[string]Storage
	// DefaultStorage (RUNDESK_STORAGE) takes files for which neither their
	// field nor AsyncStorage names a place. The default is "postgres", which
	// every process can reach.
	DefaultStorage string
	// AsyncStorage (RUNDESK_ASYNC_STORAGE) takes the files of background runs.
	AsyncStorage string
	// FilesDir (RUNDESK_FILES_DIR) is the folder of the "directory" storage.
	// The default is "files" in DataDir.
	FilesDir string
}

// Storage keeps the bytes of files. Every web and worker process must reach the same ones.
type Storage interface {
	// Put stores content, reading it to its end. It is called once for an id, which is a UUID.
	Put(ctx context.Context, id string, content io.Reader) error
	Open(ctx context.Context, id string) (io.ReadCloser, error)
	// Delete removes the content, or whatever a failed Put left of it. It
	// succeeds if there is nothing to remove.
	Delete(ctx context.Context, id string) error
}
