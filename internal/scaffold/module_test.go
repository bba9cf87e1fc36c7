package scaffold

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheProgramGetsAModuleOnlyIfNoneEnclosesIt(t *testing.T) {
	t.Parallel()
	checkout, released := findLibrary(), library{version: "v1.2.3"}
	if root, _ := filepath.Abs("../.."); checkout.checkout != root {
		t.Fatalf("the library is found as %+v, want the checkout %s", checkout, root)
	}
	const theirs = "module example.com/app\n"
	get, replace := "go get "+libraryPath+"@v1.2.3; ", "go mod edit -replace "+shellWord(libraryPath+"="+checkout.checkout)+"; "
	for name, c := range map[string]struct {
		around          map[string]string
		from            library
		files, commands string
	}{
		"no module, from a checkout": {nil, checkout, "go.mod go.sum", ""},
		"no module, from a release":  {nil, released, "go.mod", get + "go mod tidy"},
		"a workspace":                {map[string]string{"go.work": ""}, checkout, "go.mod go.sum", "go work use ."},
		"Rundesk's own":              {map[string]string{"go.mod": "module " + libraryPath}, checkout, "", ""},
		"theirs, from a checkout":    {map[string]string{"go.mod": theirs}, checkout, "", replace + "go mod tidy"},
		"theirs, from a release":     {map[string]string{"go.mod": theirs}, released, "", get + "go mod tidy"},
		"theirs, with Rundesk":       {map[string]string{"go.mod": theirs + "require " + libraryPath + " v1.0.0"}, released, "", "go mod tidy"},
		"theirs, vendored":           {map[string]string{"go.mod": theirs, "vendor/modules.txt": ""}, released, "", get + "go mod tidy; go mod vendor"},
	} {
		root := t.TempDir()
		for file, content := range c.around {
			writeFile(t, root, file, content)
		}
		setup, err := setUpModule(filepath.Join(root, "cmd", "admin"), c.from)
		must(t, err)
		files, commands := strings.Join(slices.Sorted(maps.Keys(setup.files)), " "), strings.Join(setup.commands, "; ")
		if files != c.files || commands != c.commands {
			t.Errorf("%s: the files are %q and the commands %q, want %q and %q", name, files, commands, c.files, c.commands)
		}
	}
}

func TestANewModuleAsksForTheLibrarysGo(t *testing.T) {
	t.Parallel()
	own, err := readGoMod("../..")
	must(t, err)
	if own.Go.Version != goVersion {
		t.Errorf("goVersion is %s, and go.mod has %s", goVersion, own.Go.Version)
	}
}
