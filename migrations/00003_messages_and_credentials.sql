-- +goose Up

-- Finds a tenant's run.from_outside entries without a new index on audit_log, whose build would hold up every run.
CREATE TABLE rundesk.outside_runs (
    tenant_id text NOT NULL,
    entry_id  bigint NOT NULL, -- of audit_log, and deleted when that entry expires
    PRIMARY KEY (tenant_id, entry_id)
);

-- Beside each column of English, the same message as an id with arguments. It is NULL for text
-- that is never translated, and for what the release before writes. That release may also rewrite
-- the English alone, so a message counts only while it still renders to the English beside it.
-- The type is json, since jsonb refuses some characters.

-- No table is rewritten, but each is locked for an instant, and a wait for that lock would hold up
-- every lease and chunk behind it. So each try gives up soon, lets go of all the tables, and is
-- repeated. Its waits add up to less than the default deadlock_timeout.

-- +goose StatementBegin
DO $$
DECLARE
    usual_timeout text := current_setting('lock_timeout');
BEGIN
    PERFORM set_config('lock_timeout', '120ms', true);
    LOOP
        BEGIN
            ALTER TABLE rundesk.runs
                ADD description_message json,
                ADD waiting_for_message json,
                ADD waiting_since timestamptz,
                ADD result_message json,
                ADD error_message json,
                ADD error_detail_message json;
            ALTER TABLE rundesk.approvals ADD description_message json;
            -- match is the search and filters of a selection of records with no key.
            ALTER TABLE rundesk.selections ADD description_message json, ADD match json;
            -- A group holds the message for all its failures.
            ALTER TABLE rundesk.run_failure_groups ADD reason_message json;
            ALTER TABLE rundesk.audit_log ADD title_message json, ADD detail_message json;

            -- made_by holds the ids of the other users who have known a credential, which cannot decide their requests.
            ALTER TABLE rundesk.tokens ADD made_by jsonb, ADD last_used_at timestamptz;
            -- Not a column of users, which the release before reads with SELECT *: its cached plans would fail.
            CREATE TABLE rundesk.password_makers (
                user_id  bigint PRIMARY KEY REFERENCES rundesk.users ON DELETE CASCADE,
                for_hash text NOT NULL, -- the last password that others made; the row counts while it is the user's
                made_by  jsonb NOT NULL
            );
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.5 + random());
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', usual_timeout, true);
END $$;
-- +goose StatementEnd
