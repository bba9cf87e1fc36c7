package web_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// folderTopic is a topic of the chosen folder. The Inbox has in_a and in_b, and Billing has bill_a.
type folderTopic string

func (folderTopic) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	folder, _ := ix.InputOf[int64](f, "folder_id")
	return ix.Choices(map[int64][]string{1: {"in_a", "in_b"}, 2: {"bill_a"}, 9: {"globex_private"}}[folder]...), nil
}

// topicDetail depends on a choice that itself depends on another.
type topicDetail string

func (topicDetail) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	if topic, ok := ix.InputOf[string](f, "subject"); ok {
		return ix.Choices(topic + "/1"), nil
	}
	return nil, nil
}

// folderTicket is a ticket of the chosen folder.
type folderTicket int64

func (folderTicket) PickScope(db *gorm.DB, f ix.Form) *gorm.DB {
	folder, _ := ix.InputOf[int64](f, "folder_id")
	return db.Where("folder_id = ?", folder)
}

type sorting struct {
	FolderID int64       `form:"folder_id,required,pick=folders"`
	Subject  folderTopic `form:"subject,required" label:"Topic"`
	Note     topicDetail `form:"note" label:"Detail"`
}

type merging struct {
	sorting
	Into *folderTicket `form:"into,pick=tickets"`
	Key  string        `form:"key,secret"`
}

var withMerge = withResource("merge", ix.ExecuteResource(func(_ context.Context, r *ix.Run[merging]) (ix.Result, error) {
	return ix.Flash("Merged %s, %s into %d.", r.Input.Subject, r.Input.Note, *r.Input.Into), nil
}))

func offered(page *webtest.Page, name string) []string {
	values := page.Attrs("select[name="+name+"] option, input[name="+name+"]", "value")
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func TestAMenuAndAPickerFollowAnotherInputWithScriptsOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, withMerge)
	opened := s.signIn("staff").Get(tickets).Click("Merge").Says("#field-subject-about", "The choices depend on Folder.")
	equal(t, "topics of no folder", offered(opened, "subject"), nil)
	inbox := opened.Press("Update the choices", form("folder_id", "1")).Want(200).Says("[name=subject]", "in_a")
	equal(t, "tickets of the inbox", offered(inbox, "into"), []string{"1", "3", "5", "7", "9"})

	stale := form("folder_id", "2", "subject", "in_a", "note", "in_a/1", "into", "3")
	refused := inbox.Submit(stale).Want(422).Says("main", "Topic does not go with what is entered for Folder: choose it again",
		"Detail does not go with what is entered for Topic", "Into does not go with what is entered for Folder")
	equal(t, "topics of billing", offered(refused, "subject"), []string{"bill_a"})
	inbox.Press("Update the choices", stale).Want(200).Says("#field-into-about", "Choose again.").Has(0, "[name=into][checked]")

	// A key that the actor could not pick is never handed to the application.
	opened.Press("Update the choices", form("folder_id", "9")).Want(200).Omits("globex_private")
	s.wantRuns(0)
	inbox.Submit(form("subject", "in_b", "note", "in_b/1", "into", "3")).Follow().Says("main", "Merged in_b, in_b/1 into 3.")
}

func TestAnEditChecksAChoiceThatWasLeftAloneOnlyIfWhatItDependsOnChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record = append(d.tickets.Record, ix.Update[Ticket, sorting](staff))
	})
	c := s.bearer("staff")
	opened := s.signIn("staff").Get(tickets+"/1").Click("Edit").Says("[name=subject]", "Subject 1 (no longer offered)")
	opened.Submit(form("folder_id", "2")).Want(422).Says("main", "Topic does not go with").Omits("no longer offered")
	c.call("edit", onIDs("1"), `"input":{"folder_id":2}`).refused(422, "subject", "does not go with")
	c.call("edit", onIDs("1"), `"input":{"note":"Subject 1/1"}`).want(200)
	c.call("edit", onIDs("1"), `"input":{"folder_id":2,"subject":"bill_a","note":null}`).want(200)
	equal(t, "the ticket", s.texts("SELECT concat_ws(',', folder_id, subject, note) FROM tickets WHERE id = 1"), []string{"2,bill_a,"})
}

// ownSubject is the subject of one of the targets.
type ownSubject string

func (ownSubject) Choices(_ context.Context, f ix.Form) (choices []ix.Choice, err error) {
	for ticket, err := range ix.TargetsOf[Ticket](f) {
		if err != nil {
			return nil, err
		}
		choices = append(choices, ix.Choice{Value: ticket.Subject})
	}
	return choices, nil
}

type unifying struct {
	Subject ownSubject `form:"subject,required"`
}

func TestAMenuReadsTheTargets(t *testing.T) {
	t.Parallel()
	unify := ix.Async(ix.Edit("unify", func(_ context.Context, r *ix.EditRun[unifying], ticket *Ticket) error {
		ticket.Subject = string(r.Input.Subject)
		return nil
	}))
	s := newSite(t, withBulk("unify", unify), withRecord("unify", unify), withMerge).work()
	s.addTickets(11, 1200)
	v, c := s.signIn("staff"), s.bearer("staff")
	equal(t, "the choices of one record", offered(v.Get(tickets+"/4").Click("Unify"), "subject"), []string{"Subject 4"})
	equal(t, "the choices of all", len(offered(v.Post(tickets+"/actions/unify/select", form("all", "1")).Follow(), "subject")), 1200)
	opened := choose(v, "Unify", "2", "3", "9001")
	equal(t, "the choices of a selection", offered(opened, "subject"), []string{"Subject 2", "Subject 3"})
	opened.Submit(form("subject", "Subject 4")).Want(422).Says("main", "Subject is not a choice for what is selected")

	const input = `"input":{"subject":"Subject 3"}`
	c.call("unify", onIDs("1,2"), input).refused(422, "is not a choice for what is selected")
	c.call("unify", onIDs("2,3"), input, `"preview":true`).want(200)
	c.ended(c.call("unify", onIDs("2,3"), input).execution(), "completed")
	equal(t, "tickets with the subject", s.texts("SELECT id FROM tickets WHERE subject = 'Subject 3' ORDER BY id"), []string{"2", "3"})

	listing := string(c.get("/v1/actions").want(200).Omits(`"enum"`).Body)
	for _, sentence := range []string{"Its choices depend on the targets.", "Its choices depend on folder_id."} {
		equal(t, "the list of actions says "+sentence, strings.Contains(listing, sentence), true)
	}
}

func TestBrowserRefreshesDependentChoicesInPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t, withMerge)
	offers := func(selector string, values ...string) string {
		return fmt.Sprintf("[...document.querySelectorAll(%q)].map(o => o.value).filter(Boolean).join() === %q", selector, strings.Join(values, ","))
	}
	const topics, details, targets = "[name=subject] option", "[name=note] option", "[name=into]"
	tab := s.browse(tickets).Follow("Merge").Run("window.same = true").Until("!"+element("[data-refresh]")).Type("[name=key]", "kept").
		Click("[name=folder_id][value='2']").Until(offers(topics, "bill_a")).Until(offers(targets, "2", "4", "6", "8", "10"))
	pickFirstTopic := func() *browsertest.Tab {
		return tab.Run(element("[name=subject]") + ".focus()").Do(chromedp.KeyEvent("bi"))
	}
	pickFirstTopic().Until(offers(details, "bill_a/1")).Until("document.activeElement.name === 'subject'").Click("[name=into][value='4']")

	tab.Click("[name=folder_id][value='1']").Until(offers(topics, "in_a", "in_b")).Until(offers(details)).Shows("#field-subject-about", "Choose again").
		Until("!" + element("[name=into]:checked")).Click("[name=folder_id][value='2']").Until(offers(topics, "bill_a"))
	pickFirstTopic().Until(offers(details, "bill_a/1")).Type("#field-into [type=search]", "Subject 1").Until(offers(targets, "10")).
		Click("[name=into][value='10']").Until("window.same && "+element("[name=key]")+".value === 'kept'").
		Follow("Merge").Shows("main", "into 10.")

	tab.Go(tickets).Follow("Merge").Click("[name=folder_id][value='2']").Until(offers(topics, "bill_a")).Follow("Cancel")
	tab.Run("history.back()").Until(element("[name=folder_id][value='2']") + ".checked").Until(offers(topics, "bill_a"))
}
