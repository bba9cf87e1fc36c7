package web_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/web"
)

// The pseudo-language is English in full-width letters, and the data beside it is in Cyrillic.
// So any ASCII letter that a page shows has not been through the language.

// pseudoTag is of a language that writes numbers unlike English, and inherits nothing from German.
const pseudoTag = "el"

var (
	verbOrLetter = regexp.MustCompile(`%[-+# 0-9.\[\]]*[a-zA-Z%]|[a-zA-Z]`)
	// A layout stays as it is. The names of months and days that it leads to are phrases.
	isTimeLayout = regexp.MustCompile(`2006|15:04|^2 Jan$`).MatchString
)

// pseudo translates a phrase.
func pseudo(phrase string) string {
	if isTimeLayout(phrase) {
		return phrase
	}
	return verbOrLetter.ReplaceAllStringFunc(phrase, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return string(rune(match[0]) - 'A' + 'Ａ')
	})
}

// pseudoFiles is the pseudo-language as a translator would make it: from the phrases of de.json and an application's own.
func pseudoFiles(t *testing.T, own []string, without ...string) fs.FS {
	t.Helper()
	content, err := os.ReadFile("../internal/text/locale/languages/de.json")
	if err != nil {
		t.Fatal(err)
	}
	german, err := locale.ReadFile(content)
	if err != nil {
		t.Fatal(err)
	}
	file := locale.File{Name: "Псевдо", Phrases: map[string]locale.Wording{}}
	for _, phrase := range slices.AppendSeq(slices.Clone(own), maps.Keys(german.Phrases)) {
		if !slices.Contains(without, phrase) {
			file.Phrases[phrase] = locale.Wording{"other": pseudo(phrase)}
		}
	}
	return fstest.MapFS{pseudoTag + ".json": {Data: file.Bytes()}}
}

var (
	// notWords matches what is the same in every language.
	notWords = regexp.MustCompile(strings.Join([]string{
		`[0-9a-f]{8}-[0-9a-f-]{27}`,         // an id
		`\b[A-Z2-7]{10}\b`,                  // the reference of an unexpected error
		`127\.0\.0\.1`,                      // the host that webhooks go to
		`^[a-z_]+\.[a-z_]+ · \S+$`,          // a webhook's type and id, as its receiver sees them
		`\bUTC\b`,                           // a zone
		`\bpl_\w+`,                          // a name in the database
		`(books-[\d-]+)?\.(csv|xlsx|txt)\b`, // the name of an export, and a file's type
		`\b[A-D]\b|"name"`,                  // a sheet's column, by its letter or by the header that the template gives it
		`^(\w{4}-){3}\w{4}$|^rdk_\S+$`,      // a new password or token
		`\bbooks\.mark\b`,                   // an action that a token is limited to, as it was typed
		`^(English|Deutsch.*|[a-z])$`,       // what languages call themselves, and a key on the keyboard
		`^(daily|weekly|monthly|cron| )+$`,  // the choices that the script shows a field for
	}, "|"))
	digits        = regexp.MustCompile(`\d+`)
	englishNumber = regexp.MustCompile(`\d,\d{3}\b|\d\.\d\d?\b`)
	// Scripts show some data attributes. The others hold names and addresses, which have no capital and no space.
	looksLikeWords = regexp.MustCompile(`\b[A-Z][a-z]+\b|[a-z] [a-z]`).MatchString
	isAddress      = regexp.MustCompile(`^/\S*$`).MatchString
	readAttributes = []string{"aria-label", "aria-description", "aria-valuetext", "title", "placeholder", "alt", "label"}
)

func looksEnglish(text string) bool {
	isASCIILetter := func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsLetter(r) }
	return strings.ContainsFunc(text, isASCIILetter) || strings.ContainsAny(text, ".,") && englishNumber.MatchString(text)
}

// barePhrases lists what a page shows, or has a screen reader say, that has not been translated.
func barePhrases(page *goquery.Document) (bare []string) {
	check := func(text string) {
		// The first test is only for speed: notWords is slow, and most text is translated.
		if !looksEnglish(text) {
			return
		}
		text = strings.Join(strings.Fields(text), " ")
		if looksEnglish(notWords.ReplaceAllString(text, "")) {
			bare = append(bare, text)
		}
	}
	for node := range page.Nodes[0].Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "noscript" {
			check(node.Data)
		}
		for _, attribute := range node.Attr {
			forScript := strings.HasPrefix(attribute.Key, "data-") && looksLikeWords(attribute.Val) && !isAddress(attribute.Val)
			if forScript || slices.Contains(readAttributes, attribute.Key) {
				check(attribute.Val)
			}
		}
	}
	return bare
}

// proofreader stands before an application. It asks for the pseudo-language, and reads every page that goes by.
type proofreader struct {
	application http.Handler

	mutex sync.Mutex
	// bare has the first request that showed each untranslated phrase, with every number as 1.
	bare map[string]string
	// served has the templates of the routes that have answered a GET without an error.
	served map[string]bool
}

func (p *proofreader) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Accept-Language") != "" {
		p.application.ServeHTTP(w, r)
		return
	}
	r.Header.Set("Accept-Language", pseudoTag)
	r.Header.Del("Accept-Encoding")
	reply := httptest.NewRecorder()
	p.application.ServeHTTP(reply, r)
	p.read(r, reply)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (p *proofreader) read(r *http.Request, reply *httptest.ResponseRecorder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	template, redirects := web.TemplateOf(p.application, r), reply.Code == http.StatusSeeOther
	// Only the site's root has no page of its own.
	if r.Method == http.MethodGet && (reply.Code == http.StatusOK || redirects && template == "/") {
		p.served[template] = true
	}
	isPage := strings.HasPrefix(reply.Header().Get("Content-Type"), "text/") && reply.Header().Get("Content-Disposition") == ""
	if !isPage || redirects {
		return
	}
	page, _ := goquery.NewDocumentFromReader(bytes.NewReader(reply.Body.Bytes())) // Any bytes are HTML.
	for _, phrase := range barePhrases(page) {
		if phrase = digits.ReplaceAllString(phrase, "1"); p.bare[phrase] == "" {
			p.bare[phrase] = r.Method + " " + r.URL.String()
		}
	}
}

// findings lists each untranslated phrase, with where it was.
func (p *proofreader) findings() (found []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, phrase := range slices.Sorted(maps.Keys(p.bare)) {
		found = append(found, fmt.Sprintf("%.200q at %s", phrase, p.bare[phrase]))
	}
	return found
}

func TestTheProofreaderTellsBarePhrasesFromData(t *testing.T) {
	t.Parallel()
	page, err := goquery.NewDocumentFromReader(strings.NewReader(`
		<title>Tab</title><a href="/runs" class="menu item" data-poll="/runs/list?q=Word" title="Hint">` + pseudo("Runs") + `</a>
		<p>Книга 1.204,50 UTC</p><p>` + pseudo("Took") + ` 4 s</p><p>1,204</p><p>12.50</p>
		<input name="query" placeholder="Find" aria-label="Box"><template><b data-ask="Really?">Later</b></template>`))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "bare phrases", barePhrases(page), []string{"Tab", "Hint", pseudo("Took") + " 4 s", "1,204", "12.50", "Find", "Box", "Really?", "Later"})
}

func TestAPhraseThatALanguageLacksIsFound(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, "Breadcrumb", "Waiting for a worker.", "Shelves")
	l.start(l.signIn(clerk), "mark", nil, "1")
	equal(t, "bare phrases", slices.Sorted(maps.Keys(l.proof.bare)), []string{"Breadcrumb", "Shelves", "Waiting for a worker."})
}
