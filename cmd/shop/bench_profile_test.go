//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"
	"syscall"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

var profiles = flag.String("profiles", "", "a folder for the benchmarks' CPU profiles, and their time by SQL statement")

func (r *rig) profilePath(name, extension string) string {
	if *profiles == "" {
		return ""
	}
	return filepath.Join(*profiles, regexp.MustCompile(`\W+`).ReplaceAllString(r.b.Name()+" "+name, "-")+extension)
}

func profileUntilSignalled(path string) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		panic(err)
	}
	<-asked
	pprof.StopCPUProfile()
	fmt.Println("the profile is written")
}

func (r *rig) trackStatements(server *pgtest.Server) {
	r.db = pgtest.Open(r.b, r.url)
	r.exec("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements", "CREATE EXTENSION pg_stat_statements")
	server.Restart()
}

// profiled does some work and, with -profiles, writes which statements took its time.
func (r *rig) profiled(name string, work func()) {
	if *profiles == "" {
		work()
		return
	}
	r.exec("SELECT pg_stat_statements_reset()")
	work()
	var lines []string
	r.must(r.db.Raw(`SELECT format('%9s ms %8s calls  %s', round(sum(total_exec_time)::numeric, 1), sum(calls), text)
		FROM pg_stat_statements, left(regexp_replace(query, '\s+|\$\d+,*', ' ', 'g'), 400) AS spaced, regexp_replace(spaced, ' +', ' ', 'g') AS text
		GROUP BY text ORDER BY sum(total_exec_time) DESC LIMIT 20`).Scan(&lines).Error)
	r.must(os.WriteFile(r.profilePath(name, ".txt"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}
