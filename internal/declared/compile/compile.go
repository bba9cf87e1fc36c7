// Package compile checks an application's declarations at start-up, and fills in their defaults.
package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Rules is what Build checks declarations against.
type Rules struct {
	Namer schema.Namer
	// Languages is nil for the built-in ones.
	Languages *locale.Set
	// Prefix is the path that the handler is mounted at, or "".
	Prefix  string
	Icons   []string
	Storage []string
}

// Faults is an error that lists every mistake in the declarations, each after the name of its place.
type Faults []string

func (f Faults) Error() string {
	return "faulty declarations:\n  - " + strings.Join(f, "\n  - ")
}

// Build checks portals and fills in their defaults. Its error is a Faults.
func Build(portals []*catalog.Portal, rules Rules) (*catalog.Catalog, error) {
	b := &builder{Rules: rules, runTypes: map[string]uintptr{}}
	if len(portals) == 0 {
		b.addFault("Config.Portals", "is empty, so there would be no pages")
	}
	for i, portal := range portals {
		b.compilePortal(portal, portals[:i])
	}
	if len(b.faults) > 0 {
		return nil, b.faults
	}
	for _, portal := range portals {
		portal.Path = rules.Prefix + portal.Path
	}
	languages := cmp.Or(rules.Languages, locale.BuiltIn())
	translateNouns(portals, languages)
	return &catalog.Catalog{Portals: portals, Prefix: rules.Prefix, Languages: languages}, nil
}

// translateNouns lets a search name a record as its title does in any language.
func translateNouns(portals []*catalog.Portal, languages *locale.Set) {
	for _, portal := range portals {
		for _, resource := range portal.Resources {
			for _, language := range languages.All {
				if noun := language.Text(message.Agree(1, resource.Noun, resource.Nouns)); noun != resource.Noun {
					resource.TranslatedNouns = append(resource.TranslatedNouns, noun)
				}
			}
		}
	}
}

// builder walks the declarations, and collects their faults.
type builder struct {
	Rules
	faults Faults
	// runTypes has the Work.Code of each run type so far, to find two functions with one name.
	runTypes map[string]uintptr
}

// addFault records a mistake at a place, such as "orders.refund". It skips repeats: a resource in two portals is still one
// mistake.
func (b *builder) addFault(place, format string, args ...any) {
	text := place + ": " + fmt.Sprintf(format, args...)
	if !slices.Contains(b.faults, text) {
		b.faults = append(b.faults, text)
	}
}

var (
	namePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,62}$`)
	pathPattern = regexp.MustCompile(`^(/([a-z0-9_-]+|\{tenant\}))+$`)
	// The first segments of Rundesk's own routes.
	reservedPaths = []string{"login", "logout", "static", "healthz", "readyz", "metrics", "v1"}
	reservedNames = []string{"runs", "approvals", "audit", "actions"}
)

func (b *builder) checkName(place, name string) {
	if !namePattern.MatchString(name) {
		b.addFault(place, "the Name %q must be 1 to 63 lower-case letters, digits, - or _, and begin with a letter", name)
	}
}

func (b *builder) checkIcon(place, icon string) {
	if icon != "" && !slices.Contains(b.Icons, icon) {
		b.addFault(place, "there is no Icon %q; choose from %s", icon, strings.Join(b.Icons, ", "))
	}
}

// compilePortal checks a portal, also against those declared earlier, and compiles its resources.
func (b *builder) compilePortal(p *catalog.Portal, earlier []*catalog.Portal) {
	place := "portal " + cmp.Or(p.Name, p.Path)
	b.checkName(place, p.Name)
	for _, problem := range p.Faults {
		b.addFault(place, "%s", problem)
	}
	if p.Allow == nil {
		b.addFault(place, "has no Allow, so nobody could enter it")
	}
	b.checkPath(place, p.Path)
	for _, other := range earlier {
		if other.Name == p.Name {
			b.addFault(place, "is a duplicate name")
		} else if pathsOverlap(other.Path, p.Path) {
			b.addFault(place, "the Path %q overlaps %q of portal %s", p.Path, other.Path, other.Name)
		}
	}
	if len(p.Resources)+len(p.Pages)+len(p.Widgets) == 0 && !p.HasRuns {
		b.addFault(place, "has no Resources")
	}
	for i, resource := range p.Resources {
		if slices.ContainsFunc(p.Resources[:i], func(r *catalog.Resource) bool { return r.Name == resource.Name }) {
			b.addFault(resource.Name, "is a duplicate name in portal %s", p.Name)
		}
		b.parseModel(resource)
	}
	// Once every model is read, since resources refer to each other.
	for _, resource := range p.Resources {
		b.compileResource(p, resource)
	}
	b.compilePanels(p)
}

func (b *builder) checkPath(place, path string) {
	if !pathPattern.MatchString(path) || strings.Count(path, catalog.TenantSegment) > 1 {
		b.addFault(place, "the Path %q must look like /admin or /t/{tenant}", path)
		return
	}
	first := strings.Split(path, "/")[1]
	if first == catalog.TenantSegment || slices.Contains(reservedPaths, first) {
		b.addFault(place, "the Path cannot begin with /%s, which would hide Rundesk's own routes", first)
	}
}

// pathsOverlap reports whether one URL could be under the paths of two portals.
func pathsOverlap(a, b string) bool {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] && as[i] != catalog.TenantSegment && bs[i] != catalog.TenantSegment {
			return false
		}
	}
	return true
}
