-- +goose Up
ALTER TABLE rundesk.runs
    ADD mode           text NOT NULL DEFAULT 'async',
    ADD tags           jsonb,
    ADD request_hash   text NOT NULL DEFAULT '',
    ADD approval_id    uuid UNIQUE,
    ADD rule_id        uuid,
    ADD result_read_at timestamptz;
UPDATE rundesk.runs SET mode = 'inline' WHERE kind = 'inline';
ALTER TABLE rundesk.runs ADD CONSTRAINT runs_legal_shape CHECK (
    -- Direct or approved, for a worker.
    (mode = 'async' AND queued_at IS NOT NULL AND expires_at IS NOT NULL)
    -- In a request: never queued. Only an approved call is stored before it has completed.
    OR (mode = 'inline' AND kind = 'inline' AND queued_at IS NULL AND job_id IS NULL
        AND (state = 'completed' OR approval_id IS NOT NULL AND state IN ('running', 'failed', 'cancelled'))));
CREATE INDEX runs_tagged ON rundesk.runs USING gin (tags jsonb_path_ops) WHERE tags IS NOT NULL;

CREATE TABLE rundesk.approvals (
    id             uuid PRIMARY KEY,

    -- What was asked for, as in runs.
    token          text NOT NULL,
    request_hash   text NOT NULL,
    origin         text NOT NULL,
    initiator_id   text NOT NULL,
    tenant_id      text CHECK (tenant_id <> ''),
    portal         text NOT NULL,
    resource       text NOT NULL,
    policy         text NOT NULL,
    action         text NOT NULL,
    placement      text NOT NULL,
    parent_via     text,
    parent_id      text,
    initiator_name text NOT NULL,
    tenant_name    text NOT NULL,
    action_label   text NOT NULL,
    noun           text NOT NULL,
    nouns          text NOT NULL,
    description    text NOT NULL,
    kind           text NOT NULL,
    run_type       text NOT NULL,
    on_failure     text NOT NULL,
    repeatable     boolean NOT NULL,
    input          jsonb NOT NULL,
    secrets        jsonb,
    shown_input    jsonb NOT NULL,
    selection_id   uuid REFERENCES rundesk.selections ON DELETE SET NULL,
    retry_of       uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    retry_scope    text NOT NULL,
    lineage        uuid NOT NULL,
    queue          text NOT NULL,
    timeout_ms     bigint NOT NULL,
    scheduled_at   timestamptz,
    tags           jsonb,
    total          bigint NOT NULL,
    execution_mode text NOT NULL CHECK (execution_mode IN ('sync', 'async', 'hybrid')),
    by_input       boolean NOT NULL, -- the inputs are among what made it need approval
    input_digest   text NOT NULL,    -- '' for inputs that no other can equal

    state          text NOT NULL CHECK (state IN ('pending', 'approved', 'denied', 'withdrawn', 'expired')),
    approver_id    text,
    approver_name  text NOT NULL DEFAULT '',
    rule_id        uuid,
    reason         text NOT NULL DEFAULT '',
    run_id         uuid UNIQUE,
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    decided_at     timestamptz,
    expires_at     timestamptz NOT NULL,
    closed_at      timestamptz, -- when it was called, or ended without that

    CONSTRAINT approvals_one_per_token UNIQUE (initiator_id, token),
    CONSTRAINT approvals_not_ones_own CHECK (approver_id <> initiator_id),
    CONSTRAINT approvals_approver_known CHECK (state NOT IN ('approved', 'denied') OR approver_id IS NOT NULL),
    CONSTRAINT approvals_run_once_approved CHECK (run_id IS NULL OR state = 'approved'),
    CONSTRAINT approvals_closed CHECK ((closed_at IS NULL) = (state IN ('pending', 'approved') AND run_id IS NULL)),
    CONSTRAINT approvals_secrets_wiped CHECK (closed_at IS NULL OR secrets IS NULL)
);
CREATE INDEX approvals_newest ON rundesk.approvals (created_at, id);
CREATE INDEX approvals_newest_in_tenant ON rundesk.approvals (tenant_id, created_at, id);
CREATE INDEX approvals_open ON rundesk.approvals (tenant_id, expires_at) WHERE closed_at IS NULL;
CREATE INDEX approvals_selection ON rundesk.approvals (selection_id);
CREATE INDEX approvals_retry ON rundesk.approvals (retry_of) WHERE retry_of IS NOT NULL;

CREATE TABLE rundesk.approval_rules (
    id             uuid PRIMARY KEY,
    approval_id    uuid NOT NULL UNIQUE,
    tenant_id      text,
    tenant_name    text NOT NULL,
    initiator_id   text NOT NULL,
    initiator_name text NOT NULL,
    portal         text NOT NULL,
    resource       text NOT NULL,
    action         text NOT NULL,
    action_label   text NOT NULL,
    noun           text NOT NULL,
    nouns          text NOT NULL,
    max_targets    bigint NOT NULL,
    same_input     boolean NOT NULL,
    input_digest   text NOT NULL,
    approver_id    text NOT NULL,
    approver_name  text NOT NULL,
    in_force       boolean NOT NULL DEFAULT false, -- set once the approved call has completed
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at     timestamptz NOT NULL -- brought forward when it is revoked
);
CREATE INDEX approval_rules_of_initiator ON rundesk.approval_rules (initiator_id, expires_at);
CREATE INDEX approval_rules_live ON rundesk.approval_rules (expires_at);

-- No foreign keys: an entry outlives everything that it names.
CREATE TABLE rundesk.audit_log (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at           timestamptz NOT NULL DEFAULT clock_timestamp(),
    event        text NOT NULL,
    tenant_id    text,
    tenant_name  text NOT NULL,
    actor_id     text NOT NULL, -- '' for Rundesk itself
    actor_name   text NOT NULL,
    origin       text NOT NULL,
    resource     text NOT NULL,
    action       text NOT NULL,
    title        text NOT NULL,
    total        bigint NOT NULL,
    succeeded    bigint NOT NULL,
    failed       bigint NOT NULL,
    missing      bigint NOT NULL,
    unauthorized bigint NOT NULL,
    uncertain    bigint NOT NULL,
    outcome      text NOT NULL,
    run_id       uuid,
    approval_id  uuid,
    detail       text NOT NULL
);
CREATE INDEX audit_log_in_tenant ON rundesk.audit_log (tenant_id, id);
CREATE INDEX audit_log_of_run ON rundesk.audit_log (run_id);
CREATE INDEX audit_log_of_approval ON rundesk.audit_log (approval_id) WHERE approval_id IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION rundesk.refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'rundesk.audit_log is append-only';
END $$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON rundesk.audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION rundesk.refuse_audit_change();

CREATE TABLE rundesk.tenant_limits (
    tenant_id        text PRIMARY KEY,
    async_timeout_ms bigint NOT NULL CHECK (async_timeout_ms > 0)
);

CREATE TABLE rundesk.tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    user_id    bigint NOT NULL REFERENCES rundesk.users ON DELETE CASCADE,
    tenant_id  bigint REFERENCES rundesk.tenants ON DELETE CASCADE,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
