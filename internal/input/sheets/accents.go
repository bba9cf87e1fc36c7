package sheets

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/text/message"
)

// This file asks for the encoding of a file that does not state it, with the file's own words as each choice reads them.

var (
	// A script is refused, and not just warned, where a word is in UTF-8 or is plainly garbled as Windows-1252: "Wroc³aw", "cafŽ".
	accentInUTF8 = regexp.MustCompile(`[\x{a0}-\x{ff}\x{2010}-\x{20ac}]`)
	garbled      = regexp.MustCompile(`[^\x00-\x7f\x{a0}]{4}|[\x{80}-\x{9f}\x{fffd}]|\p{Ll}[^\P{Lu}A-Z](?:[\x00-\x7f]|$)` +
		`|\pL[^\pL\x00-\x7f’‘´–—…·•×°®™\x{a0}\x{ad}][A-Za-z]`)
)

// askForEncoding returns the question about a file that is read as assumed until it is answered.
func askForEncoding(file *io.SectionReader, assumed string) (Ambiguity, error) {
	question := Ambiguity{
		Option: "encoding", Samples: map[string]string{},
		Text: message.New("The file is not in UTF-8, and does not say how its letters are stored. Choose its encoding."),
		Assumption: message.New("The file is not in UTF-8, so its encoding was assumed to be %s. "+
			"If its accented letters are wrong, import it again with the option encoding.", assumed),
	}
	for _, choice := range Encodings {
		if isUTF16(choice.Value) == isUTF16(assumed) && choice.Value != "utf-8" {
			question.Answers = append(question.Answers, choice)
		}
	}
	if isUTF16(assumed) {
		return question, nil
	}
	var samples []string // a word for each byte outside ASCII
	var seen [256]bool
	var isMixed, isGarbled bool
	words, decoder := scanWords(file), decoderOf(western)
	for words.Scan() {
		word := words.Bytes()
		if !slices.ContainsFunc(word, func(b byte) bool { return b >= utf8.RuneSelf }) {
			continue
		}
		read, _ := decoder.Bytes(word) // any byte is a character
		isMixed = isMixed || accentInUTF8.Match(word)
		isGarbled = isGarbled || garbled.MatchString(string(slices.Compact(bytes.Runes(read))))
		if slices.ContainsFunc(word, func(b byte) bool { return b >= utf8.RuneSelf && !seen[b] }) {
			samples = append(samples, string(word))
		}
		for _, b := range word {
			seen[b] = true
		}
	}
	if isMixed && slices.ContainsFunc(samples, utf8.ValidString) {
		question.Text = message.New("The file is only partly in UTF-8, " +
			"so accented letters may be misread. Choose its encoding, or save it as CSV in UTF-8.")
	}
	if isMixed || isGarbled {
		question.Assumption = message.Text{}
	}
	question.showWords(samples)
	return question, words.Err()
}

func isUTF16(name string) bool { return strings.HasPrefix(name, "utf-16") }

// scanWords cuts a file at bytes that are part of no other character in any of Encodings but UTF-16.
func scanWords(file *io.SectionReader) *bufio.Scanner {
	const longest = 4096
	words := bufio.NewScanner(fromStart(file))
	words.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if end := bytes.IndexAny(data, " \t\r\n,;\""); end >= 0 {
			return end + 1, data[:end], nil
		}
		if atEnd && len(data) > 0 || len(data) >= longest {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return words
}

// showWords fills in Samples, with the words on which the answers differ most.
func (a *Ambiguity) showWords(words []string) {
	const shown = 4
	readings := map[string]int{}
	for _, word := range words {
		different := map[string]bool{}
		for _, answer := range a.Answers {
			read, _ := decoderOf(answer.Value).String(word) // a bad byte becomes U+FFFD
			different[read] = true
		}
		readings[word] = len(different)
	}
	slices.SortStableFunc(words, func(a, b string) int { return readings[b] - readings[a] })
	sample := strings.Join(words[:min(shown, len(words))], ", ")
	for _, answer := range a.Answers {
		a.Samples[answer.Value], _ = decoderOf(answer.Value).String(sample)
	}
}
