// Package database opens Rundesk's connection pools, and gives an
// application's code a transaction whose health can be checked.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// Pool is one pool of connections, in the three forms that libraries want.
type Pool struct {
	*gorm.DB
	SQL *sql.DB
	Pgx *pgxpool.Pool
}

// Pools keeps each use of the database from starving another. Code that holds
// a connection of Pages, Inline or Work may wait for Side or Control, never the reverse,
// and never for a second one of its own pool: so no size can deadlock.
type Pools struct {
	// Pages serves requests. The URL's pool_max_conns sizes it.
	Pages Pool
	// Inline, of the same size, serves work in requests, which may be slow or wait for locks.
	Inline Pool
	// Work serves runs. A chunk takes one connection; work with no transaction may take more.
	Work Pool
	// Side carries what work writes outside its transaction: files, heartbeats and logs.
	Side Pool
	// Control carries leases, the reaper and River. No application code runs on it.
	Control Pool
}

const (
	defaultPages   = 10
	perSlot        = 3
	sideSize       = 3
	controlSize    = 4
	connectTimeout = 5 * time.Second
)

// ErrBadURL leaves out the URL itself, which may hold a password.
var ErrBadURL = errors.New("is not a PostgreSQL connection URL, such as postgres://user:password@host:5432/name")

// Open prepares the pools. Connections are made when first needed. host is an
// application's own handle, or nil. With no url, the pools connect as it does.
func Open(ctx context.Context, url string, host *gorm.DB, slots int) (pools *Pools, err error) {
	var config *pgxpool.Config
	if url == "" {
		if config, err = settingsOf(ctx, host); err != nil {
			return nil, fmt.Errorf("read how Config.DB connects: %w", err)
		}
	} else if config, err = pgxpool.ParseConfig(url); err != nil {
		return nil, fmt.Errorf("DATABASE_URL %w", ErrBadURL)
	}
	if !strings.Contains(config.ConnString(), "pool_max_conns") {
		config.MaxConns = defaultPages
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.ConnConfig.User == "rundesk" {
		config.AfterConnect = dropOwnSchema
	}
	pools = &Pools{}
	for pool, size := range map[*Pool]int32{
		&pools.Pages: config.MaxConns, &pools.Inline: config.MaxConns,
		&pools.Work: int32(slots * perSlot), &pools.Side: sideSize, &pools.Control: controlSize,
	} {
		if *pool, err = open(config.Copy(), host, size); err != nil {
			pools.Close()
			return nil, err
		}
	}
	return pools, nil
}

// dropOwnSchema is for a role named like Rundesk's schema. The default search path would put that
// schema first: the application's tables would be created in it, and its "users" would be Rundesk's.
func dropOwnSchema(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT set_config('search_path', replace(current_setting('search_path'), '"$user", ', ''), false)`)
	return err
}

func open(config *pgxpool.Config, host *gorm.DB, size int32) (Pool, error) {
	config.MaxConns, config.MinConns = size, min(config.MinConns, size)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return Pool{}, err
	}
	sqlDB := stdlib.OpenDBFromPool(pool)
	// GORM's own log would print statements with their values, secrets included.
	settings := &gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true}
	if host != nil {
		settings.NamingStrategy, settings.NowFunc = host.NamingStrategy, host.NowFunc
		settings.Plugins = map[string]gorm.Plugin{hostHandle{}.Name(): hostHandle{host}}
	}
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: sqlDB}), settings)
	return Pool{DB: db, SQL: sqlDB, Pgx: pool}, err
}

// closeWait bounds Close: work that ignores its context may never return its connection.
const closeWait = time.Second

// Close closes every pool.
func (p *Pools) Close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for _, pool := range []Pool{p.Control, p.Side, p.Pages, p.Inline, p.Work} {
			if pool.Pgx != nil {
				_ = pool.SQL.Close()
				pool.Pgx.Close()
			}
		}
	}()
	select {
	case <-closed:
	case <-time.After(closeWait):
	}
}
