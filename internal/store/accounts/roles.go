package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// DeclaredRole has the fields of rundesk.Role, which documents them.
type DeclaredRole struct{ Name, Description string }

// CheckRoles reports the mistakes in an application's roles.
func CheckRoles(roles []DeclaredRole) error {
	var problems []error
	seen := map[string]bool{}
	for _, role := range roles {
		if err := checkSlug(message.New("role"), role.Name); err != nil {
			problems = append(problems, fmt.Errorf("in Config.Roles, %w", err))
		}
		if seen[role.Name] {
			problems = append(problems, fmt.Errorf("in Config.Roles, the role %q is given twice", role.Name))
		}
		seen[role.Name] = true
	}
	return errors.Join(problems...)
}

// CheckDeclared refuses a role that is not among some, unless there are none.
func CheckDeclared(roles []DeclaredRole, name string) error {
	var names []string
	for _, role := range roles {
		names = append(names, role.Name)
	}
	if names == nil || slices.Contains(names, name) {
		return nil
	}
	return fault.New(fault.Invalid, "there is no role %q; the roles are %s", storable.Clean(name, 80), strings.Join(names, ", "))
}
