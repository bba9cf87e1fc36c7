package records

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// To fold text is to take out what people do not type alike: accents, apostrophes, ligatures and the case of ASCII. A
// column is folded in SQL and a word in Go, by the same steps, and neither depends on an extension or a locale.
//
// Applications have indexes on the SQL, which serve only while it stays exactly as it is.

const (
	// dropped are accents, Hebrew and Arabic vowel marks, apostrophes, and the soft hyphen and other invisible characters.
	// NFKD makes a space and an accent of ´.
	dropped = " \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f'\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]"
	// undivided are the letters that NFKD leaves whole, and dashes. Each becomes the one at its place in plainer.
	undivided = "ØøŁłĐđÐðĦħıÆŒẞ‐–—"
	plainer   = "oollddddhhiæœß---"
)

var (
	ligatures      = [][2]string{{"æ", "ae"}, {"œ", "oe"}, {"ß", "ss"}}
	droppedPattern = regexp.MustCompile(dropped)
)

// Fold folds a word. The case of letters outside ASCII is left to containsFolded.
func Fold(word string) string {
	word = droppedPattern.ReplaceAllString(norm.NFKD.String(word), "")
	word = strings.Map(foldLetter, word)
	for _, ligature := range ligatures {
		word = strings.ReplaceAll(word, ligature[0], ligature[1])
	}
	return word
}

func foldLetter(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	if at := strings.IndexRune(undivided, r); at >= 0 {
		return []rune(plainer)[utf8.RuneCountInString(undivided[:at])]
	}
	return r
}

// foldSQL is Fold in SQL, with a ? for each use of the text. ASCII, which most rows are, goes a short way. The collation
// "C" makes it the same in every locale, and replace and LIKE refuse one that is not deterministic.
var foldSQL = func() string {
	slow := fmt.Sprintf(`regexp_replace(normalize(? COLLATE "C", NFKD), %s, '', 'g')`, escapedLiteral(dropped))
	slow = fmt.Sprintf("translate(%s, '%s', '%s')", slow, undivided, plainer)
	for _, ligature := range ligatures {
		slow = fmt.Sprintf("replace(%s, '%s', '%s')", slow, ligature[0], ligature[1])
	}
	return `lower(CASE WHEN octet_length(?) = length(?) THEN replace(? COLLATE "C", '''', '') ELSE ` + slow + " END)"
}()

// foldSQLWithoutUnicode is for a database in another encoding than UTF8, where normalize is an error.
const foldSQLWithoutUnicode = `replace(lower(?) COLLATE "C", '''', '')`

// escapedLiteral writes text as an SQL string in ASCII, for characters that could not be seen in a statement.
func escapedLiteral(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "'", "''") {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return "E'" + b.String() + "'"
}

func foldSQLFor(info *TableInfo) string {
	if info.Unicode {
		return foldSQL
	}
	return foldSQLWithoutUnicode
}

// FoldedSQL is the expression that a search of words looks in, for a quoted column in a database like the table's.
func FoldedSQL(info *TableInfo, column string) string {
	return strings.ReplaceAll(foldSQLFor(info), "?", column+"::text")
}

// folded is a text, folded in SQL.
func folded(info *TableInfo, text clause.Expr) clause.Expr {
	expr := clause.Expr{SQL: foldSQLFor(info)}
	for range strings.Count(expr.SQL, "?") {
		expr.Vars = append(expr.Vars, text)
	}
	return expr
}

// containsFolded is the condition that a folded text holds a folded word. A trigram index serves both of its forms.
func containsFolded(text clause.Expr, word string) clause.Expr {
	if pattern := anyCase(word); pattern != regexp.QuoteMeta(word) {
		return gorm.Expr("? ~ ?", text, pattern)
	}
	return gorm.Expr("? LIKE ?", text, containing(word))
}

// anyCase is a regular expression for a folded word that lists the cases of each letter outside ASCII, as in [жЖ].
// PostgreSQL knows those only in some locales.
func anyCase(word string) string {
	var pattern strings.Builder
	for _, r := range word {
		if r < utf8.RuneSelf || unicode.SimpleFold(r) == r {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
			continue
		}
		cases := []rune{r}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		pattern.WriteString("[" + string(cases) + "]")
	}
	return pattern.String()
}
