// Package static embeds the style sheets, the scripts and the icons. The handler serves them itself.
package static

import (
	"embed"
	"io/fs"
)

//go:embed components scripts *.css *.svg
var files embed.FS

// Files returns the files. Their names and contents may change in any release.
func Files() fs.FS { return files }
