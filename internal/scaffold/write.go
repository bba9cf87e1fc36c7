package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writeFiles writes all of the files, or none. It never replaces one.
func writeFiles(folder string, program files) error {
	if err := checkFolder(folder, program); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(program)) {
		path := filepath.Join(folder, name)
		if err := createFile(path, program[name]); err != nil {
			for _, earlier := range written {
				err = errors.Join(err, os.Remove(earlier))
			}
			return fmt.Errorf("nothing was written: %w", err)
		}
		written = append(written, path)
	}
	return nil
}

// checkFolder refuses a folder that has one of the files, or other Go files, which would become part of the program.
func checkFolder(folder string, program files) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	var inTheWay []string
	for _, entry := range entries {
		if _, exists := program[entry.Name()]; exists || strings.HasSuffix(entry.Name(), ".go") {
			inTheWay = append(inTheWay, entry.Name())
		}
	}
	if len(inTheWay) == 0 {
		return nil
	}
	const mostNamed = 3
	listed := strings.Join(inTheWay[:min(len(inTheWay), mostNamed)], ", ")
	if len(inTheWay) > mostNamed {
		listed += " and " + count(len(inTheWay)-mostNamed, "other file")
	}
	return fmt.Errorf("%s already has %s, so nothing was written; give --out a new folder", folder, listed)
}

// createFile fails if the file exists, and leaves no part of one that it could not finish.
func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
