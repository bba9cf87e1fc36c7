package journal

import (
	"slices"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// An undo needs other privileges than the work did: it deletes what that inserted, and inserts what a cascade deleted as the table's owner.

// privileges are those that this role has on a table.
type privileges struct{ Select, Insert, Update, Delete bool }

// lacking names a privilege that the undo of a change would need and not have, or is empty. To lock a row takes UPDATE.
func (p privileges) lacking(change Change) string {
	switch {
	case change.Before == nil && !p.Delete:
		return "DELETE"
	case change.After == nil && !p.Insert:
		return "INSERT"
	case !p.Select:
		return "SELECT"
	case !p.Update:
		return "UPDATE"
	}
	return ""
}

// checkPrivileges refuses units that this role could not take back.
func (s *schema) checkPrivileges(units []Unit) error {
	for _, unit := range units {
		for _, change := range unit.Changes {
			t := s.tables[change.Table.OID]
			if privilege := t.may.lacking(change); privilege != "" {
				return refuse("An undo would need the privilege %s on the table %s, which this role lacks. Grant it, or name the table in ix.Leaves.", privilege, t.Name)
			}
			if key := t.unseenReferrer(); key != nil && (reversal{table: t, before: change.Before, after: change.After}).withdraws() {
				return refuse("An undo would have to look for rows of “%s” that refer to the table %s, and this role cannot read them all. Grant it SELECT, past any row security.",
					key.childLabel, t.Name)
			}
		}
	}
	return nil
}

// unseenReferrer returns a foreign key to the table whose children cannot be looked for, or nil.
func (t *table) unseenReferrer() *foreignKey {
	if i := slices.IndexFunc(t.referrers, func(key *foreignKey) bool { return key.unseen }); i >= 0 {
		return t.referrers[i]
	}
	return nil
}

// explainDenial words the database's refusal of an undo's statement, and returns any other error as it is.
func explainDenial(err error) error {
	const insufficientPrivilege = "42501"
	if database.SQLState(err) != insufficientPrivilege {
		return err
	}
	return fault.New(fault.Conflict, "The database's privileges or row security keep Rundesk from a row that this would have to write.")
}
