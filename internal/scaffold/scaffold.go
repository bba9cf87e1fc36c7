// Package scaffold writes a Rundesk application for the tables of an existing database.
//
// It reads the catalog into tables, plans a resource for each that can have pages, renders the resources as Go, and
// writes the files. Whatever a step leaves out goes into the report, with the reason.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
)

// options are the command's flags.
type options struct {
	databaseURL string
	folder      string
	// schemas is empty for all of them.
	schemas []string
}

// run writes the program, and tells out what it left out and what to do next.
func run(ctx context.Context, o options, out io.Writer) error {
	folder, err := filepath.Abs(o.folder)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	found := &report{}
	db, err := readDatabase(ctx, o, found)
	if err != nil {
		return err
	}
	resources := plan(db.tables, found)
	if len(resources) == 0 {
		_, err := io.WriteString(out, found.String())
		return errors.Join(fmt.Errorf("the database %q has no table or view to show, so nothing was written", db.name), err)
	}
	program, err := render(db.name, resources)
	if err != nil {
		return err
	}
	module, err := setUpModule(folder, findLibrary())
	if err != nil {
		return err
	}
	maps.Copy(program, module.files)
	if err := writeFiles(folder, program); err != nil {
		return err
	}
	_, err = io.WriteString(out, summary(o.folder, resources)+found.String()+nextSteps(o, module.commands))
	return err
}

// plan decides all that the program will declare.
func plan(tables []*table, found *report) []*resource {
	secrets := secretColumns(tables)
	var resources []*resource
	for _, t := range tables {
		if r := newResource(t, secrets, found); r != nil {
			resources = append(resources, r)
		}
	}
	nameResources(resources, found)
	relate(resources, found)
	return resources
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}
