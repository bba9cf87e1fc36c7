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
)

// Rules is what Build checks declarations against.
type Rules struct {
	Namer schema.Namer
	// Prefix is the path that the handler is mounted at, or "".
	Prefix  string
	Icons   []string
	Storage []string
}

// Faults is every faulty declaration, each naming its place.
type Faults []string

func (f Faults) Error() string {
	return "faulty declarations:\n  - " + strings.Join(f, "\n  - ")
}

// Build checks portals and fills in their defaults. Its error is a Faults.
func Build(portals []*catalog.Portal, rules Rules) (*catalog.Catalog, error) {
	b := &builder{Rules: rules, runTypes: map[string]uintptr{}}
	if len(portals) == 0 {
		b.fault("Config.Portals", "is empty, so there would be no pages")
	}
	for i, portal := range portals {
		b.portal(portal, portals[:i])
	}
	if len(b.faults) > 0 {
		return nil, b.faults
	}
	for _, portal := range portals {
		portal.Path = rules.Prefix + portal.Path
	}
	return &catalog.Catalog{Portals: portals, Prefix: rules.Prefix}, nil
}

type builder struct {
	Rules
	faults   Faults
	runTypes map[string]uintptr
}

// fault skips repeats: a resource in two portals is still one mistake.
func (b *builder) fault(place, format string, args ...any) {
	if text := place + ": " + fmt.Sprintf(format, args...); !slices.Contains(b.faults, text) {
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

func (b *builder) name(place, name string) {
	if !namePattern.MatchString(name) {
		b.fault(place, "the Name %q must be 1 to 63 lower-case letters, digits, - or _, and begin with a letter", name)
	}
}

func (b *builder) icon(place, icon string) {
	if icon != "" && !slices.Contains(b.Icons, icon) {
		b.fault(place, "there is no Icon %q; choose from %s", icon, strings.Join(b.Icons, ", "))
	}
}

func (b *builder) portal(p *catalog.Portal, earlier []*catalog.Portal) {
	place := "portal " + cmp.Or(p.Name, p.Path)
	b.name(place, p.Name)
	for _, problem := range p.Faults {
		b.fault(place, "%s", problem)
	}
	if p.Allow == nil {
		b.fault(place, "has no Allow, so nobody could enter it")
	}
	if !pathPattern.MatchString(p.Path) || strings.Count(p.Path, catalog.TenantSegment) > 1 {
		b.fault(place, "the Path %q must look like /admin or /t/{tenant}", p.Path)
	} else if first := strings.Split(p.Path, "/")[1]; first == catalog.TenantSegment || slices.Contains(reservedPaths, first) {
		b.fault(place, "the Path cannot begin with /%s, which would hide Rundesk's own routes", first)
	}
	for _, other := range earlier {
		if other.Name == p.Name {
			b.fault(place, "is a duplicate name")
		} else if overlap(other.Path, p.Path) {
			b.fault(place, "the Path %q overlaps %q of portal %s", p.Path, other.Path, other.Name)
		}
	}
	if len(p.Resources) == 0 && !p.HasRuns {
		b.fault(place, "has no Resources")
	}
	for i, resource := range p.Resources {
		if slices.ContainsFunc(p.Resources[:i], func(r *catalog.Resource) bool { return r.Name == resource.Name }) {
			b.fault(resource.Name, "is a duplicate name in portal %s", p.Name)
		}
		b.model(resource)
	}
	// Once every model is read, since resources refer to each other.
	for _, resource := range p.Resources {
		b.resource(p, resource)
	}
}

func overlap(a, b string) bool {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] && as[i] != catalog.TenantSegment && bs[i] != catalog.TenantSegment {
			return false
		}
	}
	return true
}
