-- +goose Up

-- Accounts

CREATE TABLE rundesk.tenants (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slug       text NOT NULL UNIQUE,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE rundesk.users (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email         text NOT NULL UNIQUE, -- lower case
    name          text NOT NULL,
    password_hash text NOT NULL,
    admin         boolean NOT NULL DEFAULT false,
    time_zone     text NOT NULL DEFAULT 'UTC',
    zone_chosen   boolean NOT NULL DEFAULT false, -- and not the browser's
    session_epoch integer NOT NULL DEFAULT 0,     -- raised to end their sessions
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE rundesk.memberships (
    user_id   bigint NOT NULL REFERENCES rundesk.users ON DELETE CASCADE,
    tenant_id bigint NOT NULL REFERENCES rundesk.tenants ON DELETE CASCADE,
    role      text NOT NULL,
    PRIMARY KEY (user_id, tenant_id)
);

CREATE TABLE rundesk.sessions (
    token_hash bytea PRIMARY KEY,
    data       bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_expiring ON rundesk.sessions (expires_at);

CREATE TABLE rundesk.tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    user_id    bigint NOT NULL REFERENCES rundesk.users ON DELETE CASCADE,
    tenant_id  bigint REFERENCES rundesk.tenants ON DELETE CASCADE,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE rundesk.sign_in_tries (
    key       bytea PRIMARY KEY, -- a hash of an account, an address, or both
    tries     integer NOT NULL,
    resets_at timestamptz NOT NULL
);

-- Runs

-- Actors and tenants are named by text with no foreign key: a run outlives
-- them, and "gone" must never turn into NULL, which means "had none".

CREATE TABLE rundesk.selections (
    id          uuid PRIMARY KEY,
    subject     text NOT NULL, -- who froze it, and for which action
    description text NOT NULL,
    asked       bigint NOT NULL,
    total       bigint NOT NULL,
    refused     bigint NOT NULL,
    unchecked   bigint NOT NULL,
    ticked      boolean NOT NULL,
    samples     jsonb NOT NULL,
    refusals    jsonb NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    expires_at  timestamptz -- NULL once a run holds it
);
CREATE INDEX selections_expiring ON rundesk.selections (expires_at) WHERE expires_at IS NOT NULL;

-- Pack n holds the keys at positions n*1000 to n*1000+999, in key order.
CREATE TABLE rundesk.selection_packs (
    selection_id uuid NOT NULL REFERENCES rundesk.selections ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    number       integer NOT NULL,
    int_keys     bigint[],
    text_keys    text[],
    low_key      text NOT NULL,
    high_key     text NOT NULL,
    PRIMARY KEY (selection_id, number),
    CHECK ((int_keys IS NULL) <> (text_keys IS NULL))
);
-- Compressing a pack costs more than the rest of freezing it, to save 8 bytes a record at most.
ALTER TABLE rundesk.selection_packs ALTER int_keys SET STORAGE EXTERNAL;
CREATE INDEX packs_by_integer ON rundesk.selection_packs (selection_id, (high_key::bigint)) WHERE int_keys IS NOT NULL;
CREATE INDEX packs_by_text ON rundesk.selection_packs (selection_id, high_key COLLATE "C") WHERE text_keys IS NOT NULL;

CREATE TABLE rundesk.runs (
    id             uuid PRIMARY KEY,
    token          text NOT NULL,
    request_hash   text NOT NULL DEFAULT '',
    origin         text NOT NULL,
    mode           text NOT NULL DEFAULT 'async',
    tags           jsonb,
    approval_id    uuid UNIQUE,
    rule_id        uuid,

    -- What was authorized. A worker rebuilds its permissions from these.
    initiator_id   text NOT NULL,
    tenant_id      text CHECK (tenant_id <> ''),
    portal         text NOT NULL,
    resource       text NOT NULL,
    policy         text NOT NULL,
    action         text NOT NULL,
    placement      text NOT NULL CHECK (placement IN ('record', 'bulk', 'resource')),
    parent_via     text,
    parent_id      text,

    -- Names as they were, so that the run still reads after they are gone.
    initiator_name text NOT NULL,
    tenant_name    text NOT NULL,
    action_label   text NOT NULL,
    noun           text NOT NULL,
    nouns          text NOT NULL,
    description    text NOT NULL,

    kind           text NOT NULL,
    run_type       text NOT NULL,
    on_failure     text NOT NULL CHECK (on_failure IN ('halt', 'continue', 'transactional')),
    repeatable     boolean NOT NULL,
    input          jsonb NOT NULL,
    secrets        jsonb,
    shown_input    jsonb NOT NULL,
    sheet          json, -- how the file of per-row work is read
    selection_id   uuid REFERENCES rundesk.selections,
    retry_of       uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    retry_scope    text NOT NULL CHECK (retry_scope IN ('', 'unfinished', 'uncertain', 'undo')),
    lineage        uuid NOT NULL, -- the first run of a chain of retries
    undo_of        uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    undo_for_ms    bigint NOT NULL DEFAULT 0, -- for how long after its end the run can be undone

    state          text NOT NULL CHECK (state IN
                       ('pending', 'running', 'paused', 'completed', 'failed', 'cancelled', 'expired')),
    lock_version   bigint NOT NULL DEFAULT 0,
    attempts       integer NOT NULL DEFAULT 0,
    losses_in_row  integer NOT NULL DEFAULT 0,
    cancel_by      text,
    pause_by       text,
    waiting_for    text NOT NULL DEFAULT '',

    total          bigint NOT NULL DEFAULT 0,
    position       bigint NOT NULL DEFAULT 0,
    succeeded      bigint NOT NULL DEFAULT 0,
    failed         bigint NOT NULL DEFAULT 0,
    missing        bigint NOT NULL DEFAULT 0,
    unauthorized   bigint NOT NULL DEFAULT 0,
    uncertain      bigint NOT NULL DEFAULT 0,
    changed        bigint NOT NULL DEFAULT 0,
    prepared       bigint NOT NULL DEFAULT 0,
    progress_done  bigint NOT NULL DEFAULT 0,
    progress_total bigint NOT NULL DEFAULT 0,
    log_lines      integer NOT NULL DEFAULT 0,
    calls          jsonb, -- outside calls begun and not settled; at most the run type's concurrency
    checkpoint     json,
    result         json,
    error          text NOT NULL DEFAULT '',
    error_detail   text NOT NULL DEFAULT '', -- may quote a record, so not for every reader

    queue          text NOT NULL,
    job_id         bigint,
    timeout_ms     bigint NOT NULL DEFAULT 0,
    spent_ms       bigint NOT NULL DEFAULT 0,
    stall_after_ms bigint NOT NULL DEFAULT 0,
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    scheduled_at   timestamptz,
    queued_at      timestamptz,
    expires_at     timestamptz,
    paused_at      timestamptz,
    started_at     timestamptz,
    claimed_at     timestamptz,
    lease_until    timestamptz,
    moved_at       timestamptz,
    finished_at    timestamptz,
    result_read_at timestamptz,
    seen           boolean NOT NULL DEFAULT false,

    CONSTRAINT runs_one_per_token UNIQUE (initiator_id, token),
    CONSTRAINT runs_parent_whole CHECK ((parent_via IS NULL) = (parent_id IS NULL)),
    CONSTRAINT runs_counts_fit CHECK (
        position <= total AND succeeded + failed + missing + unauthorized + uncertain <= total),
    CONSTRAINT runs_lease_while_running CHECK ((state = 'running') = (lease_until IS NOT NULL)),
    CONSTRAINT runs_finished_when_final CHECK (
        (state IN ('pending', 'running', 'paused')) = (finished_at IS NULL)),
    CONSTRAINT runs_secrets_wiped CHECK (finished_at IS NULL OR secrets IS NULL),
    CONSTRAINT runs_legal_shape CHECK (
        -- Direct or approved, for a worker.
        (mode = 'async' AND queued_at IS NOT NULL AND expires_at IS NOT NULL)
        -- In a request: never queued. Only an approved call is stored before it has completed.
        OR (mode = 'inline' AND kind = 'inline' AND queued_at IS NULL AND job_id IS NULL
            AND (state = 'completed' OR approval_id IS NOT NULL AND state IN ('running', 'failed', 'cancelled'))))
) WITH (fillfactor = 70);

-- No index holds a column that a checkpoint or a lease renewal writes, so
-- those updates stay on their page.
CREATE INDEX runs_newest ON rundesk.runs (created_at, id);
CREATE INDEX runs_newest_in_tenant ON rundesk.runs (tenant_id, created_at, id);
CREATE INDEX runs_newest_of_resource ON rundesk.runs (tenant_id, resource, created_at);
CREATE INDEX runs_active ON rundesk.runs (state, queue) WHERE finished_at IS NULL;
CREATE INDEX runs_just_finished ON rundesk.runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_unseen ON rundesk.runs (initiator_id, finished_at) WHERE finished_at IS NOT NULL AND NOT seen;
CREATE INDEX runs_selection ON rundesk.runs (selection_id);
CREATE INDEX runs_tagged ON rundesk.runs USING gin (tags jsonb_path_ops) WHERE tags IS NOT NULL;
CREATE INDEX runs_undo ON rundesk.runs (undo_of) WHERE undo_of IS NOT NULL;
CREATE INDEX runs_under_rule ON rundesk.runs (rule_id) WHERE rule_id IS NOT NULL;
CREATE UNIQUE INDEX runs_one_retry ON rundesk.runs (retry_of, retry_scope) WHERE retry_of IS NOT NULL;

-- A row only for a target that did not succeed.
CREATE TABLE rundesk.run_failures (
    run_id      uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    position    bigint NOT NULL,
    key         text NOT NULL,
    disposition text NOT NULL CHECK (disposition IN ('failed', 'missing', 'unauthorized', 'uncertain')),
    reason      text NOT NULL,
    reference   text NOT NULL,
    group_id    uuid NOT NULL,
    PRIMARY KEY (run_id, position)
);
CREATE INDEX run_failures_in_group ON rundesk.run_failures (run_id, group_id, position);

-- Kept beside the failures, so that a poll never counts them.
CREATE TABLE rundesk.run_failure_groups (
    run_id         uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    id             uuid NOT NULL,
    disposition    text NOT NULL,
    reason         text NOT NULL,
    count          bigint NOT NULL,
    first_position bigint NOT NULL,
    PRIMARY KEY (run_id, id)
);
CREATE INDEX run_failure_groups_in_order
    ON rundesk.run_failure_groups (run_id, (disposition = 'uncertain'), first_position);

-- Holds a run type's limits on outside calls across all runs and workers.
CREATE TABLE rundesk.call_gates (
    run_type   text PRIMARY KEY,
    next_at    timestamptz NOT NULL, -- when the rate allows the next call
    next_run   uuid,                 -- a run that was turned away, and goes first
    next_until timestamptz
);

CREATE TABLE rundesk.run_events (
    run_id uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    id     bigint GENERATED ALWAYS AS IDENTITY,
    kind   text NOT NULL,
    actor  text NOT NULL,
    at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (run_id, id)
);

CREATE TABLE rundesk.run_logs (
    run_id uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    number integer NOT NULL,
    line   text NOT NULL,
    at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (run_id, number)
);

-- What one chunk changed, committed with it.
CREATE TABLE rundesk.run_changes (
    run_id  uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    upto    bigint NOT NULL, -- the position at which the chunk ended
    size    integer NOT NULL,
    keys    text[] NOT NULL,
    changes json NOT NULL,
    PRIMARY KEY (run_id, upto)
);

-- Files

CREATE TABLE rundesk.files (
    id           uuid PRIMARY KEY,
    backend      text NOT NULL,
    name         text NOT NULL,
    content_type text NOT NULL,
    size         bigint, -- NULL until the content is whole
    owner_id     text NOT NULL,
    tenant_id    text,
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz -- NULL once a run holds it
);
CREATE INDEX files_expiring ON rundesk.files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE rundesk.file_pieces (
    file_id uuid NOT NULL,
    number  integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (file_id, number)
);

CREATE TABLE rundesk.run_files (
    run_id  uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    file_id uuid NOT NULL REFERENCES rundesk.files,
    PRIMARY KEY (run_id, file_id)
);
CREATE INDEX run_files_file ON rundesk.run_files (file_id);

-- Approvals and the audit log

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
    sheet          json,
    selection_id   uuid REFERENCES rundesk.selections ON DELETE SET NULL,
    retry_of       uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    retry_scope    text NOT NULL,
    lineage        uuid NOT NULL,
    undo_of        uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    undo_for_ms    bigint NOT NULL DEFAULT 0,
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
CREATE INDEX approvals_undo ON rundesk.approvals (undo_of) WHERE undo_of IS NOT NULL;
CREATE INDEX approvals_closed ON rundesk.approvals (closed_at) WHERE closed_at IS NOT NULL AND run_id IS NULL;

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
    IF TG_OP = 'DELETE' AND current_setting('rundesk.expiring_audit_log', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'rundesk.audit_log is append-only';
END $$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON rundesk.audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION rundesk.refuse_audit_change();

CREATE TABLE rundesk.tenant_limits (
    tenant_id        text PRIMARY KEY,
    async_timeout_ms bigint NOT NULL CHECK (async_timeout_ms > 0)
);
