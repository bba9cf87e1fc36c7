// Package awkward has only tests. They take tables that Rundesk did not design through every
// page and every kind of work, with plain GORM and SQL as the oracle. To add one, add it to tables_test.go.
package awkward
