//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// asScript prepares the built sample for use as a script would, with no worker anywhere.
func asScript(run func(*installation)) func(*installation) {
	return func(in *installation) {
		in.seed(pgtest.URL(in.T), "10")
		in.exec("UPDATE orders SET status = CASE id WHEN 9 THEN 'disputed' ELSE 'open' END; TRUNCATE updates")
		run(in)
	}
}

const asStaff = " --as staff@acme.example --tenant acme"

// prints runs a command line, and returns its standard output alone.
func (in *installation) prints(wantCode int, line string) string {
	in.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(in.Context(), in.program, strings.Fields(line)...)
	cmd.Env, cmd.Stderr = in.settings, &problems
	output, err := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code != wantCode {
		in.Fatalf("shop %s exited with %d (%v), want %d:\n%s%s", line, code, err, wantCode, output, &problems)
	}
	return string(output)
}

// replies wants one JSON object that holds every phrase, and returns the id of its execution.
func (in *installation) replies(wantCode int, line string, phrases ...string) string {
	in.Helper()
	var reply struct {
		ID string `json:"execution_id"`
	}
	output := in.prints(wantCode, line)
	if err := json.Unmarshal([]byte(output), &reply); err != nil {
		in.Fatalf("shop %s did not print JSON (%v):\n%s", line, err, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			in.Errorf("shop %s did not print %s:\n%s", line, phrase, output)
		}
	}
	return reply.ID
}

func callExitsZeroOnlyIfCompleted(in *installation) {
	const archive = "call orders.archive --input reason=old --wait" + asStaff
	in.replies(0, "call orders.annotate --ids 1 --input note=a=b"+asStaff, `"status": "called"`)
	first := in.replies(0, archive+" --ids 2,3 --idempotency-key k", `"outcome": "completed"`, `"succeeded": 2`)
	in.replies(0, archive+" --ids 2,3 --idempotency-key k", first)
	in.replies(1, archive+" --ids 4,9", `"outcome": "completed_with_errors"`)
	in.replies(1, "call orders.ship --filter status=disputed --input ship_on=2099-01-05 --wait"+asStaff, `"status": "error"`, `"state": "failed"`)
	in.replies(1, "call orders.refund --ids 5 --input reason=x --wait"+asStaff, `"status": "pending_approval"`)
	in.replies(0, "call orders.refund --ids 5 --input reason=x"+asStaff, `"status": "pending_approval"`)
	in.replies(1, "call orders.archive --ids 5"+asStaff, `"reason": "is required"`)
	in.replies(1, archive, `"targets"`)
	in.replies(0, "call orders.mark-paid"+asStaff+" --preview --filter status=open --filter status=archived --words #5", `"total": 1`)
	in.replies(1, archive+" --filter flagged=true --filter flagged=false", "takes one value")
	in.replies(1, archive+" --search gift --words gift", "q or words")
	in.replies(1, archive+" --ids 5 --file reason="+in.program, "not a file input")
	in.replies(1, "call orders.flag --ids 5 --as viewer@acme.example --tenant acme", "permission")
	in.replies(1, "call orders.flag --ids 5 --as staff@globex.example --tenant acme", "no role in acme")
	if updates, early := in.count("SELECT count(*) FROM updates"), in.count("SELECT count(*) FROM updates WHERE order_id <= 4"); updates != 4 || early != 4 {
		in.Errorf("%d updates, %d of them of the first four orders; want 4", updates, early)
	}
	if n := in.count("SELECT count(*) FROM rundesk.audit_log WHERE event = 'run.ended' AND origin = 'cli'"); n != 4 {
		in.Errorf("%d endings are audited as the command line's, want 4", n)
	}
}

func runsAreManaged(in *installation) {
	queued := in.replies(0, "call orders.archive --all --input reason=old --tag nightly"+asStaff, `"status": "accepted"`)
	report := in.replies(0, "call orders.sales-report --wait"+asStaff)
	if list := in.prints(0, "runs list --tag nightly"); !strings.Contains(list, queued) || strings.Contains(list, report) {
		in.Errorf("the list by tag is:\n%s", list)
	}
	in.replies(0, "runs show "+queued, `"state": "pending"`)
	in.replies(1, "runs show "+queued+" --tenant globex", "does not exist")
	in.replies(1, "runs cancel "+queued+" --as viewer@acme.example --tenant acme", `"status": "error"`)
	in.replies(0, "runs cancel "+queued, `"state": "cancelled"`)
	if output := in.prints(1, "runs result "+queued); output != "" {
		in.Errorf("a cancelled run's result is %q", output)
	}
	size := in.count("SELECT (result->'file'->>'size')::bigint FROM rundesk.runs WHERE id = ?", report)
	if file := in.prints(0, "runs result "+report); size == 0 || int64(len(file)) != size {
		in.Errorf("the result is %q, want its %d bytes", file, size)
	}
}

func runsAreUndoneInParts(in *installation) {
	in.exec("UPDATE products SET price = 100, sku = 'S' || id, tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	run := in.replies(0, "call products.reprice --ids 1,2,3 --input percent=10 --wait"+asStaff)
	undo := "runs undo " + run + asStaff
	in.replies(1, undo+" --ids 1,4", `\"4\", which this run did not change`)
	in.replies(0, undo+" --ids 1 --preview", `"total": 1`, `"after": "100`)
	later := in.replies(0, undo+" --start-at "+time.Now().Add(time.Hour).Format(time.RFC3339))
	in.replies(0, "runs show "+run, `"execution_id": "`+later, `"state": "pending"`, `"start_at"`, `"put_back": 0`)
	in.replies(0, "runs cancel "+later)

	in.exec("UPDATE products SET price = 5 WHERE id = 2")
	some := in.replies(1, undo+" --ids 1,2 --wait", "The undo has completed, and left 1 alone.")
	in.replies(0, "runs show "+some, `"left_alone": 1`)
	in.replies(0, "runs failures "+some, `"left_alone": true`, "edited since")
	if in.count("SELECT count(*) FROM products WHERE (id, price) IN ((1, 100), (2, 5), (3, 110))") != 3 {
		in.Error("want 1 put back, 2 left alone and 3 untouched")
	}
	in.replies(0, undo+" --ids 3 --wait", `"outcome": "completed"`)
}

func interruptedWaitHandsBack(in *installation) {
	const archive = "call orders.archive --ids 1,2 --input reason=old --wait --idempotency-key k" + asStaff
	release := in.hold("LOCK updates")
	waiting := in.start(strings.Fields(archive)...)
	in.awaitBlocked("orders")
	waiting.Signal(in.T, syscall.SIGINT)
	if code := waiting.ExitCode(in.T); code != 1 || !strings.Contains(waiting.Output(), `"state": "pending"`) {
		in.Errorf("exited with %d:\n%s", code, waiting.Output())
	}
	release()
	in.replies(0, archive, `"succeeded": 2`, `"attempts": 0`)
}

func tokenIsPrintedAlone(in *installation) {
	token := in.prints(0, "token create staff@acme.example --tenant acme --name nightly")
	if !regexp.MustCompile(`^\w{40,}\n$`).MatchString(token) {
		in.Fatalf("printed %q", token)
	}
	token = strings.TrimSpace(token)
	if output := in.prints(1, "token create staff@acme.example --tenant globex"); output != "" {
		in.Errorf("a refusal printed %q", output)
	}
	if list := in.prints(0, "token list"); !strings.Contains(list, "nightly") || strings.Contains(list, token) {
		in.Errorf("the list is:\n%s", list)
	}
	visitor, header := webtest.NewVisitor(in.T, in.address(in.start("web"))), http.Header{"Authorization": {"Bearer " + token}}
	visitor.Do(http.MethodGet, "/v1/actions", header, nil).Want(http.StatusOK).Says("body", "orders.refund").Omits("orders.archive-fraud")

	in.prints(0, "tenant timeout acme 1m")
	in.replies(1, "call orders.sales-report --timeout 2m"+asStaff, "at most 60000")
	in.prints(0, "token revoke "+token)
	visitor.Do(http.MethodGet, "/v1/actions", header, nil).Want(http.StatusUnauthorized)
}
