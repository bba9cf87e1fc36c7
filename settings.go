package rundesk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/postgres/database"
)

// setting ties a Config field to its environment variable and its flag.
type setting struct {
	name string
	help string
	// set reads a value that a person gave, in which zero is not "unset".
	set func(text string) error
	// settle fills in the default, and checks the result.
	settle func() error
	// fallback is the default as text, for --help.
	fallback string
	// bare is what the flag means with no value, if it may have none.
	bare string
}

func (s setting) flag() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(s.name, "RUNDESK_")), "_", "-")
}

func newSetting[T comparable](name, help string, field *T, fallback T, parse func(string) (T, error), check func(T) error) setting {
	explain := func(value any, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s is %q, but %w", name, fmt.Sprint(value), err)
	}
	return setting{
		name: name, help: help, fallback: fmt.Sprint(cmp.Or(*field, fallback)),
		set: func(text string) (err error) {
			if *field, err = parse(strings.TrimSpace(text)); err == nil {
				err = check(*field)
			}
			return explain(text, err)
		},
		settle: func() error {
			*field = cmp.Or(*field, fallback)
			return explain(*field, check(*field))
		},
	}
}

func textSetting(name, help string, field *string, fallback string, check func(string) error) setting {
	return newSetting(name, help, field, fallback, func(text string) (string, error) { return text, nil }, check)
}

func anyText(string) error { return nil }

func countSetting(name, help string, field *int, fallback, most int) setting {
	rule := fmt.Errorf("must be a whole number from 1 to %d", most)
	parse := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		return n, unless(err == nil, rule)
	}
	return newSetting(name, help, field, fallback, parse, func(n int) error { return unless(n >= 1 && n <= most, rule) })
}

// connectionsSetting has no default of its own: that follows from the number of workers.
func connectionsSetting(field *int) setting {
	const most = 10_000
	rule := fmt.Errorf("must be a whole number from %d to %d", database.MinBudget, most)
	s := newSetting("RUNDESK_MAX_CONNECTIONS", "most connections to the database; by default 16, and two for each worker", field, 0,
		func(text string) (int, error) {
			n, err := strconv.Atoi(text)
			return n, unless(err == nil && n != 0, rule)
		}, func(n int) error { return unless(n == 0 || n >= database.MinBudget && n <= most, rule) })
	if *field == 0 {
		s.fallback = ""
	}
	return s
}

func durationSetting(name, help string, field *time.Duration, fallback time.Duration) setting {
	const year = 366 * 24 * time.Hour
	rule := errors.New("must be a duration from 1s to a year, such as 15s, 10m or 24h")
	parse := func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		return d, unless(err == nil, rule)
	}
	return newSetting(name, help, field, fallback, parse,
		func(d time.Duration) error { return unless(d >= time.Second && d <= year, rule) })
}

const day = 24 * time.Hour

// keepSetting is a duration that may be years, and may be given in days.
func keepSetting(name, help string, field *time.Duration, fallback time.Duration) setting {
	const mostDays = 36_500
	rule := errors.New("must be a duration from 1s to 36500d, such as 12h or 90d")
	s := newSetting(name, help, field, fallback, func(text string) (time.Duration, error) {
		if digits, inDays := strings.CutSuffix(text, "d"); inDays {
			days, err := strconv.ParseUint(digits, 10, 16)
			return time.Duration(days) * day, unless(err == nil, rule)
		}
		d, err := time.ParseDuration(text)
		return d, unless(err == nil, rule)
	}, func(d time.Duration) error { return unless(d >= time.Second && d <= mostDays*day, rule) })
	if d := cmp.Or(*field, fallback); d%day == 0 {
		s.fallback = fmt.Sprintf("%dd", d/day)
	}
	return s
}

// switchSetting is on by default, so its field says whether it is off.
func switchSetting(name, help string, off *bool) setting {
	s := newSetting(name, help, off, false, func(text string) (bool, error) {
		on, err := strconv.ParseBool(text)
		return !on, unless(err == nil, errors.New("must be true or false"))
	}, func(bool) error { return nil })
	s.fallback, s.bare = strconv.FormatBool(!*off), "true"
	return s
}

func unless(ok bool, err error) error {
	if ok {
		return nil
	}
	return err
}

func (c *Config) settings() []setting {
	url := textSetting("DATABASE_URL", "PostgreSQL server; if unset, one is started in the data directory", &c.DatabaseURL, "", anyText)
	url.fallback = "" // It may hold a password.
	return []setting{
		url,
		textSetting("RUNDESK_ADDR", "address to listen on", &c.Addr, "127.0.0.1:8080", checkAddr),
		textSetting("RUNDESK_PREFIX", "path under which the pages are served", &c.Prefix, "", checkPrefix),
		textSetting("RUNDESK_TRUSTED_PROXIES", "addresses or networks, with commas, whose forwarded headers are believed", &c.TrustedProxies, "",
			func(list string) error { _, err := parseProxies(list); return err }),
		textSetting("RUNDESK_LOG_FORMAT", "text or json", &c.LogFormat, "", oneOf("text", "json")),
		textSetting("RUNDESK_LOG_LEVEL", "debug, info, warn or error", &c.LogLevel, "", oneOf("debug", "info", "warn", "error")),
		textSetting("RUNDESK_METRICS_ADDR", "address to serve Prometheus metrics on", &c.MetricsAddr, "",
			func(addr string) error { return unless(addr == "", checkAddr(addr)) }),
		textSetting("RUNDESK_DATA_DIR", "folder of the local PostgreSQL", &c.DataDir, ".rundesk", checkFolder),
		textSetting("RUNDESK_POSTGRES_BIN", "folder with postgres and initdb", &c.PostgresBin, "", anyText),
		switchSetting("RUNDESK_ASYNC", "whether background runs are accepted", &c.DisableAsync),
		switchSetting("RUNDESK_AUTO_CALL", "whether approving a request also starts it", &c.DisableAutoCall),
		textSetting("RUNDESK_QUEUE", "queues to work on, with commas; the first takes run types that name none", &c.Queue, "", checkQueues),
		countSetting("RUNDESK_WORKERS", "runs performed at once by this process", &c.Workers, 4, 1000),
		connectionsSetting(&c.MaxConnections),
		durationSetting("RUNDESK_LEASE", "how long a dead worker keeps its runs", &c.Lease, 15*time.Second),
		durationSetting("RUNDESK_STALL_AFTER", "how long work may be silent", &c.StallAfter, time.Hour),
		durationSetting("RUNDESK_QUEUE_TTL", "how long a run waits for a worker", &c.QueueTTL, 24*time.Hour),
		countSetting("RUNDESK_MAX_ATTEMPTS", "workers lost in a row before a run fails", &c.MaxAttempts, 3, 1000),
		durationSetting("RUNDESK_SYNC_TIMEOUT_MAX", "longest inline work", &c.SyncTimeoutMax, 110*time.Second),
		durationSetting("RUNDESK_ASYNC_TIMEOUT_MAX", "longest background run", &c.AsyncTimeoutMax, 24*time.Hour),
		keepSetting("RUNDESK_KEEP_RUNS", "how long finished runs are kept", &c.KeepRuns, 90*day),
		keepSetting("RUNDESK_KEEP_AUDIT", "how long the audit log's entries are kept", &c.KeepAudit, 2557*day),
		textSetting("RUNDESK_STORAGE", "where files are kept", &c.DefaultStorage, engine.PostgresStorage, c.checkStorage),
		textSetting("RUNDESK_ASYNC_STORAGE", "where the files of background runs are kept", &c.AsyncStorage, "", c.checkStorage),
		textSetting("RUNDESK_FILES_DIR", "folder of the storage named directory", &c.FilesDir, "", checkFolder),
	}
}

func programName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }
