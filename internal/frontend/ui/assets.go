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

// assets are served under these names by the release before too, so that a page is styled whichever process answers.
// A folder is served as one file, which saves requests and needs no build step.
var assets = map[string]asset{
	"base.css":       joinFiles("base.css"),
	"components.css": joinFiles("components/*.css"),
	"runs.css":       joinFiles("runs.css"),
	"rundesk.js":     joinFiles("scripts/*.js"),
	"icons.svg":      joinFiles("icons.svg"),
	"logo.svg":       joinFiles("logo.svg"),
}

// joinFiles joins the files that match, in the order of their names. Embedded files always read.
func joinFiles(pattern string) asset {
	names, _ := fs.Glob(static.Files(), pattern)
	var joined []byte
	for _, name := range names {
		content, _ := fs.ReadFile(static.Files(), name)
		joined = append(joined, content...)
	}
	return newAsset(joined)
}

func newAsset(content []byte) asset {
	sum := sha256.Sum256(content)
	return asset{content, hex.EncodeToString(sum[:6])}
}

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
	f.serve(w, r, name)
}

func (f asset) serve(w http.ResponseWriter, r *http.Request, name string) {
	// During a rolling deploy, an old process must not answer for good under the new address.
	if r.URL.Query().Get("v") == f.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(f.content))
}
