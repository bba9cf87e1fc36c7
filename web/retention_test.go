package web_test

import (
	"net/http"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

func TestOldRequestsGoWithTheirRunsAndFilesAndFreeTheirKeys(t *testing.T) {
	t.Parallel()
	s, requester, manager := newGatedSite(t)
	sign := func() string {
		return requester.withKey("k").callWithParts("call", callJSON("sign", `"input":{"key":"x"}`), "paper", "content").pending()
	}
	called, denied, open := sign(), requester.refund("1").pending(), requester.refund("2").pending()
	manager.post(called+"/approve", `{"remember":true}`).want(http.StatusOK)
	manager.post(denied+"/deny", `{"reason":"no"}`).want(http.StatusOK)
	s.exec(`UPDATE rundesk.runs SET finished_at = now() - interval '91 days';
		UPDATE rundesk.approvals SET created_at = now() - interval '91 days', closed_at = closed_at - interval '91 days';
		UPDATE rundesk.approval_rules SET expires_at = now() - interval '91 days'`)
	s.work()
	await.Until(t, "the file is removed", func() bool { return len(s.texts("SELECT id FROM rundesk.files")) == 0 })
	s.wantRuns(0)
	equal(t, "rules and pieces", s.texts("SELECT id FROM rundesk.approval_rules UNION SELECT file_id FROM rundesk.file_pieces"), nil)
	requester.get(called).want(http.StatusNotFound)
	requester.get(denied).want(http.StatusNotFound)
	requester.get(open).is("state", "pending")
	if sign() == called {
		t.Error("the key still leads to the request that was removed")
	}
}
