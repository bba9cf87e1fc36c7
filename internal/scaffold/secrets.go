package scaffold

import (
	"regexp"
	"strings"
)

// These match a name as lower-case words joined by underscores.
var (
	// secretName also finds words that are run together, as in passwordhash.
	secretName = regexp.MustCompile(`passw(or)?d|passphrase|passcode|credential|encrypted|ciphertext|` +
		`(secret|token|hash|salt|digest)(s|es|ed)?(_|$)|(api|private|secret|access)key|` +
		`(^|_)(pass|pwd?|jwt|cookies?|nonce|dsn|connection_string|security_(answer|stamp))(_|$)|` +
		`(^|_)(recovery|backup|reset|verification|confirmation|auth|authorization|access|security)_codes?$`)
	// secretNumber is a secret even in a column of integers.
	secretNumber = regexp.MustCompile(`(^|_)(pin|[th]?otp|cvv2?|cvc|ssn)(_code|_seed)?$|card_?(number|no)$|social_security`)
	// keyName is a secret unless it is a plainKeyName.
	keyName      = regexp.MustCompile(`_keys?(_|$)`)
	plainKeyName = regexp.MustCompile(`(^|_)(cache|foreign|idempotency|lookup|natural|partition|primary|public|sort|translation)_key$`)
	// In a secretTable, such as api_keys or sessions, the secret often has a plainName.
	secretTable = regexp.MustCompile(`((^|_|api)key|token|secret|credential|password|session)s?$`)
	plainName   = regexp.MustCompile(`^(session_)?(key|value|data|payload|sess|sid)$`)
	// In a bearerTable, the text of a bearerName may be all that it takes to sign in.
	bearerTable = regexp.MustCompile(`(token|session)s?$`)
	bearerName  = regexp.MustCompile(`^(session_?)?id$|^code$`)
	// aboutSecret names a fact about a secret, and not the secret.
	aboutSecret = regexp.MustCompile(`_(id|type|name|count|algorithm)$`)
)

// looksSecret reports whether a column's name and type suggest a value that staff should not see.
func looksSecret(tableName string, c *column) bool {
	name := strings.Join(lowerWords(c.Name), "_")
	owner := strings.ToLower(tableName)
	k := typeOf(c).kind
	switch {
	case k == boolKind, k == enumKind, k == scalarKind, k.isTime():
		return false
	case secretNumber.MatchString(name):
		return true
	case k == textKind && bearerTable.MatchString(owner) && bearerName.MatchString(name):
		return true
	case k == integerKind, k == numberKind, aboutSecret.MatchString(name):
		return false
	case secretName.MatchString(name):
		return true
	case keyName.MatchString(name) && !plainKeyName.MatchString(name):
		return true
	}
	return secretTable.MatchString(owner) && plainName.MatchString(name)
}

// secretColumns returns the columns that look like secrets, and those that a foreign key makes copies of one.
func secretColumns(tables []*table) map[*column]bool {
	secrets := map[*column]bool{}
	byID := map[int64]*table{}
	for _, t := range tables {
		byID[t.ID] = t
		for _, c := range t.Columns {
			secrets[c] = looksSecret(t.Name, c)
		}
	}
	for _, t := range tables {
		for _, key := range t.ForeignKeys {
			for i, name := range key.Columns {
				if far := byID[key.Far]; far != nil && secrets[far.column(key.FarColumns[i])] {
					secrets[t.column(name)] = true
				}
			}
		}
	}
	// A view keeps a column's name, but not that of its table.
	for _, view := range tables {
		for _, read := range view.Reads {
			if c := view.column(read.Column); c != nil && read.looksSecret() {
				secrets[c] = true
			}
		}
	}
	return secrets
}

func (s source) looksSecret() bool {
	return looksSecret(s.Table, &column{Name: s.Column, Base: s.Base})
}

// reportRenamedSecrets warns of a view that may show a secret under another name. The catalog does not say which.
func reportRenamedSecrets(view *table, found *report) {
	for _, read := range view.Reads {
		if read.looksSecret() && view.column(read.Column) == nil {
			found.add(toCheck, view.String(), "it reads "+read.Table+"."+read.Column+", and may show that secret under another name")
		}
	}
}
