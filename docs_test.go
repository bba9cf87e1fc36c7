package rundesk_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestGuidesShowOnlyTheCodeOfTheirPrograms(t *testing.T) {
	// Indentation aside, since a guide may show a part of a function.
	flat := func(code string) string { return strings.ReplaceAll(code, "\t", "") }
	for _, guide := range []string{"docs/tutorial", "docs/embedding", "docs/existing-schema"} {
		files, _ := filepath.Glob(guide + "/*.go")
		var source strings.Builder
		for _, file := range files {
			source.WriteString(flat(readFile(t, file)))
		}
		blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, guide+".md"), -1)
		if len(blocks) == 0 {
			t.Errorf("%s.md has no Go code", guide)
		}
		for _, block := range blocks {
			if !strings.Contains(source.String(), flat(block[1])) {
				t.Errorf("this is in %s.md and not in its program:\n%s", guide, block[1])
			}
		}
	}
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`.*?`")
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(code.ReplaceAllString(readFile(t, page), ""), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !regexp.MustCompile("(?im)^#+ "+strings.ReplaceAll(link[2], "-", `\W+`)+"$").MatchString(readFile(t, target)) {
				t.Errorf("%s links to %s#%s, which is no heading", page, link[1], link[2])
			}
		}
	}
}
