//go:build unix

package main

import (
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/rundesk/rundesk/internal/postgres/localpg"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func (in *installation) wantWords(text string, wanted ...string) {
	in.Helper()
	for _, words := range wanted {
		if !strings.Contains(text, words) {
			in.Errorf("%q is not in:\n%s", words, text)
		}
	}
}

func (in *installation) wantNoWords(text string, unwanted ...string) {
	in.Helper()
	for _, words := range unwanted {
		if strings.Contains(text, words) {
			in.Errorf("%q is in:\n%s", words, text)
		}
	}
}

func (in *installation) printedPassword(output string) string {
	in.Helper()
	found := regexp.MustCompile(`Password for \S+: (\S+)\n`).FindStringSubmatch(output)
	if found == nil {
		in.Fatalf("no password is in:\n%s", output)
	}
	return found[1]
}

func signsIn(in *installation, address, email, password string) bool {
	reply := webtest.NewVisitor(in.T, address).Post("/login", url.Values{"email": {email}, "password": {password}})
	return reply.Status == http.StatusSeeOther
}

func firstStartSeeds(in *installation) {
	dataDir := in.TempDir()
	in.set("RUNDESK_DATA_DIR=" + dataDir)
	first := in.start()
	password := first.WaitForOutput(in.T, `Sign in as +`+operator+`\n +Password +(\S+)\n`)
	visitor := webtest.SignIn(in.T, in.address(first), operator, password)
	attached, err := localpg.Start(in.Context(), localpg.Options{DataDir: dataDir})
	if err != nil || attached.Owned() {
		in.Fatalf("could not attach to the sample's PostgreSQL: %v", err)
	}
	in.db = pgtest.Open(in.T, attached.URL())
	orders := in.count("SELECT count(*) FROM orders WHERE " + ofAcme)
	if disputed := in.count("SELECT count(*) FROM orders WHERE status = 'disputed'"); orders != 20_000 || disputed == 0 {
		in.Errorf("acme has %d orders and %d are disputed, want 20,000 and some", orders, disputed)
	}
	visitor.Get("/t/acme/orders/7/actions/annotate").Follow().Submit(url.Values{"note": {"Kept over a restart"}}).Follow()

	pidFile := filepath.Join(dataDir, "postgres", "postmaster.pid")
	content, err := os.ReadFile(pidFile)
	line, _, _ := strings.Cut(string(content), "\n")
	postmaster, notNumber := strconv.Atoi(line)
	if err := errors.Join(err, notNumber); err != nil {
		in.Fatal(err)
	}
	first.Stop(in.T, syscall.SIGINT)
	// PostgreSQL removes the file last, once all its other processes have gone.
	if _, err := os.Stat(pidFile); !errors.Is(err, fs.ErrNotExist) || syscall.Kill(postmaster, 0) == nil {
		in.Errorf("PostgreSQL (pid %d) outlived the sample", postmaster)
	}

	second := in.start()
	second.WaitForOutput(in.T, "shop user password "+operator)
	in.wantNoWords(second.Output(), "Password ")
	address := in.address(second)
	in.wantWords(webtest.SignIn(in.T, address, operator, password).Get("/t/acme/orders/7").Words("body"), "Kept over a restart")
	// The command that it names works beside the running sample.
	renewed := in.printedPassword(in.run(0, "user", "password", operator))
	if !signsIn(in, address, operator, renewed) || signsIn(in, address, operator, password) {
		in.Error("the new password has not replaced the first")
	}
	second.Stop(in.T, syscall.SIGINT)
}

func userCommandsManageAccounts(in *installation) {
	const ann = "ann@example.com"
	in.use(pgtest.EmptyURL(in.T))
	address := in.address(in.start())
	password := in.printedPassword(in.run(0, "user", "add", ann, "--tenant", "initech", "--role", "viewer"))
	visitor := webtest.SignIn(in.T, address, ann, password)
	visitor.Get("/t/initech/orders").Want(http.StatusOK)

	in.run(0, "user", "add", "bob@example.com", "--role", "admin", "--password", operatorPassword)
	webtest.SignIn(in.T, address, "bob@example.com", operatorPassword).Get("/admin/orders").Want(http.StatusOK)
	in.run(0, "user", "grant", ann, "--tenant", "initech", "--role", "manager")
	in.run(0, "user", "grant", ann, "--tenant", "hooli")
	visitor.Get("/t/hooli/orders").Want(http.StatusOK)
	const listed = "EMAIL NAME ROLES ann@example.com ann hooli:staff initech:manager bob@example.com bob admin"
	wantListed := func() {
		in.Helper()
		if got := strings.Join(strings.Fields(in.run(0, "user", "list")), " "); got != listed {
			in.Errorf("user list gives %q, want %q", got, listed)
		}
	}
	wantListed()
	in.wantNoWords(in.run(0, "user", "list", "--tenant", "hooli"), "bob")

	for command, reason := range map[string]string{
		"add " + ann:                           "already exists",
		"add":                                  "give one email address",
		"add nobody":                           "not an email address",
		"add cy@example.com --role staff":      "--tenant",
		"add cy@example.com --password short":  "password",
		"add cy@example.com --tenant Not/Slug": "lower-case",
		"password cy@example.com":              "no user",
		"grant cy@example.com --tenant new":    "no user",
		"revoke " + ann:                        "--tenant",
		"revoke " + ann + " --tenant hooli --role manager": "has no role manager",
		"revoke " + ann + " --tenant new":                  "no tenant",
		"remove " + ann:                                    "unknown command",
	} {
		output := in.run(1, strings.Fields("user "+command)...)
		in.wantWords(output, reason)
		in.wantNoWords(output, "Password for", "Added", "SQLSTATE")
	}
	wantListed()

	in.run(0, "user", "revoke", ann, "--tenant", "hooli")
	visitor.Get("/t/initech/orders").Want(http.StatusSeeOther)
	visitor = webtest.SignIn(in.T, address, ann, password)
	visitor.Get("/t/hooli/orders").Want(http.StatusNotFound)
	in.run(0, "user", "revoke", "bob@example.com", "--role", "admin")
	in.wantNoWords(in.run(0, "user", "list"), "admin", "hooli")

	in.wantNoWords(in.run(0, "user", "password", ann, "--password", operatorPassword), operatorPassword)
	visitor.Get("/t/initech/orders").Want(http.StatusSeeOther)
	if !signsIn(in, address, ann, operatorPassword) || signsIn(in, address, ann, password) {
		in.Error("the new password has not replaced the first")
	}
}

func givenDatabaseIsNotSeeded(in *installation) {
	in.use(pgtest.EmptyURL(in.T))
	process := in.start()
	process.WaitForOutput(in.T, "no accounts yet.*shop user add")
	webtest.NewVisitor(in.T, in.address(process)).Get("/readyz").Want(http.StatusOK)
	process.Stop(in.T, syscall.SIGINT)
	for _, table := range []string{"orders", "customers", "products", "rundesk.users", "rundesk.tenants"} {
		if rows := in.count("SELECT count(*) FROM " + table); rows > 0 {
			in.Errorf("%s has %d rows", table, rows)
		}
	}
}

func unmigratedNamesCommand(in *installation) {
	in.use(pgtest.EmptyURL(in.T))
	for _, command := range []string{"web", "worker", "user list"} {
		output := in.run(1, strings.Fields(command)...)
		in.wantWords(output, "shop migrate")
		in.wantNoWords(output, "SQLSTATE")
	}
	in.wantWords(in.run(0, "migrate"), "added the trigger that undo needs", "public.orders")
	in.wantNoWords(in.run(0, "migrate"), "trigger")
	in.address(in.start("web"))
	in.start("worker").WaitForOutput(in.T, "working on runs")
}

func checkNamesMisfits(in *installation) {
	in.use(pgtest.EmptyURL(in.T))
	in.wantWords(in.run(1, "check"), "error: orders: There is no table orders")
	in.run(0, "migrate")
	in.wantWords(in.run(0, "check"), "The declarations fit the database.")

	in.exec("ALTER TABLE orders DROP CONSTRAINT orders_pkey CASCADE")
	in.wantWords(in.run(0, "check"), "warning: orders: No unique index", "r.DB.Model(x)")
	in.exec("ALTER TABLE orders RENAME COLUMN note TO remark")
	const lacking = `has no column "note" for main.Order.Note`
	in.wantWords(in.run(1, "check"), lacking)
	worker := in.start("worker")
	worker.WaitForOutput(in.T, "working on runs")
	in.wantWords(worker.Output(), lacking)
}

func badSettingsAreNamed(in *installation) {
	in.use(pgtest.URL(in.T))
	bad := map[string][]string{
		"DATABASE_URL":                {"postgres://ann:hunter2@127.0.0.1:port/shop"},
		"RUNDESK_ADDR":                {"8080", "127.0.0.1:99999"},
		"RUNDESK_DATA_DIR":            {in.program},
		"RUNDESK_FILES_DIR":           {filepath.Join(in.program, "files")},
		"RUNDESK_ASYNC":               {"maybe"},
		"RUNDESK_QUEUE":               {"default,No Good!"},
		"RUNDESK_WORKERS":             {"0", "-1", "two", "1.5", "99999999999999999999"},
		"RUNDESK_MAX_CONNECTIONS":     {"0", "9", "many"},
		"RUNDESK_LEASE":               {"15", "999ms", "0s", "-1s"},
		"RUNDESK_MAX_REPLICATION_LAG": {"5", "500ms", "-1s", "25h"},
		"RUNDESK_STALL_AFTER":         {"soon"},
		"RUNDESK_QUEUE_TTL":           {"1d"},
		"RUNDESK_MAX_ATTEMPTS":        {"0"},
		"RUNDESK_SYNC_TIMEOUT_MAX":    {"0"},
		"RUNDESK_ASYNC_TIMEOUT_MAX":   {"9999999h"},
		"RUNDESK_STORAGE":             {"tape"},
		"RUNDESK_ASYNC_STORAGE":       {"tape"},
	}
	good := in.settings
	for name, values := range bad {
		flag := "--" + strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, "RUNDESK_")), "_", "-")
		for _, value := range values {
			in.settings = good
			byFlag := in.run(1, flag+"="+value)
			in.set(name + "=" + value)
			for _, output := range []string{byFlag, in.run(1)} {
				in.wantWords(output, name+" ")
				in.wantNoWords(output, "hunter2")
			}
		}
	}
	in.settings = good
	in.set("RUNDESK_LEASE=soon", "RUNDESK_WORKERS=none")
	in.wantWords(in.run(1), "RUNDESK_LEASE", "RUNDESK_WORKERS")
	in.start("worker", "--lease", "1s", "--workers", "7").WaitForOutput(in.T, "up to 7 at once")
}

func failedStartNamesCause(in *installation) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		in.Fatal(err)
	}
	defer taken.Close()
	in.wantWords(in.run(1, "--postgres-bin", in.TempDir()), "RUNDESK_POSTGRES_BIN")

	output := in.run(1, "--database-url", "postgres://ann:hunter2@/shop?host="+url.QueryEscape(in.TempDir()))
	in.wantWords(output, "cannot reach PostgreSQL", "DATABASE_URL")
	in.wantNoWords(output, "hunter2")

	output = in.run(1, "--database-url", pgtest.EmptyURL(in.T), "--addr", taken.Addr().String())
	in.wantWords(output, "RUNDESK_ADDR")
	in.wantNoWords(output, "PostgreSQL")
}
