package web_test

import (
	"context"
	"errors"
	"io"
	"net/url"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
)

func TestInlineWorkConfirmsFlashesOnceAndReturns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	opened := v.Get(tickets+"?status=open").Press("Flag", form("ids", "1", "ids", "2")).Follow().Says("#confirm", "Flag 2 tickets?")
	s.wantTouched()
	opened.Submit(nil).LeadsTo(tickets+"?status=open").Follow().Says("#flash", "“Flag” is done for 2 tickets.").Reload().Has(0, "#flash, #banner li")
	v.Get(tickets+"/3").Click("Annotate").Submit(form("reason", "hello")).LeadsTo(tickets+"/3").Follow().Says("#flash", "Noted: hello")
	s.wantTouched("1", "2", "3")
}

func TestInlineWorkIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	opened := choose(s.signIn("staff"), "Flag", "1", "2", "3")
	for _, c := range []struct {
		change string
		status int
		says   string
	}{
		{"status = 'stuck'", 422, "The ticket is stuck."},
		{"status = 'broken'", 500, "Nothing was changed. An unexpected error occurred. Reference:"},
		{"status = 'closed'", 409, "The ticket is closed."},
		{"status = 'open', tenant_id = 2", 409, "Ticket 3 is no longer available"},
	} {
		s.exec("UPDATE tickets SET " + c.change + " WHERE id = 3")
		opened.Submit(nil).Want(c.status).Says("[role=alert]", c.says).Omits(rawError)
		s.wantTouched()
		s.wantRuns(0)
	}
	s.exec("UPDATE tickets SET tenant_id = 1 WHERE id = 3")
	opened.Submit(nil).Want(303)
	s.wantTouched("1", "2", "3")
}

func TestInlineWorkTakesAtMostMaxTargets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	for _, posted := range []url.Values{{"ids": span(1, 6)}, form("all", "1")} {
		v.Get(tickets).Press("Flag", posted).Follow().Says("#flash", "takes at most 5 tickets")
	}
	choose(v, "Flag", span(1, 5)...).Submit(nil).Want(303)
	s.wantTouched(span(1, 5)...)
}

func TestWhatInlineWorkCanReturn(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRecord("try", ix.Execute(func(ctx context.Context, r *ix.Run[closing], ticket *Ticket) (ix.Result, error) {
		if err := touch(r.DB, ticket, ""); err != nil {
			return ix.Result{}, err
		}
		switch r.Input.Reason {
		case "invalid":
			return ix.Result{}, errors.Join(ix.Invalid("reason", "is not good enough"), ix.Invalid("other_thing", "is missing"))
		case "panic":
			panic(rawError)
		case "download":
			return ix.Download("résumé.bin", "application/octet-stream", func(w io.Writer) error {
				_, err := w.Write([]byte{0, 0xff, '<'})
				return err
			}), nil
		case "value":
			return ix.Value(map[string]int{"answer": 42}), nil
		case "delete":
			return ix.Result{}, r.DB.WithContext(ctx).Delete(ticket).Error
		}
		return ix.Result{Redirect: r.Input.Reason}, nil
	})))
	v := s.signIn("staff")
	opened := v.Get(tickets + "/1").Click("Try")
	opened.Submit(form("reason", "invalid")).Want(422).Has(1, "[name=reason][value=invalid][aria-invalid]").
		Says(".problem", "Reason is not good enough.").Says("[role=alert]", "Other thing is missing.")
	opened.Submit(form("reason", "panic")).Want(500).Has(1, "[name=reason][value=panic]").Omits(rawError)
	s.wantTouched()

	file := opened.Submit(form("reason", "download")).Follow()
	equal(t, "the file", file.Body, []byte{0, 0xff, '<'})
	equal(t, "its name", file.Header.Get("Content-Disposition"), "attachment; filename*=utf-8''r%C3%A9sum%C3%A9.bin")
	v.Get(tickets+"/1").Click("Try").Submit(form("reason", "value")).Follow().Says("#result", `"answer": 42`)
	for given, want := range map[string]string{
		"folders/2": "/t/acme/folders/2", "/help": "/help", "https://docs.example/a": "https://docs.example/a",
		"javascript:alert(1)": tickets + "/1", "//other.example": tickets + "/1",
	} {
		v.Get(tickets + "/1").Click("Try").Submit(form("reason", given)).LeadsTo(want)
	}
	v.Get(tickets + "/1").Click("Try").Submit(form("reason", "delete")).LeadsTo(tickets)
}

func TestInlineWorkPastItsTimeoutChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRecord("dawdle", ix.Execute(func(ctx context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
		err := touch(r.DB, ticket, "")
		<-ctx.Done()
		return ix.Result{}, err
	}, ix.Timeout(100*time.Millisecond))))
	s.signIn("staff").Get(tickets+"/1").Click("Dawdle").Submit(nil).Want(409).Says("[role=alert]", "longer than its limit")
	s.wantTouched()
}

func TestWithAsyncOffBackgroundActionsNameTheSetting(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *helpDesk, config *rundesk.Config) { config.DisableAsync = true })
	v := s.signIn("staff")
	v.Get(tickets).Press("Close", form("ids", "1")).Want(409).Says("main", "RUNDESK_ASYNC")
	v.Get(tickets+"/actions/report").Want(409).Says("main", "RUNDESK_ASYNC")
	v.Post(tickets+"/1/actions/close?form=6f1f3c1e-0000-4000-8000-000000000000", form("reason", "x")).Want(409).Says("main", "RUNDESK_ASYNC")
	s.wantRuns(0)
	choose(v, "Flag", "1").Submit(nil).Want(303)
	s.wantTouched("1")
}

func TestSlowInlineWorkLeavesPagesTheirConnections(t *testing.T) {
	t.Parallel()
	working, leave := make(chan struct{}), make(chan struct{})
	s := newSite(t, withRecord("dawdle", ix.Execute(func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
		close(working)
		<-leave
		return ix.Result{}, touch(r.DB, ticket, "")
	})), func(_ *helpDesk, c *rundesk.Config) { c.DatabaseURL += "&pool_max_conns=1" })
	form, reader := s.signIn("staff").Get(tickets+"/1").Click("Dawdle"), s.signIn("colleague")
	reader.Client.Timeout = await.Patience
	done := make(chan int, 1)
	go func() { done <- form.Submit(nil).Status }()
	func() {
		defer close(leave)
		await.Receive(t, "the work", working)
		reader.Get(tickets).Want(200)
	}()
	equal(t, "the action's status", await.Receive(t, "its reply", done), 303)
}
