package rundesk

import "io/fs"

// Brand is an application's own look, on every page. Each field is optional.
type Brand struct {
	// Accent is the colour of buttons, links and charts, such as "#0f766e". It is made lighter or darker where it must be
	// for the contrast of WCAG AA, in the light scheme and in the dark one.
	Accent string

	// Files holds the files below, and any fonts and images that the Stylesheet refers to. Its style sheets, images and
	// fonts, up to 20 MB, are read at the start and served to anyone under /static/brand/.
	Files fs.FS
	// Logo names an image, which is shown 28 pixels high beside Config.Name and is the tab's icon.
	Logo string
	// DarkLogo takes its place in the dark scheme.
	DarkLogo string
	// Stylesheet names a CSS file, which is loaded after Rundesk's own.
	Stylesheet string
}
