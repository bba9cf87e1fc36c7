package web_test

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
)

type folderName string

func (folderName) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	var names []string
	err := f.Scoped("folders").Order("id").Pluck("name", &names).Error
	return ix.Choices(append(names, f.Actor.Name)...), err
}

type survey struct {
	Line    string          `form:"line,required" help:"One line of help." default:"As tagged"`
	Story   string          `form:"story,long"`
	Count   int             `form:"count,min=1,max=9000"`
	Price   decimal.Decimal `form:"price,scale=2"`
	Urgent  bool            `form:"urgent" default:"true"`
	Known   *bool           `form:"known"`
	Day     time.Time       `form:"day,date"`
	At      time.Time       `form:"at"`
	Colour  string          `form:"colour,choices=red|green"`
	Sizes   []string        `form:"sizes,choices=s|m|l"`
	Named   folderName      `form:"named"`
	Numbers []int           `form:"numbers"`
	Folder  int64           `form:"folder_id,pick=folders"`
	Host    netip.Addr      `form:"host"`
}

func (s *survey) Defaults(_ context.Context, f ix.Form) error {
	s.Story = "Dear " + f.Actor.Name
	return nil
}

func (s survey) Validate(context.Context, ix.Form) error {
	if s.Count == 13 {
		return ix.Invalid("count", "is unlucky")
	}
	return nil
}

func TestEveryKindOfInputSurvivesAnErrorAndReachesTheWorker(t *testing.T) {
	t.Parallel()
	received := make(chan survey, 1)
	s := newSite(t, withResource("survey", echo("survey", received))).work()
	s.exec("UPDATE rundesk.users SET time_zone = 'Asia/Tokyo'")
	opened := s.signIn("staff").Get(tickets).Click("Survey").Says("#action", "One line of help.", "Asia/Tokyo").Omits("Globex private").
		Has(1, "[name=line][value='As tagged'][required]").Has(1, "[name=urgent][checked]").Says("[name=story]", "Dear Staff").
		Has(1, "[name=day][type=date]").Has(1, "[name=at][type=datetime-local]")
	equal(t, "the dynamic choices", opened.Attrs("[name=named] option", "value"), []string{"", "Inbox", "Billing", "Staff"})

	refused := opened.Submit(url.Values{
		"line": {`<b>"A" & B</b>`}, "story": {"one\r\ntwo"}, "count": {"13"}, "price": {"\u00a012,50 "}, "urgent": nil, "known": {"false"},
		"day": {"2026-03-04"}, "at": {"2026-03-04T09:30"}, "colour": {"green"}, "sizes": {"s", "l"}, "named": {"Billing"},
		"numbers": {"1\r\n-2"}, "folder_id": {"2"}, "host": {"192.0.2.1"},
	}).Want(422).Says(".problem", "Count is unlucky.").Has(1, "[aria-invalid]")
	s.wantRuns(0)
	refused.Submit(form("count", "14")).Follow().Ends("Completed").Says("#inputs", `<b>"A" & B</b>`, "Billing", "192.0.2.1").Has(0, "main b")

	got := await.Receive(t, "the input", received)
	equal(t, "the host", got.Host.String(), "192.0.2.1")
	equal(t, "the other inputs",
		[]any{got.Line, got.Story, got.Count, got.Price, got.Urgent, got.Known, got.Day, got.At, got.Colour, got.Sizes, got.Named, got.Numbers, got.Folder},
		[]any{
			`<b>"A" & B</b>`, "one\ntwo", 14, decimal.New(1250, -2), false, new(false), time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC),
			time.Date(2026, 3, 4, 0, 30, 0, 0, time.UTC), "green", []string{"s", "l"}, folderName("Billing"), []int{1, -2}, int64(2),
		})
}

func TestEveryFaultyInputIsNamedAtItsField(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("survey", echo("survey", make(chan survey))))
	faulty := form("line", " ", "story", "a\x00b", "count", "9001", "price", "1.234567", "known", "perhaps", "day", "2026-02-30", "at", "noon",
		"colour", "blue", "sizes", "xl", "named", "Globex private folder", "numbers", "1\ntwo", "folder_id", "9", "host", "nowhere")
	refused := s.signIn("staff").Get(tickets).Click("Survey").Submit(faulty).Want(422).Has(len(faulty), ".problem").Omits("Globex private")
	refused.Says(".problem", "Line is required.", "Folder was not found.", "Numbers entry 2").Has(1, "[name=at][value=noon][type=text]")
	s.wantRuns(0)
}

type filing struct {
	Note   string `form:"note,required"`
	Folder int64  `form:"folder_id,required,pick=folders"`
}

func TestThePickerSearchesInScopeWithoutScripts(t *testing.T) {
	t.Parallel()
	received := make(chan filing, 1)
	s := newSite(t, withResource("file", echo("file", received))).work()
	s.exec("INSERT INTO folders SELECT n, 1, 'Folder ' || n FROM generate_series(100, 199) AS n")
	opened := s.signIn("staff").Get(tickets).Click("File").Has(20, "[name=folder_id]").Says(".options", "Search to find other folders.")
	opened.Press("Find", form("_find.folder_id", "globex")).Want(200).Says(".options", "No folders match.").Has(0, ".problem")

	s.exec("UPDATE folders SET name = 'Billing' WHERE id = 100")
	opened.Press("Find", form("_find.folder_id", "billing")).Says(".options", "Billing (Folder 2)", "Billing (Folder 100)")

	found := opened.Press("Find", form("note", "typed first", "_find.folder_id", "folder 177")).Want(200)
	equal(t, "what was found", found.Attrs("[name=folder_id]", "value"), []string{"177"})
	again := found.Press("Find", form("folder_id", "177", "_find.folder_id", "inbox")).Has(1, "[value='177'][checked]").Has(2, "[name=folder_id]")
	s.wantRuns(0)
	again.Submit(nil).Follow().Says("#inputs", "Folder 177")
	equal(t, "the input", await.Receive(t, "the input", received), filing{"typed first", 177})
}

type signing struct {
	Note string `form:"note,required"`
	Key  string `form:"key,required,secret"`
}

func TestASecretIsInNoPageAndARetryAsksForItAgain(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2"
	s := newSite(t, withBulk("sign", ix.Async(ix.PerRecord("sign", func(ctx context.Context, r *ix.Run[signing], ticket *Ticket) error {
		if err := r.Logf(ctx, "signing with %s", r.Input.Key); err != nil || r.Input.Key != secret {
			return touch(r.DB, ticket, r.Input.Note+" "+r.Input.Key)
		}
		if ticket.ID == 1 {
			return fmt.Errorf("rejected %s", r.Input.Key)
		}
		return ix.Failf("The key %s was rejected.", r.Input.Key)
	}, ix.OnFailure(ix.Continue)))))
	v := s.signIn("staff")
	refused := choose(v, "Sign", "1", "2").Has(1, "[name=key][type=password]").Submit(form("key", secret)).Want(422).Omits(secret)
	run := refused.Submit(form("note", "kept", "key", secret)).Follow().Says("#inputs", "Secret, not shown").Omits(secret)
	run.Poll().Want(200).Omits(secret)
	s.work()
	run = run.Ends("Completed with errors").Says("#failures", "was rejected").Says("#log", "signing with").Omits(secret)
	for _, path := range []string{run.Path + "/failures", run.Path + "/failures.csv", run.Path + "/log", runs, tickets, refused.Path} {
		v.Get(path).Want(200).Omits(secret)
	}
	equal(t, "rows that hold the secret", s.texts("SELECT id FROM rundesk.runs WHERE strpos(runs::text, ?) > 0", secret), nil)

	again := run.Press("Retry what did not succeed", nil).Follow().Says("#action", "must be entered again").Omits(secret)
	again.Submit(nil).Want(422).Says(".problem", "Key is required.").Submit(form("key", "another-key")).Follow().Ends("Completed")
	equal(t, "the notes", s.texts("SELECT DISTINCT note FROM tickets WHERE id <= 2"), []string{"kept another-key"})
}
