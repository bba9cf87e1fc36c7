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

// The host is the application that embeds Rundesk. Rundesk's own statements never go through its handle, whose callbacks and
// settings were not written for them. The host's code gets that handle, on Rundesk's connections.

// hostSettings is how a host's handle connects.
type hostSettings struct {
	config *pgxpool.Config
	// zone is the time zone in which it reads a timestamp without one, and sessionZone its TimeZone setting.
	zone        *time.Location
	sessionZone string
}

// readHostSettings borrows one of the host's connections to see how it was made.
func readHostSettings(ctx context.Context, host *gorm.DB) (settings hostSettings, err error) {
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
		settings.config, err = pgxpool.ParseConfig(theirs.ConnString())
		if err != nil {
			return ErrBadURL
		}
		// pgx has bound this one to the host's connection.
		theirs.OnNotification = nil
		settings.config.ConnConfig.Config = theirs.Config
		settings.zone = timestampZone(open.Conn())
		settings.sessionZone = open.Conn().PgConn().ParameterStatus("TimeZone")
		setSessionZone(settings.config, settings.sessionZone)
		return nil
	})
	return settings, err
}

// timestampZone returns the zone in which conn reads a timestamp without one. GORM's driver sets it from a TimeZone in the
// host's DSN.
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

// adoptZones gives a config that was made from a URL the host's TimeZone, and returns the zone in which the host reads
// timestamps. It falls back on UTC, since such a host need not use pgx, nor be reachable yet.
func adoptZones(ctx context.Context, config *pgxpool.Config, host *gorm.DB) *time.Location {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	theirs, err := readHostSettings(ctx, host)
	if err != nil {
		return time.UTC
	}
	setSessionZone(config, theirs.sessionZone)
	return theirs.zone
}

// ForApp returns the handle that an application's code is to use in db's place: one with the host's callbacks and
// settings, on db's pool or transaction. Transactions that the code begins there have the role's own isolation.
func ForApp(db *gorm.DB) *gorm.DB {
	if db == nil {
		return nil
	}
	host, conn := infoOf(db).host, db.Statement.ConnPool
	if own, ok := conn.(*sqlPool); ok {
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
	if own := infoOf(db).pool; own != nil {
		return own.pools.Zone
	}
	return time.UTC
}

// InTransactionOf returns a handle with the configuration of own that sends its statements to the transaction of theirs,
// an application's handle. It returns false if theirs is not in a transaction.
func InTransactionOf(own, theirs *gorm.DB) (*gorm.DB, bool) {
	var conn any = theirs.Statement.ConnPool
	switch wrapped := conn.(type) {
	case *gorm.PreparedStmtTX:
		conn = wrapped.Tx
	case *workTx:
		wrapped.afterStatement("", nil, nil)
		conn = wrapped.Tx
	}
	tx, ok := conn.(*sql.Tx)
	if !ok {
		return nil, false
	}
	return sessionOn(own.Statement.Context, own, tx), true
}

// WrapTx makes a Tx of a transaction that someone else ends. Its Commit and Close do nothing, and Call must not be used.
func WrapTx(db *gorm.DB) *Tx { return &Tx{DB: db} }
