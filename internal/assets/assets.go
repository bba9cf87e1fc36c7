// Package assets serves the static files, under addresses that change with their content.
package assets

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"time"

	"github.com/rundesk/rundesk/static"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

type file struct {
	content []byte
	version string
}

var byName = func() map[string]file {
	all := map[string]file{}
	entries, _ := fs.ReadDir(static.Files(), ".") // An embedded directory always reads.
	for _, entry := range entries {
		content, _ := fs.ReadFile(static.Files(), entry.Name())
		sum := sha256.Sum256(content)
		all[entry.Name()] = file{content, hex.EncodeToString(sum[:6])}
	}
	return all
}()

// URL returns a file's address, which changes with its content.
func URL(name string) string { return Prefix + name + "?v=" + byName[name].version }

// Icons lists the names of the icons.
func Icons() []string {
	var names []string
	for _, match := range regexp.MustCompile(`<symbol id="([^"]+)"`).FindAllSubmatch(byName["icons.svg"].content, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// Serve answers a request for a file.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	f, ok := byName[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// During a rolling deploy, an old process must not answer for good under the new address.
	if r.URL.Query().Get("v") == f.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(f.content))
}
