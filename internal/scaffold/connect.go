package scaffold

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const connectTimeout = 15 * time.Second

// errBadURL leaves out the URL and pgx's reason, which may quote it.
var errBadURL = errors.New("the database URL cannot be read; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"percent-encode any @, /, ? or # within a part, and check its parameters and the files that they name")

// connect opens a connection. Its errors hold no part of the password.
func connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || passwordMaySpill(url) || strings.Contains(config.Host, "@") {
		return nil, errBadURL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// No prepared statement is left behind on a pooler's connection.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot reach PostgreSQL: %w", err)
	}
	return conn, nil
}

var (
	// urlPassword is what a URL has between the user's name and its last @.
	urlPassword = regexp.MustCompile(`(?s)^(\w+://[^:/]*:)(.*)(@[^@]*)$`)
	// passwordParameter is password= or sslpassword= in a URL's query.
	passwordParameter = regexp.MustCompile(`(?i)([?&]\w*password=)[^&]*`)
)

// passwordMaySpill reports whether a part of a URL's password would be taken for the host or the database, which
// errors name.
func passwordMaySpill(url string) bool {
	parts := urlPassword.FindStringSubmatch(url)
	return parts != nil && strings.ContainsAny(parts[2], "/?#")
}

// withoutPassword returns a connection string that can be shown, with a placeholder for what is left out.
func withoutPassword(url string) string {
	isURL := strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
	if !isURL && strings.Contains(url, "password") {
		return "YOUR CONNECTION STRING"
	}
	url = passwordParameter.ReplaceAllString(url, "${1}PASSWORD")
	return urlPassword.ReplaceAllString(url, "${1}PASSWORD${3}")
}
