package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const (
	libraryPath = "github.com/rundesk/rundesk"
	// goVersion is the least that the library builds with.
	goVersion = "1.26.0"
)

// library says where a new program gets the Rundesk that wrote it: from a checkout if there is one, or else by version.
type library struct{ checkout, version string }

// findLibrary works out where this command was built from.
func findLibrary() library {
	// The module cache has the version in a folder's name. With -trimpath, the path is not absolute.
	_, thisFile, _, _ := runtime.Caller(0)
	root := filepath.Dir(filepath.Dir(filepath.Dir(thisFile)))
	if filepath.IsAbs(root) && !strings.Contains(filepath.Base(root), "@v") && isCheckout(root) {
		return library{checkout: root}
	}
	if info, ok := debug.ReadBuildInfo(); ok && semver.IsValid(info.Main.Version) && semver.Build(info.Main.Version) == "" {
		return library{version: info.Main.Version}
	}
	if here, err := os.Getwd(); err == nil && isCheckout(folderWith("go.mod", here)) {
		return library{checkout: folderWith("go.mod", here)}
	}
	return library{version: "latest"}
}

func isCheckout(folder string) bool {
	content, err := os.ReadFile(filepath.Join(folder, "go.mod"))
	return err == nil && modfile.ModulePath(content) == libraryPath
}

// folderWith returns the nearest folder that has a file, from start upwards, or "".
func folderWith(name, start string) string {
	for folder := start; ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() {
			return folder
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

// moduleSetup is what it takes for the program to build: more files, and commands to run in its folder.
type moduleSetup struct {
	files    files
	commands []string
}

// setUpModule gives the program a module of its own, unless one encloses its folder. It never edits that one.
func setUpModule(folder string, lib library) (moduleSetup, error) {
	if root := folderWith("go.mod", folder); root != "" {
		commands, err := joinModule(root, lib)
		return moduleSetup{commands: commands}, err
	}
	setup, err := newModule("example.com/"+moduleName(folder), lib)
	if folderWith("go.work", folder) != "" {
		setup.commands = slices.Insert(setup.commands, 0, "go work use .")
	}
	return setup, err
}

func moduleName(folder string) string {
	name := pathName(filepath.Base(folder))
	if module.CheckPath("example.com/"+name) != nil {
		return "admin"
	}
	return name
}

// joinModule returns the commands that give an existing module what the program imports.
func joinModule(root string, lib library) ([]string, error) {
	if isCheckout(root) {
		return nil, nil
	}
	existing, err := readGoMod(root)
	if err != nil {
		return nil, err
	}
	var commands []string
	switch {
	case slices.ContainsFunc(existing.Require, func(r *modfile.Require) bool { return r.Mod.Path == libraryPath }):
	case lib.checkout != "":
		commands = append(commands, "go mod edit -replace "+shellWord(libraryPath+"="+lib.checkout))
	default:
		commands = append(commands, "go get "+libraryPath+"@"+lib.version)
	}
	commands = append(commands, "go mod tidy")
	if _, err := os.Stat(filepath.Join(root, "vendor", "modules.txt")); err == nil {
		commands = append(commands, "go mod vendor")
	}
	return commands, nil
}

// newModule makes a go.mod. On a checkout it takes that one's requirements and sums, so that it builds as it is.
func newModule(path string, lib library) (moduleSetup, error) {
	var goMod code
	goMod.line("module %s\n\ngo %s", path, goVersion)
	if lib.checkout == "" {
		commands := []string{"go get " + libraryPath + "@" + lib.version, "go mod tidy"}
		return moduleSetup{files: files{"go.mod": []byte(goMod.String())}, commands: commands}, nil
	}
	own, err := readGoMod(lib.checkout)
	if err != nil {
		return moduleSetup{}, err
	}
	sums, err := os.ReadFile(filepath.Join(lib.checkout, "go.sum"))
	if err != nil {
		return moduleSetup{}, err
	}
	goMod.line("\nrequire %s v0.0.0", libraryPath)
	goMod.line("\nreplace %s => %s", libraryPath, modfile.AutoQuote(lib.checkout))
	goMod.line("\nrequire (")
	for _, r := range own.Require {
		goMod.line("\t%s %s // indirect", r.Mod.Path, r.Mod.Version)
	}
	goMod.line(")")
	return moduleSetup{files: files{"go.mod": []byte(goMod.String()), "go.sum": sums}}, nil
}

func readGoMod(folder string) (*modfile.File, error) {
	path := filepath.Join(folder, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := modfile.ParseLax(path, content, nil)
	if err != nil {
		return nil, fmt.Errorf("read the module: %w", err)
	}
	return parsed, nil
}
