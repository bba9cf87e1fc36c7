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
	// Migrations serves an application's own, and holds no connection at other times.
	Migrations Pool

	// Zone is the one in which a timestamp without a time zone is read.
	Zone *time.Location

	server server
}

// Source says how to connect.
type Source struct {
	// With no URL, the pools connect as Host does.
	URL string
	// Host is an application's own handle, or nil.
	Host *gorm.DB
	// Slots is how many runs the process performs at once.
	Slots int
	// Budget is the most connections that it may hold, or 0 for the default.
	Budget int
}

const connectTimeout = 5 * time.Second

// ErrBadURL leaves out the URL itself, which may hold a password.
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
	sizes := divide(source.Budget, source.Slots)
	if source.Budget == 0 && strings.Contains(config.ConnString(), "pool_max_conns") {
		sizes.pages, sizes.inline = int(config.MaxConns), int(config.MaxConns)
	}
	p := &Pools{Zone: zone}
	for _, use := range []struct {
		pool *Pool
		size int
		pins []pin
	}{
		{&p.Pages, sizes.pages, exactText},
		{&p.Inline, sizes.inline, forWork},
		{&p.Work, sizes.work, forWork},
		{&p.Side, sideSize, forRundeskAlone},
		{&p.Control, controlSize, forRundeskAlone},
		{&p.Migrations, migrationsSize, nil},
	} {
		if *use.pool, err = p.open(config.Copy(), source.Host, use.size, use.pins); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

func (s Source) config(ctx context.Context) (*pgxpool.Config, *time.Location, error) {
	if s.URL == "" {
		host, err := settingsOf(ctx, s.Host)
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

func (p *Pools) open(config *pgxpool.Config, host *gorm.DB, size int, pins []pin) (Pool, error) {
	own := &ownPool{pools: p, pins: pins}
	config.MaxConns, config.MinConns, config.MinIdleConns = int32(size), min(config.MinConns, int32(size)), min(config.MinIdleConns, int32(size))
	if pins == nil {
		config.MinConns, config.MinIdleConns = 0, 0
	}
	config.BeforeConnect, config.AfterConnect = p.server.adapt, own.prepare
	config.PrepareConn = p.server.forgetBackend
	config.ConnConfig.Tracer = tracer{p}
	var err error
	if own.pgx, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return Pool{}, err
	}
	own.DB = sql.OpenDB(patientConnector{stdlib.GetPoolConnector(own.pgx), own})
	own.SetMaxIdleConns(0) // pgx keeps them.
	// GORM's own log would print statements with their values, secrets included.
	settings := &gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true}
	settings.Plugins = map[string]gorm.Plugin{origin{}.Name(): origin{host: host, own: own}}
	if host != nil {
		settings.NamingStrategy, settings.NowFunc = host.NamingStrategy, host.NowFunc
	}
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: own}), settings)
	return Pool{DB: db, SQL: own.DB, Pgx: own.pgx}, err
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
