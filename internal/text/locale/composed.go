package locale

import (
	"cmp"
	"strings"

	"golang.org/x/text/feature/plural"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Package compile labels some built-in actions from an application's words, and runs store those labels in English.
// They are taken apart again here, so that an application need not translate each.
var (
	undoLabels = []string{message.New("Undo “%s”", "").ID, message.New("Undo “%s” on %s", "", "").ID}
	nounLabels = []string{message.New("Add %s", "").ID, message.New("Attach %s", "").ID}
)

// composed returns the format for such a label.
func (l *Language) composed(id string) (format string, found bool) {
	for _, whole := range undoLabels {
		if label, found := l.partOf(id, whole); found {
			return l.fill(whole, cmp.Or(l.declared(label+bareSuffix), l.declared(label), label)), true
		}
	}
	for _, whole := range nounLabels {
		// Without the noun's translation, it may be any label that begins with the same word.
		if noun, found := l.partOf(id, whole); found && l.declared(noun) != "" {
			return l.fill(whole, l.declared(noun)), true
		}
	}
	return "", false
}

// declared returns the format for a label, or "".
func (l *Language) declared(id string) string {
	return cmp.Or(l.labels[id][plural.Other], l.phrases[id][plural.Other])
}

// partOf returns what id has in place of the first argument of a phrase, if the language has that phrase.
func (l *Language) partOf(id, whole string) (part string, found bool) {
	before, after, _ := strings.Cut(whole, "%s")
	part, begins := strings.CutPrefix(id, before)
	part, ends := strings.CutSuffix(part, after)
	return part, begins && ends && l.phrases[whole] != nil
}

// fill puts a part into the translation of a phrase, and leaves a place for any second argument.
func (l *Language) fill(whole, part string) string {
	return message.Sprintf(l.phrases[whole][plural.Other], []any{part, "%s"})
}

// labelWithTargets returns the format for an action's title, "Archive %s", where a file has only "Archive" and not "Archive {}".
// Nothing says where the targets would go in that translation, so they follow a colon.
func (l *Language) labelWithTargets(t message.Text) (format string, found bool) {
	label, isTitle := strings.CutSuffix(t.ID, " %s")
	if !isTitle || len(t.Args) != 1 || !t.Label || l.declared(label) == "" {
		return "", false
	}
	return l.declared(label) + ": %s", true
}
