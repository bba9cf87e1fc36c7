//go:build unix

package main

import (
	"os"
	"strings"
)

func languagesArePrinted(in *installation) {
	german, err := os.ReadFile("languages/de.json")
	if err != nil {
		in.Fatal(err)
	}
	if printed := in.prints(0, "language de --source . --check"); printed != string(german) {
		in.Errorf("languages/de.json is not as the command prints it:\n%s", printed)
	}

	polish := in.prints(1, "language pl --source . --check")
	const forms = `{"few":"","many":"","one":"","other":""}`
	for _, line := range []string{
		`"Archive {} as fraud": ""`, `"orders": ` + forms, `"Disputed": ""`, `"viewer": ""`, `"Last order": ""`, // The sample's labels,
		`"The order is archived.": ""`, `"Last %s days": ` + forms, // its messages,
		`"Sign in": ""`, `"%s selected": ` + forms, // and Rundesk's.
	} {
		if !strings.Contains(polish, line) {
			in.Errorf("the file for Polish lacks %s", line)
		}
	}
	in.prints(1, "language klingon-ish!")
}
