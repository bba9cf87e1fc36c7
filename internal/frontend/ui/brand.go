package ui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// BrandPrefix is the path under which an application's own static files are served.
const BrandPrefix = AssetPrefix + "brand/"

const (
	// accentFile begins with a dot, so no file of the application's has its name.
	accentFile    = ".accent.css"
	maxBrandBytes = 20 << 20
)

// BrandSource has the fields of rundesk.Brand, which documents them.
type BrandSource struct {
	Accent     string
	Files      fs.FS
	Logo       string
	DarkLogo   string
	Stylesheet string
}

// Brand is an application's own look, as it is served. The zero Brand is Rundesk's.
type Brand struct {
	// These are addresses, without the site's prefix.
	Logo, DarkLogo string
	Stylesheets    []string

	files map[string]asset
}

// NewBrand reads an application's files, and reports all that is wrong with its Config.Brand.
func NewBrand(source BrandSource) (Brand, error) {
	brand := Brand{files: map[string]asset{}}
	if err := brand.read(source.Files); err != nil {
		return brand, fmt.Errorf("Config.Brand.Files: %w", err)
	}
	var problems []error
	address := func(field, name string, extensions ...string) string {
		_, found := brand.files[name]
		switch {
		case name == "":
			return ""
		case !found:
			problems = append(problems, fmt.Errorf("Config.Brand.%s is %q, which is not among Config.Brand.Files", field, name))
		case !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			problems = append(problems, fmt.Errorf("Config.Brand.%s is %q, but must end in %s", field, name, strings.Join(extensions, " or ")))
		}
		return BrandPrefix + (&url.URL{Path: name}).EscapedPath() + "?v=" + brand.files[name].version
	}
	images := []string{".svg", ".png", ".jpg", ".jpeg", ".webp", ".avif", ".gif"}
	brand.Logo, brand.DarkLogo = address("Logo", source.Logo, images...), address("DarkLogo", source.DarkLogo, images...)
	if source.DarkLogo != "" && source.Logo == "" {
		problems = append(problems, errors.New("Config.Brand.DarkLogo is set, so Logo must be too"))
	}
	if accent, ok := parseColour(source.Accent); ok {
		brand.files[accentFile] = newAsset([]byte(accentRules(accent)))
		brand.Stylesheets = append(brand.Stylesheets, address("Accent", accentFile, ".css"))
	} else if source.Accent != "" {
		problems = append(problems, fmt.Errorf("Config.Brand.Accent is %q, but must be a colour such as #0f766e", source.Accent))
	}
	if source.Stylesheet != "" {
		brand.Stylesheets = append(brand.Stylesheets, address("Stylesheet", source.Stylesheet, ".css"))
	}
	return brand, errors.Join(problems...)
}

// brandTypes are the only kinds of file that are served, so that a folder which also holds code or keys gives none away.
var brandTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg",
	".webp": "image/webp", ".avif": "image/avif", ".gif": "image/gif", ".ico": "image/x-icon",
	".woff2": "font/woff2", ".woff": "font/woff", ".ttf": "font/ttf", ".otf": "font/otf",
}

func brandType(name string) string { return brandTypes[strings.ToLower(path.Ext(name))] }

// read keeps the style sheets, images and fonts of files, which may be nil.
func (b *Brand) read(files fs.FS) error {
	if files == nil {
		return nil
	}
	total := int64(0)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || brandType(name) == "" {
			return nil
		}
		info, err := fs.Stat(files, name)
		if err != nil {
			return err
		}
		if total += info.Size(); total > maxBrandBytes {
			return errors.New("its style sheets, images and fonts come to more than 20 MB")
		}
		content, err := fs.ReadFile(files, name)
		b.files[name] = newAsset(content)
		return err
	})
}

// HasFiles reports whether there is anything to serve.
func (b Brand) HasFiles() bool { return len(b.files) > 0 }

// Serve answers a request for the file with a name.
func (b Brand) Serve(w http.ResponseWriter, r *http.Request, name string) {
	file, ok := b.files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// Drawing programs put a style element in an SVG. Opened by itself, it can still run no script.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
	w.Header().Set("Content-Type", brandType(name))
	// A font or an image that the style sheet names has no version in its address.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", `"`+file.version+`"`)
	file.serve(w, r, name)
}

type brandKey struct{}

// WithBrand returns the context in which to render pages with a brand.
func WithBrand(ctx context.Context, brand Brand) context.Context {
	return context.WithValue(ctx, brandKey{}, brand)
}

// BrandOf returns the brand that pages are rendered with.
func BrandOf(ctx context.Context) Brand {
	brand, _ := ctx.Value(brandKey{}).(Brand)
	return brand
}
