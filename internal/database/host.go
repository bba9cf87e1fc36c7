package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// Rundesk's own statements never go through a host's handle, whose callbacks and
// settings were not written for them. The host's code gets that handle, on Rundesk's connections.

// settingsOf reads how a host's handle connects.
func settingsOf(ctx context.Context, host *gorm.DB) (*pgxpool.Config, error) {
	pool, err := host.DB()
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var config *pgxpool.Config
	err = conn.Raw(func(driverConn any) error {
		open, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return errors.New("it does not use pgx directly, so set DatabaseURL too")
		}
		theirs := open.Conn().Config()
		if config, err = pgxpool.ParseConfig(theirs.ConnString()); err != nil {
			return ErrBadURL
		}
		// pgx has bound this one to the host's connection.
		theirs.OnNotification = nil
		config.ConnConfig.Config = theirs.Config
		return nil
	})
	return config, err
}

// hostHandle travels with each of Rundesk's handles, as a GORM plugin.
type hostHandle struct{ db *gorm.DB }

func (hostHandle) Name() string              { return "rundesk:host" }
func (hostHandle) Initialize(*gorm.DB) error { return nil }

// ForApp returns the handle that an application's code is to use in db's place.
func ForApp(db *gorm.DB) *gorm.DB {
	if db == nil {
		return nil
	}
	host, ok := db.Plugins[hostHandle{}.Name()].(hostHandle)
	if !ok {
		return db
	}
	app := host.db.Session(&gorm.Session{NewDB: true, Context: db.Statement.Context, SkipDefaultTransaction: db.SkipDefaultTransaction})
	app.ConnPool, app.Statement.ConnPool = db.Statement.ConnPool, db.Statement.ConnPool
	return app
}

// InTransactionOf returns own on the transaction that theirs is in, and false if it is in none.
func InTransactionOf(own, theirs *gorm.DB) (*gorm.DB, bool) {
	var conn any = theirs.Statement.ConnPool
	switch wrapped := conn.(type) {
	case *gorm.PreparedStmtTX:
		conn = wrapped.Tx
	case *watchedTx:
		wrapped.note("", nil)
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
