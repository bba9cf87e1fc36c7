package web_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

type attaching struct {
	Note    string    `form:"note,required"`
	Picture *ix.File  `form:"picture,accept=image/png,size=1KB"`
	Papers  []ix.File `form:"papers,accept=.txt,items=2"`
}

func contentOf(ctx context.Context, file ix.File) string {
	content, err := file.Open(ctx)
	if err != nil {
		return err.Error()
	}
	defer content.Close()
	text, _ := io.ReadAll(content)
	return string(text)
}

func TestFilesReachTheWorkAndTheirURLsAreAuthorized(t *testing.T) {
	t.Parallel()
	received := make(chan attaching, 1)
	s := newSite(t, withResource("attach", echo("attach", received))).work()
	v := s.signIn("staff")
	run := v.Get(tickets).Click("Attach").Has(1, "form[enctype='multipart/form-data']").Upload(form("note", "x"),
		webtest.TextFile("picture", "../shot.png", png), webtest.TextFile("papers", "a.txt", "<script>"), webtest.TextFile("papers", "é.txt", ""),
	).Follow().Ends("Completed")

	got := await.Receive(t, "the input", received)
	var described []string
	for _, file := range append([]ix.File{*got.Picture}, got.Papers...) {
		described = append(described, fmt.Sprintf("%s %d %s", file.Name, file.Size, contentOf(t.Context(), file)))
		run.Has(1, "#inputs a[href='"+file.URL+"']")
	}
	equal(t, "the files", described, []string{"shot.png 16 " + png, "a.txt 8 <script>", "é.txt 0 "})
	equal(t, "the picture's type", got.Picture.ContentType, "image/png")

	address := got.Papers[0].URL
	download := s.signIn("admin").Get(address).Want(200)
	equal(t, "the download", []string{string(download.Body), download.Header.Get("Content-Disposition")}, []string{"<script>", "attachment; filename=a.txt"})
	s.signIn("colleague").Get(address).Want(403)
	s.signIn("viewer").Get(address).Want(403)
	s.signIn("outsider").Get(strings.Replace(address, "acme", "globex", 1)).Want(404)
	webtest.NewVisitor(t, s.url).Get(address).Want(303)
	v.Get(strings.Replace(address, run.Path, startClosing(v, "1").Path, 1)).Want(404)
}

func TestFileRulesFailTheForm(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("attach", echo("attach", make(chan attaching))))
	opened := s.signIn("staff").Get(tickets).Click("Attach")
	paper := func() webtest.File { return webtest.TextFile("papers", "a.txt", "a") }
	for want, files := range map[string][]webtest.File{
		"Picture must be at most 1 KB.":     {webtest.TextFile("picture", "a.png", png+strings.Repeat("a", 2000))},
		"Picture must be of type image/png": {webtest.TextFile("picture", "a.png", "<html>not a picture")},
		"Papers must be of type .txt":       {paper(), webtest.TextFile("papers", "b.exe", "b")},
		"Papers takes at most 2 files.":     {paper(), paper(), paper()},
	} {
		opened.Upload(form("note", "kept"), files...).Want(422).Says(".problem", want).Has(1, "[name=note][value=kept]")
	}
	staged := opened.Upload(nil, paper()).Want(422).Attrs("[name=papers][checked]", "value")
	s.signIn("colleague").Get(tickets).Click("Attach").Upload(form("note", "x", "papers", staged[0])).Want(422).
		Says(".problem", "no longer available").Omits("a.txt")
	s.wantRuns(0)
}

func TestAnErrorKeepsTheValuesTheSelectionAndTheStagedFile(t *testing.T) {
	t.Parallel()
	type evidence struct {
		Note  string  `form:"note,required"`
		Count int     `form:"count,required"`
		Paper ix.File `form:"paper,required"`
	}
	s := newSite(t, withBulk("attach", ix.ExecuteBulk(func(ctx context.Context, r *ix.Run[evidence], all []*Ticket) (ix.Result, error) {
		return ix.Flash("%d tickets, %s, %s", len(all), r.Input.Note, contentOf(ctx, r.Input.Paper)), nil
	}, ix.MaxTargets(2500))))
	s.addTickets(11, 2600)
	refused := choose(s.signIn("staff"), "Attach", span(1, 2500)...).
		Upload(form("note", "my note", "count", "many"), webtest.TextFile("paper", "proof.txt", "the proof")).Want(422).
		Says("#targets", "2,500 tickets").Says("#action", "Keep proof.txt").Has(1, ".problem").Has(0, "[type=file][required]")
	refused.Upload(form("count", "1")).Follow().Says("#flash", "2500 tickets, my note, the proof")
}

// shelf is a storage that counts its calls.
type shelf struct {
	files sync.Map
	calls atomic.Int64
}

func (s *shelf) Put(_ context.Context, id string, content io.Reader) error {
	s.calls.Add(1)
	all, err := io.ReadAll(content)
	s.files.Store(id, all)
	return err
}

func (s *shelf) Open(_ context.Context, id string) (io.ReadCloser, error) {
	s.calls.Add(1)
	all, _ := s.files.Load(id)
	return io.NopCloser(bytes.NewReader(all.([]byte))), nil
}

func (s *shelf) Delete(_ context.Context, id string) error {
	s.calls.Add(1)
	s.files.Delete(id)
	return nil
}

func TestStorageIsChosenByFieldThenAsyncThenDefaultAndNeverPolled(t *testing.T) {
	t.Parallel()
	type pair struct {
		Plain  ix.File `form:"plain,required"`
		Pinned ix.File `form:"pinned,required,storage=postgres"`
	}
	own := &shelf{}
	s := newSite(t, withResource("later", echo("later", make(chan pair))),
		withResource("now", ix.ExecuteResource(func(context.Context, *ix.Run[pair]) (ix.Result, error) { return ix.Result{}, nil })),
		func(_ *helpDesk, config *rundesk.Config) {
			config.Storage, config.AsyncStorage, config.DefaultStorage = map[string]rundesk.Storage{"shelf": own}, "shelf", "directory"
		})
	v := s.signIn("staff")
	upload := func(action string) *webtest.Page {
		return v.Get(tickets).Click(action).
			Upload(nil, webtest.TextFile("plain", action+"-plain", "a"), webtest.TextFile("pinned", action+"-pinned", "b")).Follow()
	}
	upload("Now")
	run := upload("Later")
	equal(t, "the backends", s.texts("SELECT name || ' ' || backend FROM rundesk.files ORDER BY 1"),
		[]string{"Later-pinned postgres", "Later-plain shelf", "Now-pinned postgres", "Now-plain directory"})

	s.exec("ALTER TABLE rundesk.files RENAME TO out_of_reach")
	run.Reload().Says("#inputs", "Later-plain").Poll().Want(200)
	equal(t, "calls to the storage", own.calls.Load(), 1)
}

type bulky struct {
	Note  string   `form:"note"`
	Large *ix.File `form:"large,size=250MB"`
	Small *ix.File `form:"small,size=1MB"`
}

// filler gives bytes without holding them, and calls each about every 8 MB.
type filler struct {
	size int64
	read atomic.Int64
	each func()
}

func (f *filler) Read(p []byte) (int, error) {
	before := f.read.Load()
	n := min(int64(len(p)), f.size-before)
	if n == 0 {
		return 0, io.EOF
	}
	if f.read.Add(n)>>23 != before>>23 && f.each != nil {
		f.each()
	}
	return int(n), nil
}

// Not parallel: it measures the whole process.
func TestA200MBUploadAddsUnder32MBOfHeap(t *testing.T) {
	s := newSite(t, withResource("load", echo("load", make(chan bulky))))
	opened := s.signIn("staff").Get(tickets).Click("Load")
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	runtime.GC()
	before := heap()
	var peak atomic.Int64
	content := &filler{size: 200 << 20, each: func() { peak.Store(max(peak.Load(), heap())) }}
	opened.Upload(nil, webtest.File{Field: "large", Name: "large.bin", Content: content}).Want(303)

	equal(t, "the stored size", s.texts("SELECT size FROM rundesk.files"), []string{"209715200"})
	added := float64(peak.Load()-before) / (1 << 20)
	if t.Logf("the heap grew by %.1f MB", added); peak.Load() == 0 || added >= 32 {
		t.Error("want under 32 MB")
	}
}

func TestAFilePastItsLimitIsRefusedEarly(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("load", echo("load", make(chan bulky))))
	v := s.signIn("staff")
	const head = "--b\r\nContent-Disposition: form-data; name=note\r\n\r\nkept\r\n" +
		"--b\r\nContent-Disposition: form-data; name=small; filename=huge.bin\r\n\r\n"
	// The body never ends, so only an early answer can arrive.
	rest, hold := io.Pipe()
	defer hold.Close()
	body := io.MultiReader(strings.NewReader(head), &filler{size: 9<<20 + 64<<10}, rest)
	v.Do("POST", v.Get(tickets).Click("Load").Path, http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}, body).
		Want(422).Says(".problem", "Small must be at most 1 MB.").Has(1, "[name=note][value=kept]")
	equal(t, "stored files", s.texts("SELECT name FROM rundesk.files"), nil)
	s.wantRuns(0)
}
