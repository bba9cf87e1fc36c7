package blobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// partSuffix marks content that is still arriving. The name is not random, so
// that Delete finds what a crash left.
const partSuffix = ".part"

// Directory returns a backend that keeps content in files under path, which it
// creates when first needed. Only the process's own user can read them.
func Directory(path string) Backend { return directory(path) }

// directory is the Backend that keeps each file under a folder.
type directory string

func (d directory) Put(_ context.Context, id string, content io.Reader) error {
	path, err := d.path(id)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	if err := writeDurably(path+partSuffix, content); err != nil {
		return errors.Join(err, removeIfPresent(path+partSuffix))
	}
	if err := os.Rename(path+partSuffix, path); err != nil {
		return err
	}
	return d.sync()
}

func (d directory) Open(_ context.Context, id string) (io.ReadCloser, error) {
	path, err := d.path(id)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (d directory) Delete(_ context.Context, id string) error {
	path, err := d.path(id)
	if err != nil {
		return err
	}
	return errors.Join(removeIfPresent(path+partSuffix), removeIfPresent(path))
}

// path returns where a file's content is. It refuses anything but an id, which could lead outside the directory.
func (d directory) path(id string) (string, error) {
	if !isID(id) {
		return "", fmt.Errorf("%w: %q is not a file id", ErrNotFound, id)
	}
	return filepath.Join(string(d), id), nil
}

// sync makes a rename survive a power cut. Windows cannot sync a directory.
func (d directory) sync() error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// writeDurably creates a file that must not exist yet, and flushes it to the disk.
func writeDurably(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, content); err != nil {
		return errors.Join(err, file.Close())
	}
	return errors.Join(file.Sync(), file.Close())
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
