package ui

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

// AssetPrefix is the path under which the static files are served.
const AssetPrefix = "/static/"

// asset is a static file, with a version that changes with its content.
type asset struct {
	content []byte
	version string
}

var assets = func() map[string]asset {
	all := map[string]asset{}
	entries, _ := fs.ReadDir(static.Files(), ".") // An embedded directory always reads.
	for _, entry := range entries {
		content, _ := fs.ReadFile(static.Files(), entry.Name())
		sum := sha256.Sum256(content)
		all[entry.Name()] = asset{content, hex.EncodeToString(sum[:6])}
	}
	return all
}()

// AssetURL returns a file's address, which changes with its content.
func AssetURL(name string) string { return AssetPrefix + name + "?v=" + assets[name].version }

// Icons lists the names of the icons.
func Icons() []string {
	var names []string
	for _, match := range regexp.MustCompile(`<symbol id="([^"]+)"`).FindAllSubmatch(assets["icons.svg"].content, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// ServeAsset answers a request for a file.
func ServeAsset(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	f, ok := assets[name]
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
