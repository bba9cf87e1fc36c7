package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// Rundesk's own statements never go through a host's handle, whose callbacks and
// settings were not written for them. The host's code gets that handle, on Rundesk's connections.

// hostSettings is how a host's handle connects.
type hostSettings struct {
	config *pgxpool.Config
	// zone is the one in which it reads a timestamp without a time zone, and sessionZone its TimeZone.
	zone        *time.Location
	sessionZone string
}

func settingsOf(ctx context.Context, host *gorm.DB) (settings hostSettings, err error) {
	pool, err := host.DB()
	if err != nil {
		return settings, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return settings, err
	}
	defer conn.Close()
	err = conn.Raw(func(driverConn any) error {
		open, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return errors.New("it does not use pgx directly, so set DatabaseURL too")
		}
		theirs := open.Conn().Config()
		if settings.config, err = pgxpool.ParseConfig(theirs.ConnString()); err != nil {
			return ErrBadURL
		}
		// pgx has bound this one to the host's connection.
		theirs.OnNotification = nil
		settings.config.ConnConfig.Config = theirs.Config
		settings.zone, settings.sessionZone = timestampZone(open.Conn()), open.Conn().PgConn().ParameterStatus("TimeZone")
		setSessionZone(settings.config, settings.sessionZone)
		return nil
	})
	return settings, err
}

// timestampZone finds what GORM's driver has made of a TimeZone in the host's DSN.
func timestampZone(conn *pgx.Conn) *time.Location {
	if registered, ok := conn.TypeMap().TypeForOID(pgtype.TimestampOID); ok {
		if codec, ok := registered.Codec.(*pgtype.TimestampCodec); ok && codec.ScanLocation != nil {
			return codec.ScanLocation
		}
	}
	return time.UTC
}

func setSessionZone(config *pgxpool.Config, zone string) {
	parameters := config.ConnConfig.RuntimeParams
	if zone != "" {
		maps.DeleteFunc(parameters, func(name, _ string) bool { return strings.EqualFold(name, "timezone") })
		parameters["timezone"] = zone
	}
}

// adoptZones gives a config that was made from a URL the host's zones, and returns the one for timestamps.
// Such a host need not use pgx, nor be reachable yet.
func adoptZones(ctx context.Context, config *pgxpool.Config, host *gorm.DB) *time.Location {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	theirs, err := settingsOf(ctx, host)
	if err != nil {
		return time.UTC
	}
	setSessionZone(config, theirs.sessionZone)
	return theirs.zone
}

// ForApp returns the handle that an application's code is to use in db's place.
// Transactions that it begins there have the role's own isolation.
func ForApp(db *gorm.DB) *gorm.DB {
	if db == nil {
		return nil
	}
	host, conn := originOf(db).host, db.Statement.ConnPool
	if own, ok := conn.(*ownPool); ok {
		conn = own.DB
	} else if host == nil {
		return db
	}
	app := cmp.Or(host, db).Session(&gorm.Session{NewDB: true, Context: db.Statement.Context, SkipDefaultTransaction: db.SkipDefaultTransaction})
	app.ConnPool, app.Statement.ConnPool = conn, conn
	return app
}

// ZoneOf returns the zone in which one of Rundesk's handles reads a timestamp without a time zone.
func ZoneOf(db *gorm.DB) *time.Location {
	if own := originOf(db).own; own != nil {
		return own.pools.Zone
	}
	return time.UTC
}

// InTransactionOf returns own on the transaction that theirs is in, and false if it is in none.
func InTransactionOf(own, theirs *gorm.DB) (*gorm.DB, bool) {
	var conn any = theirs.Statement.ConnPool
	switch wrapped := conn.(type) {
	case *gorm.PreparedStmtTX:
		conn = wrapped.Tx
	case *watchedTx:
		wrapped.note("", nil, nil)
		conn = wrapped.Tx
	}
	tx, ok := conn.(*sql.Tx)
	if !ok {
		return nil, false
	}
	db := own.Session(&gorm.Session{NewDB: true, Context: own.Statement.Context, SkipDefaultTransaction: true})
	db.Statement.ConnPool = tx
	return db, true
}

// Borrow makes a Tx of a transaction that someone else ends. Its Commit and Close do nothing, and it can call no work.
func Borrow(db *gorm.DB) *Tx { return &Tx{DB: db} }
