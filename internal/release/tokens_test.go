//go:build unix

package release_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestTheReleaseBeforeRejectsALimitedToken(t *testing.T) {
	d := halfDeployed(t)
	web := child.Start(t, d.program, append(d.env, "RUNDESK_ADDR=127.0.0.1:0"), "web")
	t.Cleanup(web.Kill)
	current := web.WaitForOutput(t, `Shop is at (http://127\.0\.0\.1:\d+)\n`)
	create := func(flags string) string {
		printed := strings.Fields(d.run(d.program, strings.Fields("token create staff@acme.example --tenant acme "+flags)...))
		return printed[len(printed)-1]
	}
	ask := func(address, token, method, path, body string) *webtest.Page {
		header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		return webtest.NewVisitor(t, address).Do(method, path, header, strings.NewReader(body))
	}

	ask(d.address, create(""), http.MethodGet, "/v1/actions", "").Want(http.StatusOK)
	for _, flags := range []string{"--read-only", "--action orders.flag", "--approver staff@acme.example", "--expires-in 1d"} {
		token := create(flags)
		ask(current, token, http.MethodGet, "/v1/actions", "").Want(http.StatusOK)
		ask(d.address, token, http.MethodGet, "/v1/actions", "").Want(http.StatusUnauthorized)
	}

	t.Log("nor does it approve what the token's approver has not")
	d.exec("UPDATE orders SET status = 'paid'")
	const refund = `{"action":"orders.refund","input":{"reason":"broken"},"targets":{"ids":[1]}}`
	ask(current, create("--approver staff@acme.example"), http.MethodPost, "/v1/actions/call", refund).Want(http.StatusAccepted)
	var id string
	if err := d.db.Raw("SELECT id FROM rundesk.approvals").Scan(&id).Error; err != nil {
		t.Fatal(err)
	}
	d.oldPost("manager", "/v1/approvals/"+id+"/approve").Want(http.StatusInternalServerError)
	d.old.WaitForOutput(t, "(approvals_token_reviewed)")
	d.want("SELECT state = 'pending' AND NOT EXISTS (SELECT FROM rundesk.runs) FROM rundesk.approvals")
	web.Stop(t, syscall.SIGTERM)
}
