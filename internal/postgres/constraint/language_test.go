package constraint

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/text/fault"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const schema = `
	CREATE DOMAIN grade AS integer CONSTRAINT one_to_five CHECK (VALUE BETWEEN 1 AND 5);
	CREATE TYPE colour AS ENUM ('red');
	CREATE TABLE things (id bigint PRIMARY KEY, parent_id bigint CONSTRAINT "a ""parent""" REFERENCES things, code varchar(5) CONSTRAINT one_code UNIQUE,
		initials char(2), stock integer, shelf smallint, grade grade, colour colour);
	INSERT INTO things VALUES (1, NULL, 'a', 'a', 1, 1, 1, 'red'), (2, 1, 'b', 'b', 1, 1, 1, 'red'), (3, NULL, 'c', 'c', 1, 1, 1, 'red');
	CREATE TABLE orders (thing_id bigint CONSTRAINT ordered REFERENCES things DEFERRABLE INITIALLY DEFERRED);
	INSERT INTO orders VALUES (3)`

var explanations = map[string]string{
	"UPDATE things SET id = 9 WHERE id = 1":        `Records in the table “things” refer to what would be deleted or changed, against the database's rule “a "parent"”.`,
	"UPDATE things SET parent_id = 9 WHERE id = 2": `The change to “Parent ID” would refer to a record that does not exist, against the database's rule “a "parent"”.`,
	"DELETE FROM things WHERE id = 3":              "Records in the table “orders” refer to what would be deleted or changed, against the database's rule “ordered”.",
	"INSERT INTO orders VALUES (9)":                "The change to “Thing ID” would refer to a record that does not exist, against the database's rule “ordered”.",
	"UPDATE things SET code = 'a'":                 "Another record already has the new value of “Code”, against the database's rule “one_code”.",

	"UPDATE things SET code = code || 'xxxxx', initials = initials":  "The new value of “Code” is too long for its column.",
	"UPDATE things SET code = code, initials = initials || 'xxxxx'":  "The new value of “Initials” is too long for its column.",
	"UPDATE things SET stock = stock + 2147483647, shelf = shelf":    "The new value of “Stock” is too large for its column.",
	"UPDATE things SET stock = stock, shelf = shelf * 40000":         "The new value of “Shelf” is too large for its column.",
	"UPDATE things SET stock = stock, grade = grade + 9":             "The change to “Grade” is against the database's rule “one_to_five”.",
	"UPDATE things SET stock = stock, colour = (code || '')::colour": "The new value of “Colour” is not one that its column can hold.",
}

func TestAViolationIsExplainedAlikeInEveryLanguageOfTheServer(t *testing.T) {
	t.Parallel()
	for _, locale := range []string{"C", "de_DE.UTF-8", "fr_FR.UTF-8", "zh_CN.UTF-8"} {
		t.Run(locale, func(t *testing.T) {
			t.Parallel()
			pools := openInLocale(t, locale)
			for statement, want := range explanations {
				got := fault.Merge(explainFailure(t, pools, statement))
				if got == nil || got.Message.String() != want {
					t.Errorf("%s\n got: %v\nwant: %s", statement, got, want)
				} else if got.Message.ID == "%s" {
					t.Errorf("%s: the message is a literal, which cannot be translated", statement)
				}
			}
		})
	}
}

// openInLocale opens a database with the schema, whose messages are in a locale's language.
func openInLocale(t *testing.T, locale string) *database.Pools {
	t.Helper()
	url := pgtest.EmptyURL(t)
	db := pgtest.Open(t, url)
	if err := db.Exec(schema).Error; err != nil {
		t.Fatal(err)
	}
	if err := db.Exec("ALTER DATABASE " + db.Migrator().CurrentDatabase() + " SET lc_messages = '" + locale + "'").Error; err != nil {
		t.Skipf("the server lacks the locale: %v", err)
	}
	pools, err := database.Open(t.Context(), database.Source{URL: url, Slots: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pools.Close)
	return pools
}

// explainFailure runs a statement as work, and explains its error or that of a deferred constraint.
func explainFailure(t *testing.T, pools *database.Pools, statement string) error {
	t.Helper()
	tx, err := database.Begin(t.Context(), pools.Work.DB)
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Close()
	result, err := tx.Call(func() error { return tx.WorkDB.Exec(statement).Error })
	if err != nil {
		t.Fatal(err)
	}
	if result.Failure != nil {
		return Explain(tx.WorkDB, result.Failure)
	}
	return Explain(tx.WorkDB, tx.CheckDeferred())
}

// This needs no locale on the machine.
func TestTheSidesOfAForeignKeyAreToldApartInTranslatedMessages(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"Aktualisieren oder Löschen in Tabelle »things« verletzt Fremdschlüssel-Constraint »ordered« von Tabelle »orders«": true,
		"Einfügen oder Aktualisieren in Tabelle »orders« verletzt Fremdschlüssel-Constraint »ordered«":                     false,
		`在 "things" 上的更新或删除操作违反了在 "orders" 上的外键约束 "ordered"`:                                                               true,
		`插入或更新表 "orders" 违反外键约束 "ordered"`:                                                                                 false,
	} {
		pgErr := &pgconn.PgError{Code: ForeignKey, Message: text, TableName: "orders", ConstraintName: "ordered"}
		if got := isReferredTo(pgErr, Write{}); got != want {
			t.Errorf("isReferredTo(%s) = %t", text, got)
		}
	}
}
