-- +goose Up

-- made_by holds the ids of the other users who have known a credential, which cannot decide their requests.
-- It is no column of users, which the release before reads with SELECT *: its cached plans would fail.
CREATE TABLE rundesk.password_makers (
    user_id  bigint PRIMARY KEY REFERENCES rundesk.users ON DELETE CASCADE,
    for_hash text NOT NULL, -- the row counts only while this is the user's password_hash
    made_by  jsonb NOT NULL
);
ALTER TABLE rundesk.tokens ADD made_by jsonb, ADD last_used_at timestamptz;

-- Finds a tenant's run.from_outside entries without a new index on audit_log, whose build would hold up every run.
CREATE TABLE rundesk.outside_runs (
    tenant_id text NOT NULL,
    entry_id  bigint NOT NULL, -- of audit_log, and deleted when that entry expires
    PRIMARY KEY (tenant_id, entry_id)
);
