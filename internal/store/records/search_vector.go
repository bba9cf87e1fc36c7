package records

import (
	"strings"

	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// vectorQueries selects a tsquery for each word, as typed or folded, and whether it is a stop word.
//
// A tsvector does not say which configuration made it. So this looks for one's name in what fills the column: its
// expression, its triggers, or its view. If none is named, it takes both the database's default and "simple".
const vectorQueries = `
	WITH source(text) AS MATERIALIZED (
		SELECT (@sql)::text
		UNION ALL SELECT pg_get_viewdef(to_regclass(@table))
		UNION ALL SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
			WHERE adrelid = to_regclass(@table) AND attname = (@column)::text
		UNION ALL SELECT code FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid, concat(pg_get_triggerdef(pg_trigger.oid), prosrc) AS code
			WHERE tgrelid = to_regclass(@table) AND ` + IsApplicationsTrigger + ` AND strpos(code, (@column)::text) > 0
	), named(config) AS (
		SELECT oid::regconfig FROM pg_ts_config, source
		WHERE strpos(text, '''' || cfgname || '''') > 0 OR strpos(text, '.' || cfgname || '''') > 0
	), configs AS (
		SELECT config FROM named
		UNION SELECT unnest(ARRAY[get_current_ts_config(), 'pg_catalog.simple']) WHERE NOT EXISTS (SELECT FROM named)
	)
	SELECT coalesce(string_agg(DISTINCT '(' || query::text || ')', ' | ') FILTER (WHERE numnode(query) > 0), '') AS query,
		bool_or(numnode(query) = 0) AS stop
	FROM unnest((@typed)::text[], (@folded)::text[]) WITH ORDINALITY AS word(typed, folded, nth), configs,
		unnest(ARRAY[plainto_tsquery(config, typed), plainto_tsquery(config, folded)]) AS query
	GROUP BY nth ORDER BY nth`

// vectorHasWords is HasWords for a tsvector. That holds no stop word such as "the", so it is taken to have one if it has
// any of the search's other words.
func (s Searched) vectorHasWords(words []string) ([]clause.Expr, error) {
	var typed, plain []string
	for _, word := range words {
		typed, plain = append(typed, norm.NFC.String(word)), append(plain, Fold(word))
	}
	var queries []struct {
		Query string
		Stop  bool
	}
	err := s.set.db.Raw(vectorQueries, map[string]any{
		"sql": s.sql, "table": s.set.Table.QuotedName(s.set.db), "column": s.name, "typed": ArrayLiteral(typed), "folded": ArrayLiteral(plain),
	}).Scan(&queries).Error
	if err != nil {
		return nil, err
	}
	var telling []string
	for _, word := range queries {
		if !word.Stop {
			telling = append(telling, word.Query)
		}
	}
	conditions := make([]clause.Expr, len(words))
	for i, word := range queries {
		var either []string
		if word.Query != "" {
			either = append(either, word.Query)
		}
		if word.Stop {
			either = append(either, telling...)
		}
		conditions[i] = gorm.Expr("FALSE")
		if len(either) > 0 {
			conditions[i] = gorm.Expr("? @@ ?::tsquery", s.value.SQL, strings.Join(either, " | "))
		}
	}
	return conditions, nil
}
