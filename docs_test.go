package rundesk_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	elision   = regexp.MustCompile(`(?m)^\s*// \.\.\.$`)
)

func docPages(t *testing.T) []string {
	t.Helper()
	pages, _ := filepath.Glob("docs/*.md")
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	return append(pages, "README.md")
}

// filesEndingIn lists the repository's files that have one of the extensions.
func filesEndingIn(t *testing.T, extensions ...string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, filepath.ToSlash(path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// squeeze leaves out white space, since a page may show a part of a function, which gofmt has indented and aligned.
func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

// withoutUnrunExamples returns a file of examples less those that go test only compiles, for want of an Output.
func withoutUnrunExamples(t *testing.T, path string) string {
	t.Helper()
	source, files := readFile(t, path), token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	unrun := map[string]bool{}
	for _, example := range doc.Examples(file) {
		unrun["Example"+example.Name] = example.Output == "" && !example.EmptyOutput
	}
	for _, declaration := range slices.Backward(file.Decls) {
		if function, ok := declaration.(*ast.FuncDecl); ok && unrun[function.Name.Name] {
			source = source[:files.Position(function.Pos()).Offset] + source[files.Position(function.End()).Offset:]
		}
	}
	return source
}

// codeThatRuns joins the examples, and the programs under docs and cmd/shop that have tests.
func codeThatRuns(t *testing.T) string {
	t.Helper()
	var code strings.Builder
	for _, path := range filesEndingIn(t, ".go", ".templ") {
		isExample, _ := filepath.Match("example*_test.go", filepath.Base(path))
		isProgram := strings.HasPrefix(path, "docs/") || strings.HasPrefix(path, "cmd/shop/")
		tests, _ := filepath.Glob(filepath.Dir(path) + "/*_test.go")
		switch {
		case isExample:
			code.WriteString(squeeze(withoutUnrunExamples(t, path)))
		case isProgram && len(tests) > 0:
			code.WriteString(squeeze(readFile(t, path)))
		}
	}
	return code.String()
}

// A block of Go or templ is a piece of an Example or of a program. A line "// ..." in it skips some code.
func TestDocsShowOnlyCodeThatRuns(t *testing.T) {
	code, held := codeThatRuns(t), 0
	for _, page := range docPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			if language := block[1]; language != "go" && language != "templ" {
				continue
			}
			held++
			for _, piece := range elision.Split(block[2], -1) {
				if !strings.Contains(code, squeeze(piece)) {
					t.Errorf("%s shows code that is in no Example with an Output, and in no tested program:\n%s", page, piece)
				}
			}
		}
	}
	if held == 0 {
		t.Error("no code was found in any page")
	}
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestDocsLinkToPagesAndHeadingsThatExist(t *testing.T) {
	for _, page := range docPages(t) {
		prose := regexp.MustCompile("`[^`]*`").ReplaceAllString(codeBlock.ReplaceAllString(readFile(t, page), ""), "")
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(prose, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readFile(t, target)), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", page, link[1], anchor)
			}
		}
	}
}

func TestDocsThatTheCodeNamesExist(t *testing.T) {
	for _, path := range append(filesEndingIn(t, ".go", ".templ", ".tmpl", ".sql", ".js", ".json", ".yml", ".yaml"), "Dockerfile") {
		for _, named := range regexp.MustCompile(`\b(docs/[\w-]+\.md)(?:#([\w-]+))?`).FindAllStringSubmatch(readFile(t, path), -1) {
			if _, err := os.Stat(named[1]); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if named[2] != "" && !slices.Contains(anchors(readFile(t, named[1])), named[2]) {
				t.Errorf("%s names %s, which is no heading", path, named[0])
			}
		}
	}
}

func TestDocsNameOnlyWhatExists(t *testing.T) {
	api := readFile(t, "api.txt")
	var source strings.Builder
	for _, path := range filesEndingIn(t, ".go") {
		source.WriteString(readFile(t, path))
	}
	packages := map[string]string{"ix": "interactions", "interactiontest": "interactiontest", "rundesk": "rundesk", "models": "models"}
	for _, page := range docPages(t) {
		text := readFile(t, page)
		for _, name := range regexp.MustCompile(`\b(ix|interactiontest|rundesk|models)\.([A-Z]\w*)`).FindAllStringSubmatch(text, -1) {
			if !regexp.MustCompile(`(?m)^` + packages[name[1]] + `: (func|type|const|var) ` + name[2] + `\b`).MatchString(api) {
				t.Errorf("%s names %s, which is not in api.txt", page, name[0])
			}
		}
		for _, setting := range regexp.MustCompile(`\bRUNDESK_[A-Z0-9_]*[A-Z0-9]\b`).FindAllString(text, -1) {
			if !strings.Contains(source.String(), `"`+setting+`"`) {
				t.Errorf("%s names %s, which nothing reads", page, setting)
			}
		}
	}
}

func TestDocsGiveOnlyCommandsAndFlagsThatExist(t *testing.T) {
	api := strings.Split(readFile(t, "api.txt"), "\n")
	commandLine := regexp.MustCompile(`(?m)(?:^|[ (/])shop ([a-z][^#|>\n]*)`)
	for _, page := range docPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			if block[1] != "sh" {
				continue
			}
			for _, line := range commandLine.FindAllStringSubmatch(block[2], -1) {
				words := strings.Fields(line[1])
				// A command takes its own flags, and those of the commands above it.
				commands := []string{"command", "command " + words[0]}
				if len(words) > 1 && slices.Contains(api, commands[1]+" "+words[1]) {
					commands = append(commands, commands[1]+" "+words[1])
				}
				if words[0] == "seed" { // The sample's own.
					continue
				}
				if !slices.Contains(api, commands[1]) {
					t.Errorf("%s: there is no command in %q", page, line[0])
				}
				for _, word := range words {
					flag, _, _ := strings.Cut(strings.TrimSuffix(word, ")"), "=")
					takes := func(command string) bool { return slices.Contains(api, command+" "+flag) }
					if strings.HasPrefix(flag, "--") && !slices.ContainsFunc(commands, takes) {
						t.Errorf("%s: there is no %s in %q", page, flag, line[0])
					}
				}
			}
		}
	}
}
