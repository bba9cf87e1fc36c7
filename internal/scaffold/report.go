package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// section is a heading of the report.
type section string

const (
	skippedTables  section = "Tables and views left out"
	skippedSecrets section = "Columns left out because they look like secrets"
	skippedColumns section = "Other columns left out"
	skippedLinks   section = "Relations left out"
	keyless        section = "Listed, but with no page for each record"
	toCheck        section = "To check"
)

var sections = []section{skippedTables, skippedSecrets, skippedColumns, skippedLinks, keyless, toCheck}

// report collects what the program leaves out, and why.
type report struct{ notes []*note }

// note is about some places, such as tables or columns. It has no reason if its section says it all.
type note struct {
	section section
	reason  string
	places  []string
}

func (r *report) add(s section, place, reason string) {
	n := find(r.notes, func(n *note) bool { return n.section == s && n.reason == reason })
	if n == nil {
		n = &note{section: s, reason: reason}
		r.notes = append(r.notes, n)
	}
	if !slices.Contains(n.places, place) {
		n.places = append(n.places, place)
	}
}

func (r *report) String() string {
	var text strings.Builder
	for _, s := range sections {
		heading := "\n" + string(s) + ":\n"
		for _, n := range r.notes {
			if n.section == s {
				text.WriteString(heading + n.String())
				heading = ""
			}
		}
	}
	return text.String()
}

// reportWidth is where a list of places goes on to the next line.
const reportWidth = 100

// String lists the places, and then the reason that holds for each.
func (n *note) String() string {
	var lines []string
	line := "  " + oneLine(n.places[0])
	for _, place := range n.places[1:] {
		if len(line)+len(place) > reportWidth {
			lines = append(lines, line+",")
			line = "    " + oneLine(place)
		} else {
			line += ", " + oneLine(place)
		}
	}
	if n.reason != "" {
		line += ": " + oneLine(n.reason)
	}
	return strings.Join(append(lines, line), "\n") + "\n"
}

func summary(folder string, resources []*resource) string {
	views := 0
	for _, r := range resources {
		if r.table.isView() {
			views++
		}
	}
	return fmt.Sprintf("Wrote a back office for %s and %s to %s.\n", count(len(resources)-views, "table"), count(views, "view"), folder)
}

// nextSteps gives the commands that lead to the first page.
func nextSteps(o options, moduleCommands []string) string {
	shown := withoutPassword(o.databaseURL)
	export := "export DATABASE_URL=" + shellWord(shown)
	if shown != o.databaseURL {
		export += "   # with the password"
	}
	folder := o.folder
	if strings.HasPrefix(folder, "-") {
		folder = "./" + folder
	}
	commands := slices.Concat([]string{"cd " + shellWord(folder)}, moduleCommands, []string{
		export,
		"go run . migrate",
		"go run . user add you@example.com --role admin",
		"go run .",
	})
	return "\nNext, run these. migrate adds the schema rundesk, for accounts and runs, and changes none of your tables.\n  " +
		strings.Join(commands, "\n  ") + "\n"
}

var plainWord = regexp.MustCompile(`^[\w./:@=+-]+$`)

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
