-- +goose Up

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

CREATE TABLE rundesk.runs (
    id             uuid PRIMARY KEY,
    token          text NOT NULL,
    origin         text NOT NULL,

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
    selection_id   uuid REFERENCES rundesk.selections,
    retry_of       uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    retry_scope    text NOT NULL CHECK (retry_scope IN ('', 'unfinished', 'uncertain')),
    lineage        uuid NOT NULL, -- the first run of a chain of retries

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
    seen           boolean NOT NULL DEFAULT false,

    CONSTRAINT runs_one_per_token UNIQUE (initiator_id, token),
    CONSTRAINT runs_parent_whole CHECK ((parent_via IS NULL) = (parent_id IS NULL)),
    CONSTRAINT runs_counts_fit CHECK (
        position <= total AND succeeded + failed + missing + unauthorized + uncertain <= total),
    CONSTRAINT runs_lease_while_running CHECK ((state = 'running') = (lease_until IS NOT NULL)),
    CONSTRAINT runs_finished_when_final CHECK (
        (state IN ('pending', 'running', 'paused')) = (finished_at IS NULL)),
    CONSTRAINT runs_secrets_wiped CHECK (finished_at IS NULL OR secrets IS NULL)
) WITH (fillfactor = 70);

-- No index holds a column that a checkpoint or a lease renewal writes, so
-- those updates stay on their page.
CREATE INDEX runs_newest ON rundesk.runs (created_at, id);
CREATE INDEX runs_newest_in_tenant ON rundesk.runs (tenant_id, created_at, id);
CREATE INDEX runs_active ON rundesk.runs (state, queue) WHERE finished_at IS NULL;
CREATE INDEX runs_just_finished ON rundesk.runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_unseen ON rundesk.runs (initiator_id) WHERE finished_at IS NOT NULL AND NOT seen;
CREATE INDEX runs_selection ON rundesk.runs (selection_id);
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
