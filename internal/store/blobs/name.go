package blobs

import (
	"path"
	"strings"
	"unicode"
)

const (
	maxNameBytes      = 255
	maxExtensionBytes = 16
	fallbackName      = "file"
)

// cleanName makes a sender's file name safe to store, show and download under.
func cleanName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		// A bidi override can make "txt.exe" read as "exe.txt".
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(name, "_")))
	if strings.Trim(name, ".") == "" {
		return fallbackName
	}
	if len(name) <= maxNameBytes {
		return name
	}
	extension := path.Ext(name)
	if len(extension) > maxExtensionBytes {
		extension = ""
	}
	return strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "") + extension
}
