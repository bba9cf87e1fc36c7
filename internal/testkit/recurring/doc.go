// Package recurring holds the tests of schedules, from the form to the run, and with worker processes that are killed.
package recurring
