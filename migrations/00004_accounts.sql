-- +goose Up

-- The ids of the other users who have known a credential, which cannot approve their requests.
ALTER TABLE rundesk.users ADD password_made_by jsonb;
ALTER TABLE rundesk.tokens ADD made_by jsonb, ADD last_used_at timestamptz;

-- A tenant's notices of runs that were started outside it. They are in the audit log too; this table
-- finds them without a new index on that one, whose build would hold up every run.
CREATE TABLE rundesk.outside_runs (
    tenant_id text NOT NULL,
    entry_id  bigint NOT NULL REFERENCES rundesk.audit_log ON DELETE CASCADE,
    PRIMARY KEY (tenant_id, entry_id)
);
CREATE INDEX outside_runs_entry ON rundesk.outside_runs (entry_id);
