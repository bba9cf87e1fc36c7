// Package undone holds the tests of the journal: work is run and undone through the whole pipeline, on random and on awkward schemas.
package undone
