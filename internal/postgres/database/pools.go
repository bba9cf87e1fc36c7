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

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// Pool is one pool of connections, as GORM, database/sql and pgx each see it.
type Pool struct {
	*gorm.DB
	SQL *sql.DB
	Pgx *pgxpool.Pool
}

// Pools keeps each use of the database from starving another. Code that holds
// a connection of Pages, Inline or Work may wait for Side or Control, never the reverse,
// and never for a second one of its own pool: so no size can deadlock.
type Pools struct {
	// Pages serves requests.
	Pages Pool
	// Inline serves what may be slow in a request: work, previews, and the freezing of a large selection.
	Inline Pool
	// Work serves runs. A chunk takes one connection; work with no transaction may take more.
	Work Pool
	// Side carries what work writes outside its transaction: files, heartbeats and logs.
	Side Pool
	// Control carries leases, the reaper and River. No application code runs on it.
	Control Pool
	// Migrations serves an application's own migrations, and holds no connection at other times.
	Migrations Pool

	// Zone is the time zone in which a timestamp without a time zone is read.
	Zone *time.Location

	server serverInfo
}

// Source says how to connect to the database, and with how many connections.
type Source struct {
	// With no URL, the pools connect as Host does.
	URL string
	// Host is the GORM handle of the application that embeds Rundesk (Config.DB), or nil.
	Host *gorm.DB
	// Slots is how many runs the process performs at once.
	Slots int
	// Budget is the most connections that it may hold, or 0 for the default.
	Budget int
}

const connectTimeout = 5 * time.Second

// ErrBadURL says that a connection URL cannot be parsed. It leaves out the URL, which may hold a password.
var ErrBadURL = errors.New("is not a PostgreSQL connection URL, such as postgres://user:password@host:5432/name")

// Open prepares the pools. Connections are made when first needed.
func Open(ctx context.Context, source Source) (*Pools, error) {
	config, zone, err := source.config(ctx)
	if err != nil {
		return nil, err
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	sizes := divideBudget(source.Budget, source.Slots)
	if source.Budget == 0 && strings.Contains(config.ConnString(), "pool_max_conns") {
		sizes.pages, sizes.inline = int(config.MaxConns), int(config.MaxConns)
	}
	p := &Pools{Zone: zone}
	uses := []struct {
		pool     *Pool
		size     int
		settings []setting
	}{
		{&p.Pages, sizes.pages, pageSettings},
		{&p.Inline, sizes.inline, workSettings},
		{&p.Work, sizes.work, workSettings},
		{&p.Side, sideSize, internalSettings},
		{&p.Control, controlSize, internalSettings},
		{&p.Migrations, migrationsSize, nil},
	}
	for _, use := range uses {
		*use.pool, err = p.open(config.Copy(), source.Host, use.size, use.settings)
		if err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// config returns the connection settings, and the zone in which to read a timestamp without one.
func (s Source) config(ctx context.Context) (*pgxpool.Config, *time.Location, error) {
	if s.URL == "" {
		host, err := readHostSettings(ctx, s.Host)
		if err != nil {
			return nil, nil, fmt.Errorf("read how Config.DB connects: %w", err)
		}
		return host.config, host.zone, nil
	}
	config, err := pgxpool.ParseConfig(s.URL)
	if err != nil {
		return nil, nil, fmt.Errorf("DATABASE_URL %w", ErrBadURL)
	}
	if s.Host == nil {
		return config, time.UTC, nil
	}
	return config, adoptZones(ctx, config, s.Host), nil
}

// open prepares one pool of at most size connections, whose sessions have the given settings.
func (p *Pools) open(config *pgxpool.Config, host *gorm.DB, size int, settings []setting) (Pool, error) {
	pool := &sqlPool{pools: p, settings: settings}
	config.MaxConns = int32(size)
	config.MinConns = min(config.MinConns, config.MaxConns)
	config.MinIdleConns = min(config.MinIdleConns, config.MaxConns)
	// Only the Migrations pool has no settings, and it keeps no connection open.
	if settings == nil {
		config.MinConns, config.MinIdleConns = 0, 0
	}
	config.BeforeConnect = p.server.beforeConnect
	config.AfterConnect = pool.afterConnect
	config.PrepareConn = p.server.forgetBackend
	config.ConnConfig.Tracer = tracer{p}
	var err error
	pool.pgx, err = pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return Pool{}, err
	}
	pool.DB = sql.OpenDB(retryingConnector{stdlib.GetPoolConnector(pool.pgx), pool})
	pool.SetMaxIdleConns(0) // pgx keeps them.
	// GORM's own log would print statements with their values, secrets included.
	gormConfig := &gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true}
	info := handleInfo{host: host, pool: pool}
	gormConfig.Plugins = map[string]gorm.Plugin{info.Name(): info}
	if host != nil {
		gormConfig.NamingStrategy, gormConfig.NowFunc = host.NamingStrategy, host.NowFunc
	}
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), gormConfig)
	return Pool{DB: db, SQL: pool.DB, Pgx: pool.pgx}, err
}

func (p *Pools) all() []Pool {
	return []Pool{p.Control, p.Side, p.Pages, p.Inline, p.Work, p.Migrations}
}

// closeWait bounds Close: work that ignores its context may never return its connection.
const closeWait = time.Second

// Close closes every pool.
func (p *Pools) Close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for _, pool := range p.all() {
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
