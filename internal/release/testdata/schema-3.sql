SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA rundesk;
CREATE TYPE rundesk.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION rundesk.count_journal_rows(run uuid, of_table text, row_ids text[]) RETURNS bigint
    LANGUAGE sql STABLE
    SET enable_seqscan TO 'off'
    AS $$SELECT count((SELECT 1 FROM rundesk.journal_rows WHERE table_name = of_table AND row_id = id AND run_id = run LIMIT 1)) FROM unnest(row_ids) AS id$$;
CREATE FUNCTION rundesk.follow_lanes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NEW.lock_version <> OLD.lock_version THEN
        -- Waits for the chunks that are committing, so that the sums are final.
        UPDATE rundesk.run_lanes SET lock_version = lock_version + 1, lease_until = NULL, job_id = NULL, waiting = false WHERE run_id = NEW.id;
    END IF;
    SELECT coalesce(sum(succeeded), 0), coalesce(sum(failed), 0), coalesce(sum(missing), 0), coalesce(sum(unauthorized), 0),
        coalesce(sum(changed), 0), coalesce(sum(records_created), 0), coalesce(sum(records_updated), 0), greatest(NEW.moved_at, max(moved_at))
    INTO NEW.succeeded, NEW.failed, NEW.missing, NEW.unauthorized, NEW.changed, NEW.records_created, NEW.records_updated, NEW.moved_at
    FROM rundesk.run_lanes WHERE run_id = NEW.id;
    IF NEW.succeeded + NEW.failed + NEW.missing + NEW.unauthorized > OLD.succeeded + OLD.failed + OLD.missing + OLD.unauthorized THEN
        NEW.losses_in_row := greatest(0, NEW.losses_in_row - OLD.losses_in_row);
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION rundesk.forget_journal_rows() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    DELETE FROM rundesk.journal_rows WHERE chunk = OLD.number;
    RETURN NULL;
END $$;
CREATE FUNCTION rundesk.journal_image(anyelement) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    AS $_$ BEGIN RETURN concat($1); END $_$;
CREATE FUNCTION rundesk.journal_row() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    AS $$
BEGIN
    INSERT INTO rundesk.journal_staging
    VALUES (pg_current_xact_id(), current_setting('rundesk.journal')::integer, TG_RELID, concat(OLD), concat(NEW));
    RETURN NULL;
END $$;
CREATE FUNCTION rundesk.keep_approved_trial() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.try_first := coalesce((SELECT try_first FROM rundesk.approvals WHERE id = NEW.approval_id), 0);
    NEW.schedule_id := (SELECT schedule_id FROM rundesk.approvals WHERE id = NEW.approval_id);
    NEW.trial_end := CASE WHEN NEW.try_first BETWEEN 1 AND NEW.total - 1 THEN NEW.try_first END;
    RETURN NEW;
END $$;
CREATE FUNCTION rundesk.note_event() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    INSERT INTO rundesk.unplaced_events VALUES (NEW.id, NEW.tenant_id, NEW.resource);
    RETURN NULL;
END $$;
CREATE FUNCTION rundesk.prefer_lz4() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    SET LOCAL default_toast_compression = lz4;
EXCEPTION WHEN invalid_parameter_value THEN
    NULL;
END $$;
CREATE FUNCTION rundesk.refuse_audit_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('rundesk.expiring_audit_log', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'rundesk.audit_log is append-only';
END $$;
CREATE FUNCTION rundesk.refuse_old_claim() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'run % has a trial or a rate limit, which this release of Rundesk does not know: it is left for a newer worker', NEW.id;
END $$;
CREATE FUNCTION rundesk.refuse_old_release() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    known constant text[] := '{inline,per_record,per_batch,edit,undo,per_row,external,opaque}';
    path uuid[]; -- from the run that is followed up, back to the first of its chain
BEGIN
    path := ARRAY(
        WITH RECURSIVE earlier AS (
            SELECT id, retry_of, 0 AS steps FROM rundesk.runs WHERE id = NEW.retry_of
            UNION ALL SELECT runs.id, runs.retry_of, steps + 1 FROM rundesk.runs JOIN earlier ON runs.id = earlier.retry_of
        ) SELECT id FROM earlier ORDER BY steps);
    IF NEW.kind <> ALL(known) OR EXISTS (SELECT FROM rundesk.runs WHERE id = ANY(path) AND kind <> ALL(known)) THEN
        RAISE EXCEPTION 'this is a kind of run that this release of Rundesk does not know: ask a newer process';
    END IF;
    -- It would not see an undo that hangs elsewhere on the chain.
    PERFORM pg_advisory_xact_lock(hashtextextended('rundesk retry ' || path[cardinality(path)], 0));
    IF EXISTS (SELECT FROM rundesk.runs WHERE retry_of = ANY(path) AND retry_scope = 'undo' AND id <> ALL(path)) THEN
        RAISE EXCEPTION 'run % is undone together with others, which this release of Rundesk cannot do: ask a newer process', NEW.retry_of;
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION rundesk.river_job_state_in_bitmask(bitmask bit, state rundesk.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE UNLOGGED TABLE rundesk.journal_staging (
    xact xid8 NOT NULL,
    call integer NOT NULL,
    relation oid NOT NULL,
    old_row text NOT NULL,
    new_row text NOT NULL,
    statement_began timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    number bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', vacuum_truncate='false');
ALTER TABLE ONLY rundesk.journal_staging ALTER COLUMN old_row SET STORAGE EXTERNAL;
ALTER TABLE ONLY rundesk.journal_staging ALTER COLUMN new_row SET STORAGE EXTERNAL;
CREATE FUNCTION rundesk.take_journal() RETURNS SETOF rundesk.journal_staging
    LANGUAGE sql
    SET enable_seqscan TO 'off'
    AS $$DELETE FROM rundesk.journal_staging WHERE xact = pg_current_xact_id() RETURNING *$$;
CREATE TABLE public.books (
    id bigint NOT NULL,
    tenant_id bigint,
    title text,
    stamps integer
);
CREATE TABLE public.notes (
    name text NOT NULL,
    value text
);
CREATE TABLE rundesk.approval_rules (
    id uuid NOT NULL,
    approval_id uuid NOT NULL,
    tenant_id text,
    tenant_name text NOT NULL,
    initiator_id text NOT NULL,
    initiator_name text NOT NULL,
    portal text NOT NULL,
    resource text NOT NULL,
    action text NOT NULL,
    action_label text NOT NULL,
    noun text NOT NULL,
    nouns text NOT NULL,
    max_targets bigint NOT NULL,
    same_input boolean NOT NULL,
    input_digest text NOT NULL,
    approver_id text NOT NULL,
    approver_name text NOT NULL,
    in_force boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE rundesk.approvals (
    id uuid NOT NULL,
    token text NOT NULL,
    request_hash text NOT NULL,
    origin text NOT NULL,
    initiator_id text NOT NULL,
    tenant_id text,
    portal text NOT NULL,
    resource text NOT NULL,
    policy text NOT NULL,
    action text NOT NULL,
    placement text NOT NULL,
    parent_via text,
    parent_id text,
    initiator_name text NOT NULL,
    tenant_name text NOT NULL,
    action_label text NOT NULL,
    noun text NOT NULL,
    nouns text NOT NULL,
    description text NOT NULL,
    kind text NOT NULL,
    run_type text NOT NULL,
    on_failure text NOT NULL,
    repeatable boolean NOT NULL,
    input jsonb NOT NULL,
    secrets jsonb,
    shown_input jsonb NOT NULL,
    sheet json,
    selection_id uuid,
    retry_of uuid,
    retry_scope text NOT NULL,
    lineage uuid NOT NULL,
    undo_of uuid,
    undo_for_ms bigint DEFAULT 0 NOT NULL,
    queue text NOT NULL,
    timeout_ms bigint NOT NULL,
    scheduled_at timestamp with time zone,
    tags jsonb,
    total bigint NOT NULL,
    execution_mode text NOT NULL,
    by_input boolean NOT NULL,
    input_digest text NOT NULL,
    state text NOT NULL,
    approver_id text,
    approver_name text DEFAULT ''::text NOT NULL,
    rule_id uuid,
    reason text DEFAULT ''::text NOT NULL,
    run_id uuid,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    decided_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    description_message json,
    try_first bigint DEFAULT 0 NOT NULL,
    schedule_id uuid,
    api_token_id bigint,
    token_review jsonb,
    CONSTRAINT approvals_approver_known CHECK (((state <> ALL (ARRAY['approved'::text, 'denied'::text])) OR (approver_id IS NOT NULL))),
    CONSTRAINT approvals_closed CHECK (((closed_at IS NULL) = ((state = ANY (ARRAY['pending'::text, 'approved'::text])) AND (run_id IS NULL)))),
    CONSTRAINT approvals_execution_mode_check CHECK ((execution_mode = ANY (ARRAY['sync'::text, 'async'::text, 'hybrid'::text]))),
    CONSTRAINT approvals_run_once_approved CHECK (((run_id IS NULL) OR (state = 'approved'::text))),
    CONSTRAINT approvals_secrets_wiped CHECK (((closed_at IS NULL) OR (secrets IS NULL))),
    CONSTRAINT approvals_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'withdrawn'::text, 'expired'::text]))),
    CONSTRAINT approvals_tenant_id_check CHECK ((tenant_id <> ''::text))
);
CREATE TABLE rundesk.audit_log (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    event text NOT NULL,
    tenant_id text,
    tenant_name text NOT NULL,
    actor_id text NOT NULL,
    actor_name text NOT NULL,
    origin text NOT NULL,
    resource text NOT NULL,
    action text NOT NULL,
    title text NOT NULL,
    total bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    missing bigint NOT NULL,
    unauthorized bigint NOT NULL,
    uncertain bigint NOT NULL,
    outcome text NOT NULL,
    run_id uuid,
    approval_id uuid,
    detail text NOT NULL,
    title_message json,
    detail_message json,
    schedule_id uuid
);
ALTER TABLE rundesk.audit_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.call_gates (
    run_type text NOT NULL,
    next_at timestamp with time zone NOT NULL,
    next_run uuid,
    next_until timestamp with time zone
);
CREATE SEQUENCE rundesk.chunk_numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE rundesk.deliveries (
    id bigint NOT NULL,
    channel text NOT NULL,
    subject text NOT NULL,
    entry_id bigint GENERATED ALWAYS AS (
CASE
    WHEN (channel = 'webhook'::text) THEN (subject)::bigint
    ELSE NULL::bigint
END) STORED,
    message_id uuid DEFAULT gen_random_uuid() NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    sending boolean DEFAULT false NOT NULL,
    due_at timestamp with time zone NOT NULL,
    job_id bigint,
    tries integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    tried_at timestamp with time zone,
    problem json,
    CONSTRAINT deliveries_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'delivered'::text, 'failed'::text])))
);
ALTER TABLE rundesk.deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.export_mark_packs (
    export_id uuid NOT NULL,
    number integer NOT NULL,
    marks bytea NOT NULL
);
ALTER TABLE ONLY rundesk.export_mark_packs ALTER COLUMN marks SET STORAGE EXTERNAL;
CREATE TABLE rundesk.export_marks (
    id uuid NOT NULL,
    run_id uuid NOT NULL,
    table_name text NOT NULL,
    tenant_id text NOT NULL,
    file_name text NOT NULL,
    columns json NOT NULL,
    made_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    complete boolean DEFAULT false NOT NULL
);
CREATE TABLE rundesk.feed (
    place bigint NOT NULL,
    entry_id bigint NOT NULL,
    tenant_id text,
    resource text NOT NULL
);
CREATE TABLE rundesk.feed_readers (
    channel text NOT NULL,
    place bigint NOT NULL
);
CREATE TABLE rundesk.feed_state (
    only_row boolean DEFAULT true NOT NULL,
    history_end bigint NOT NULL,
    last_place bigint NOT NULL,
    CONSTRAINT feed_state_only_row_check CHECK (only_row)
);
CREATE TABLE rundesk.file_pieces (
    file_id uuid NOT NULL,
    number integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE rundesk.files (
    id uuid NOT NULL,
    backend text NOT NULL,
    name text NOT NULL,
    content_type text NOT NULL,
    size bigint,
    owner_id text NOT NULL,
    tenant_id text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE rundesk.import_check_packs (
    check_id uuid NOT NULL,
    first_row integer NOT NULL,
    last_row integer NOT NULL,
    numbers integer[] NOT NULL,
    digests bigint[] NOT NULL,
    stale integer[] DEFAULT '{}'::integer[] NOT NULL,
    lines bytea NOT NULL
);
ALTER TABLE ONLY rundesk.import_check_packs ALTER COLUMN numbers SET STATISTICS 0;
ALTER TABLE ONLY rundesk.import_check_packs ALTER COLUMN numbers SET STORAGE EXTERNAL;
ALTER TABLE ONLY rundesk.import_check_packs ALTER COLUMN digests SET STATISTICS 0;
ALTER TABLE ONLY rundesk.import_check_packs ALTER COLUMN digests SET STORAGE EXTERNAL;
ALTER TABLE ONLY rundesk.import_check_packs ALTER COLUMN stale SET STATISTICS 0;
CREATE TABLE rundesk.import_checks (
    id uuid NOT NULL,
    file_id uuid NOT NULL,
    subject text NOT NULL,
    request json NOT NULL,
    asked_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    queue text NOT NULL,
    lease_until timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    rows_done bigint DEFAULT 0 NOT NULL,
    rows_total bigint DEFAULT 0 NOT NULL,
    result json,
    confirmed boolean DEFAULT false NOT NULL
);
CREATE TABLE rundesk.import_mappings (
    import text NOT NULL,
    header_digest text NOT NULL,
    mapping json NOT NULL,
    used_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE rundesk.journal_counts (
    run_id uuid NOT NULL,
    table_name text NOT NULL,
    lane integer NOT NULL,
    label text NOT NULL,
    id bigint NOT NULL,
    added bigint NOT NULL,
    changed bigint NOT NULL,
    deleted bigint NOT NULL,
    rows_kept boolean DEFAULT true NOT NULL
)
WITH (fillfactor='70');
ALTER TABLE rundesk.journal_counts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.journal_counts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.journal_rows (
    run_id uuid NOT NULL,
    chunk bigint NOT NULL,
    table_name text NOT NULL COLLATE pg_catalog."C",
    row_id text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE rundesk.journal_staging ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.journal_staging_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 10000
);
CREATE TABLE rundesk.memberships (
    user_id bigint NOT NULL,
    tenant_id bigint NOT NULL,
    role text NOT NULL
);
CREATE TABLE rundesk.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE rundesk.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME rundesk.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.notice_reads (
    user_id text NOT NULL,
    subject_id uuid NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE rundesk.outside_runs (
    tenant_id text NOT NULL,
    entry_id bigint NOT NULL
);
CREATE TABLE rundesk.password_makers (
    user_id bigint NOT NULL,
    for_hash text NOT NULL,
    made_by jsonb NOT NULL
);
CREATE TABLE rundesk.preferences (
    user_id text NOT NULL,
    language text DEFAULT ''::text NOT NULL,
    language_chosen boolean DEFAULT false NOT NULL,
    mail_off boolean DEFAULT false NOT NULL
);
CREATE UNLOGGED TABLE rundesk.replies (
    id uuid NOT NULL,
    owner_id text NOT NULL,
    address text NOT NULL,
    status integer NOT NULL,
    body bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE rundesk.river_job (
    id bigint NOT NULL,
    state rundesk.river_job_state DEFAULT 'available'::rundesk.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::rundesk.river_job_state, 'completed'::rundesk.river_job_state, 'discarded'::rundesk.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::rundesk.river_job_state, 'completed'::rundesk.river_job_state, 'discarded'::rundesk.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE rundesk.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE rundesk.river_job_id_seq OWNED BY rundesk.river_job.id;
CREATE UNLOGGED TABLE rundesk.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE rundesk.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE rundesk.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE rundesk.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE rundesk.river_notification_id_seq OWNED BY rundesk.river_notification.id;
CREATE TABLE rundesk.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE rundesk.run_changes (
    run_id uuid NOT NULL,
    upto bigint NOT NULL,
    size integer NOT NULL,
    keys text[] NOT NULL,
    changes json NOT NULL,
    number bigint DEFAULT nextval('rundesk.chunk_numbers'::regclass),
    journal bytea,
    written_at timestamp with time zone DEFAULT clock_timestamp()
);
ALTER TABLE ONLY rundesk.run_changes ALTER COLUMN keys SET STATISTICS 0;
CREATE TABLE rundesk.run_events (
    run_id uuid NOT NULL,
    id bigint NOT NULL,
    kind text NOT NULL,
    actor text NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE rundesk.run_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.run_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.run_failure_groups (
    run_id uuid NOT NULL,
    id uuid NOT NULL,
    disposition text NOT NULL,
    reason text NOT NULL,
    count bigint NOT NULL,
    first_position bigint NOT NULL,
    reason_message json
);
CREATE TABLE rundesk.run_failures (
    run_id uuid NOT NULL,
    "position" bigint NOT NULL,
    key text NOT NULL,
    disposition text NOT NULL,
    reason text NOT NULL,
    reference text NOT NULL,
    group_id uuid NOT NULL,
    recorded_at timestamp with time zone DEFAULT statement_timestamp(),
    CONSTRAINT run_failures_disposition_check CHECK ((disposition = ANY (ARRAY['failed'::text, 'missing'::text, 'unauthorized'::text, 'uncertain'::text])))
);
CREATE TABLE rundesk.run_files (
    run_id uuid NOT NULL,
    file_id uuid NOT NULL
);
CREATE TABLE rundesk.run_lanes (
    run_id uuid NOT NULL,
    number integer NOT NULL,
    lock_version bigint DEFAULT 0 NOT NULL,
    job_id bigint,
    lease_until timestamp with time zone,
    renewed_at timestamp with time zone,
    renewed_by integer,
    moved_at timestamp with time zone,
    waiting boolean DEFAULT false NOT NULL,
    losses_in_row integer DEFAULT 0 NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    until bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    missing bigint DEFAULT 0 NOT NULL,
    unauthorized bigint DEFAULT 0 NOT NULL,
    changed bigint DEFAULT 0 NOT NULL,
    records_created bigint DEFAULT 0 NOT NULL,
    records_updated bigint DEFAULT 0 NOT NULL,
    CONSTRAINT run_lanes_within_range CHECK (("position" <= until))
)
WITH (fillfactor='50');
CREATE TABLE rundesk.run_logs (
    run_id uuid NOT NULL,
    number integer NOT NULL,
    line text NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE rundesk.run_samples (
    run_id uuid NOT NULL,
    samples json NOT NULL,
    moved_ms bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE rundesk.runs (
    id uuid NOT NULL,
    token text NOT NULL,
    request_hash text DEFAULT ''::text NOT NULL,
    origin text NOT NULL,
    mode text DEFAULT 'async'::text NOT NULL,
    tags jsonb,
    approval_id uuid,
    rule_id uuid,
    initiator_id text NOT NULL,
    tenant_id text,
    portal text NOT NULL,
    resource text NOT NULL,
    policy text NOT NULL,
    action text NOT NULL,
    placement text NOT NULL,
    parent_via text,
    parent_id text,
    initiator_name text NOT NULL,
    tenant_name text NOT NULL,
    action_label text NOT NULL,
    noun text NOT NULL,
    nouns text NOT NULL,
    description text NOT NULL,
    kind text NOT NULL,
    run_type text NOT NULL,
    on_failure text NOT NULL,
    repeatable boolean NOT NULL,
    input jsonb NOT NULL,
    secrets jsonb,
    shown_input jsonb NOT NULL,
    sheet json,
    selection_id uuid,
    retry_of uuid,
    retry_scope text NOT NULL,
    lineage uuid NOT NULL,
    undo_of uuid,
    undo_for_ms bigint DEFAULT 0 NOT NULL,
    state text NOT NULL,
    lock_version bigint DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    losses_in_row integer DEFAULT 0 NOT NULL,
    cancel_by text,
    pause_by text,
    waiting_for text DEFAULT ''::text NOT NULL,
    total bigint DEFAULT 0 NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    missing bigint DEFAULT 0 NOT NULL,
    unauthorized bigint DEFAULT 0 NOT NULL,
    uncertain bigint DEFAULT 0 NOT NULL,
    changed bigint DEFAULT 0 NOT NULL,
    prepared bigint DEFAULT 0 NOT NULL,
    progress_done bigint DEFAULT 0 NOT NULL,
    progress_total bigint DEFAULT 0 NOT NULL,
    log_lines integer DEFAULT 0 NOT NULL,
    calls jsonb,
    checkpoint json,
    result json,
    error text DEFAULT ''::text NOT NULL,
    error_detail text DEFAULT ''::text NOT NULL,
    queue text NOT NULL,
    job_id bigint,
    timeout_ms bigint DEFAULT 0 NOT NULL,
    spent_ms bigint DEFAULT 0 NOT NULL,
    stall_after_ms bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    scheduled_at timestamp with time zone,
    queued_at timestamp with time zone,
    expires_at timestamp with time zone,
    paused_at timestamp with time zone,
    started_at timestamp with time zone,
    claimed_at timestamp with time zone,
    lease_until timestamp with time zone,
    moved_at timestamp with time zone,
    finished_at timestamp with time zone,
    result_read_at timestamp with time zone,
    seen boolean DEFAULT false NOT NULL,
    description_message json,
    waiting_for_message json,
    waiting_since timestamp with time zone,
    renewed_at timestamp with time zone,
    renewed_by integer,
    result_message json,
    error_message json,
    error_detail_message json,
    try_first bigint DEFAULT 0 NOT NULL,
    trial_end bigint,
    rate_limit bigint DEFAULT 0 NOT NULL,
    next_turn_at timestamp with time zone,
    held_ms bigint DEFAULT 0 NOT NULL,
    pause_reason text DEFAULT ''::text NOT NULL,
    pause_reason_message json,
    failures_seen_at timestamp with time zone,
    controlled_version bigint,
    records_created bigint DEFAULT 0 NOT NULL,
    records_updated bigint DEFAULT 0 NOT NULL,
    rows_rejected bigint DEFAULT 0 NOT NULL,
    schedule_id uuid,
    CONSTRAINT runs_counts_fit CHECK ((("position" <= total) AND (((((succeeded + failed) + missing) + unauthorized) + uncertain) <= total))),
    CONSTRAINT runs_finished_when_final CHECK (((state = ANY (ARRAY['pending'::text, 'running'::text, 'paused'::text])) = (finished_at IS NULL))),
    CONSTRAINT runs_lease_while_running CHECK (((state = 'running'::text) = (lease_until IS NOT NULL))),
    CONSTRAINT runs_on_failure_check CHECK ((on_failure = ANY (ARRAY['halt'::text, 'continue'::text, 'transactional'::text]))),
    CONSTRAINT runs_parent_whole CHECK (((parent_via IS NULL) = (parent_id IS NULL))),
    CONSTRAINT runs_placement_check CHECK ((placement = ANY (ARRAY['record'::text, 'bulk'::text, 'resource'::text]))),
    CONSTRAINT runs_retry_scope_check CHECK ((retry_scope = ANY (ARRAY[''::text, 'unfinished'::text, 'uncertain'::text, 'undo'::text]))),
    CONSTRAINT runs_secrets_wiped CHECK (((finished_at IS NULL) OR (secrets IS NULL))),
    CONSTRAINT runs_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'running'::text, 'paused'::text, 'completed'::text, 'failed'::text, 'cancelled'::text, 'expired'::text]))),
    CONSTRAINT runs_tenant_id_check CHECK ((tenant_id <> ''::text))
)
WITH (fillfactor='70');
CREATE TABLE rundesk.saved_views (
    id bigint NOT NULL,
    tenant_id text NOT NULL,
    portal text NOT NULL,
    resource text NOT NULL,
    owner_id text NOT NULL,
    owner_name text NOT NULL,
    name text NOT NULL,
    shared boolean NOT NULL,
    settings json NOT NULL
);
ALTER TABLE rundesk.saved_views ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.saved_views_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.schedule_occurrences (
    schedule_id uuid NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    started_by text NOT NULL,
    missed_since timestamp with time zone,
    outcome text NOT NULL,
    reason json NOT NULL,
    run_id uuid,
    approval_id uuid
);
ALTER TABLE rundesk.schedule_occurrences ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.schedule_occurrences_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.schedules (
    id uuid NOT NULL,
    name text,
    declared_at timestamp with time zone,
    digest text NOT NULL,
    initiator_id text NOT NULL,
    initiator_name text NOT NULL,
    tenant_id text,
    tenant_name text NOT NULL,
    portal text NOT NULL,
    resource text NOT NULL,
    action text NOT NULL,
    action_label text NOT NULL,
    noun text NOT NULL,
    nouns text NOT NULL,
    rule json NOT NULL,
    call json NOT NULL,
    description json NOT NULL,
    shown_input json,
    moves_dates boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    next_at timestamp with time zone,
    paused_by text NOT NULL,
    planned_at timestamp with time zone NOT NULL,
    tries integer NOT NULL,
    tried_at timestamp with time zone,
    failures integer NOT NULL,
    failed_at timestamp with time zone,
    owner_refused boolean NOT NULL
);
CREATE TABLE rundesk.schema_versions (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE rundesk.schema_versions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME rundesk.schema_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.selection_packs (
    selection_id uuid NOT NULL,
    number integer NOT NULL,
    int_keys bigint[],
    text_keys text[],
    low_key text NOT NULL,
    high_key text NOT NULL,
    CONSTRAINT selection_packs_check CHECK (((int_keys IS NULL) <> (text_keys IS NULL)))
);
ALTER TABLE ONLY rundesk.selection_packs ALTER COLUMN int_keys SET STATISTICS 0;
ALTER TABLE ONLY rundesk.selection_packs ALTER COLUMN int_keys SET STORAGE EXTERNAL;
ALTER TABLE ONLY rundesk.selection_packs ALTER COLUMN text_keys SET STATISTICS 0;
CREATE TABLE rundesk.selections (
    id uuid NOT NULL,
    subject text NOT NULL,
    description text NOT NULL,
    asked bigint NOT NULL,
    total bigint NOT NULL,
    refused bigint NOT NULL,
    unchecked bigint NOT NULL,
    ticked boolean NOT NULL,
    samples jsonb NOT NULL,
    refusals jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    description_message json,
    match json,
    choice json
);
CREATE TABLE rundesk.sessions (
    token_hash bytea NOT NULL,
    data bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE rundesk.sign_in_tries (
    key bytea NOT NULL,
    tries integer NOT NULL,
    resets_at timestamp with time zone NOT NULL
);
CREATE TABLE rundesk.tenant_limits (
    tenant_id text NOT NULL,
    async_timeout_ms bigint NOT NULL,
    CONSTRAINT tenant_limits_async_timeout_ms_check CHECK ((async_timeout_ms > 0))
);
CREATE TABLE rundesk.tenants (
    id bigint NOT NULL,
    slug text NOT NULL,
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE rundesk.tenants ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.tenants_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.tokens (
    id bigint NOT NULL,
    hash bytea NOT NULL,
    user_id bigint NOT NULL,
    tenant_id bigint,
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    made_by jsonb,
    last_used_at timestamp with time zone,
    limits jsonb,
    expires_at timestamp with time zone
);
ALTER TABLE rundesk.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rundesk.unplaced_events (
    entry_id bigint NOT NULL,
    tenant_id text,
    resource text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', vacuum_truncate='false');
CREATE TABLE rundesk.used_forms (
    id_hash bytea NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE rundesk.users (
    id bigint NOT NULL,
    email text NOT NULL,
    name text NOT NULL,
    password_hash text NOT NULL,
    admin boolean DEFAULT false NOT NULL,
    time_zone text DEFAULT 'UTC'::text NOT NULL,
    zone_chosen boolean DEFAULT false NOT NULL,
    session_epoch integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE rundesk.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rundesk.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY rundesk.river_job ALTER COLUMN id SET DEFAULT nextval('rundesk.river_job_id_seq'::regclass);
ALTER TABLE ONLY rundesk.river_notification ALTER COLUMN id SET DEFAULT nextval('rundesk.river_notification_id_seq'::regclass);
INSERT INTO public.books VALUES
	(3, 1, 'Book 3', 0),
	(4, 1, 'Book 4', 0),
	(5, 1, 'Book 5', 0),
	(6, 1, 'Book 6', 0),
	(7, 1, 'Book 7', 0),
	(9, 1, 'Book 9', 0),
	(10, 1, 'Book 10', 0),
	(11, 1, 'Book 11', 0),
	(12, 1, 'Book 12', 0),
	(13, 1, 'Book 13', 0),
	(14, 1, 'Book 14', 0),
	(15, 1, 'Book 15', 0),
	(16, 1, 'Book 16', 0),
	(17, 1, 'Book 17', 0),
	(19, 1, 'Book 19', 0),
	(20, 1, 'Book 20', 0),
	(21, 1, 'Book 21', 0),
	(22, 1, 'Book 22', 0),
	(23, 1, 'Book 23', 0),
	(24, 1, 'Book 24', 0),
	(25, 1, 'Book 25', 0),
	(26, 1, 'Book 26', 0),
	(27, 1, 'Book 27', 0),
	(28, 1, 'Book 28', 0),
	(29, 1, 'Book 29', 0),
	(30, 1, 'Book 30', 0),
	(31, 1, 'Book 31', 0),
	(32, 1, 'Book 32', 0),
	(33, 1, 'Book 33', 0),
	(34, 1, 'Book 34', 0),
	(35, 1, 'Book 35', 0),
	(36, 1, 'Book 36', 0),
	(37, 1, 'Book 37', 0),
	(38, 1, 'Book 38', 0),
	(39, 1, 'Book 39', 0),
	(40, 1, 'Book 40', 0),
	(43, 1, 'Book 43', 0),
	(44, 1, 'Book 44', 0),
	(45, 1, 'Book 45', 0),
	(46, 1, 'Book 46', 0),
	(47, 1, 'Book 47', 0),
	(48, 1, 'Book 48', 0),
	(49, 1, 'Book 49', 0),
	(50, 1, 'Book 50', 0),
	(52, 1, 'Book 52', 0),
	(53, 1, 'Book 53', 0),
	(54, 1, 'Book 54', 0),
	(55, 1, 'Book 55', 0),
	(56, 1, 'Book 56', 0),
	(57, 1, 'Book 57', 0),
	(58, 1, 'Book 58', 0),
	(59, 1, 'Book 59', 0),
	(60, 1, 'Book 60', 0),
	(62, 1, 'Book 62', 0),
	(63, 1, 'Book 63', 0),
	(64, 1, 'Book 64', 0),
	(65, 1, 'Book 65', 0),
	(66, 1, 'Book 66', 0),
	(67, 1, 'Book 67', 0),
	(68, 1, 'Book 68', 0),
	(69, 1, 'Book 69', 0),
	(70, 1, 'Book 70', 0),
	(71, 1, 'Book 71', 0),
	(72, 1, 'Book 72', 0),
	(73, 1, 'Book 73', 0),
	(74, 1, 'Book 74', 0),
	(75, 1, 'Book 75', 0),
	(76, 1, 'Book 76', 0),
	(77, 1, 'Book 77', 0),
	(78, 1, 'Book 78', 0),
	(79, 1, 'Book 79', 0),
	(80, 1, 'Book 80', 0),
	(81, 1, 'Book 81', 0),
	(82, 1, 'Book 82', 0),
	(83, 1, 'Book 83', 0),
	(84, 1, 'Book 84', 0),
	(85, 1, 'Book 85', 0),
	(86, 1, 'Book 86', 0),
	(87, 1, 'Book 87', 0),
	(88, 1, 'Book 88', 0),
	(89, 1, 'Book 89', 0),
	(90, 1, 'Book 90', 0),
	(91, 1, 'Book 91', 0),
	(92, 1, 'Book 92', 0),
	(93, 1, 'Book 93', 0),
	(94, 1, 'Book 94', 0),
	(95, 1, 'Book 95', 0),
	(96, 1, 'Book 96', 0),
	(97, 1, 'Book 97', 0),
	(98, 1, 'Book 98', 0),
	(99, 1, 'Book 99', 0),
	(1, 1, 'Retitled', 0),
	(2, 1, 'Retitled', 0),
	(8, 1, 'Book 8', 1),
	(18, 1, 'Book 18', 1),
	(41, 1, 'Book 41', 1),
	(42, 1, 'Book 42', 1),
	(51, 1, 'Book 51', 1),
	(61, 1, 'Book 61', 1);
INSERT INTO public.notes VALUES
	('token', 'rdk_pw7n6odyvpr4v2gewd4wnnnxvaitvuiozaygce22sbp57mmsemub'),
	('cancelled', '/t/town/runs/01a2cac4-f956-7ab4-bea0-cf747cf11fa4'),
	('expired', '/t/town/runs/01a2cac4-f987-75af-aede-f1866ab9329c'),
	('completed', '/t/town/runs/01a2cac4-f9e9-7d95-b648-3c63799faee3'),
	('export', '/t/town/runs/01a2cac4-fa59-7c98-a68c-3d6da9663c5e'),
	('with errors', '/t/town/runs/01a2cac4-fa86-7d66-8a94-a82d6d833abc'),
	('failed', '/t/town/runs/01a2cac4-fac3-74e2-9cad-0740b40e9b58'),
	('approval', '/t/town/approvals/01a2cac4-fb01-7683-94e0-65c0e39027ee'),
	('paused', '/t/town/runs/01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3'),
	('running', '/t/town/runs/01a2cac4-fb5a-7b06-9a92-071ccdaca9b5'),
	('calling', '/t/town/runs/01a2cac4-fb70-77af-adb2-714435fca2fc'),
	('pending', '/t/town/runs/01a2cac4-fba1-7c49-be19-3ec7ae86404d'),
	('import', '/t/town/runs/01a2cac4-fbd6-73c9-bacd-0e67adb9be29'),
	('written', '2026-12-31 06:23:56.897848+00');
INSERT INTO rundesk.approvals VALUES
	('01a2cac4-fb01-7683-94e0-65c0e39027ee', 'c45f998e-8734-430c-b710-42fdac03f9fb', '8f4d26bbf63349c2a81cf1c1d6cf15cd871729ef330bd1ce82c6aa5308b4199d', 'form', '1', '1', 'library', 'books', 'by-tenant', 'stamp-if-approved', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp if approved {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, 'c45f998e-8734-430c-b710-42fdac03f9fb', NULL, '', '01a2cac4-fb01-7683-94e0-65c0e39027ee', NULL, 0, 'default', 0, NULL, NULL, 1, 'async', false, '95c7a771c131b4bda4e06dd6031c8bd667b86b38ec047b2b368de3373620e26d', 'pending', NULL, '', NULL, '', NULL, '2026-12-31 06:23:56.676539+00', NULL, '2027-01-07 06:23:56.676539+00', NULL, '{"id":"Chosen one by one"}', 0, NULL, NULL, NULL);
INSERT INTO rundesk.audit_log OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-31 06:23:56.043107+00', 'user.added', NULL, '', '', 'the application', 'go', '', '', 'Add the user clerk@example.com', 0, 0, 0, 0, 0, 0, '', NULL, NULL, '', '{"id":"Add the user %s","args":[{"s":"clerk@example.com"}]}', NULL, NULL),
	(2, '2026-12-31 06:23:56.046932+00', 'role.granted', '1', 'Town', '', 'the application', 'go', '', '', 'Give clerk@example.com the role clerk', 0, 0, 0, 0, 0, 0, '', NULL, NULL, '', '{"id":"Give %s the role %s","args":[{"s":"clerk@example.com"},{"s":"clerk"}]}', NULL, NULL),
	(3, '2026-12-31 06:23:56.126974+00', 'user.added', NULL, '', '', 'the application', 'go', '', '', 'Add the user admin@example.com', 0, 0, 0, 0, 0, 0, '', NULL, NULL, '', '{"id":"Add the user %s","args":[{"s":"admin@example.com"}]}', NULL, NULL),
	(4, '2026-12-31 06:23:56.127677+00', 'admin.granted', NULL, '', '', 'the application', 'go', '', '', 'Make admin@example.com an admin', 0, 0, 0, 0, 0, 0, '', NULL, NULL, '', '{"id":"Make %s an admin","args":[{"s":"admin@example.com"}]}', NULL, NULL),
	(5, '2026-12-31 06:23:56.255192+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 1 book', 1, 0, 0, 0, 0, 0, '', '01a2cac4-f956-7ab4-bea0-cf747cf11fa4', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(6, '2026-12-31 06:23:56.280507+00', 'run.cancel_asked', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 1 book', 1, 0, 0, 0, 0, 0, '', '01a2cac4-f956-7ab4-bea0-cf747cf11fa4', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(7, '2026-12-31 06:23:56.283298+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 1 book', 1, 0, 0, 0, 0, 0, 'cancelled', '01a2cac4-f956-7ab4-bea0-cf747cf11fa4', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(8, '2026-12-31 06:23:56.299115+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 1 book', 1, 0, 0, 0, 0, 0, '', '01a2cac4-f987-75af-aede-f1866ab9329c', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(9, '2026-12-31 06:23:56.365251+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 1 book', 1, 0, 0, 0, 0, 0, 'expired', '01a2cac4-f987-75af-aede-f1866ab9329c', NULL, 'The run waited too long for a worker. None took it from the queue “default”.', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', '{"id":"The run waited too long for a worker. %s","args":[{"t":{"id":"None took it from the queue “%s”.","args":[{"s":"default"}]}}]}', NULL),
	(10, '2026-12-31 06:23:56.397343+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'retitle', 'Retitle 2 books', 2, 0, 0, 0, 0, 0, '', '01a2cac4-f9e9-7d95-b648-3c63799faee3', NULL, '', '{"id":"Retitle %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(11, '2026-12-31 06:23:56.452906+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'retitle', 'Retitle 2 books', 2, 2, 0, 0, 0, 0, 'completed', '01a2cac4-f9e9-7d95-b648-3c63799faee3', NULL, '', '{"id":"Retitle %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(12, '2026-12-31 06:23:56.509868+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'export', 'Export 2 books', 2, 0, 0, 0, 0, 0, '', '01a2cac4-fa59-7c98-a68c-3d6da9663c5e', NULL, '', '{"id":"Export %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(13, '2026-12-31 06:23:56.528167+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'export', 'Export 2 books', 2, 2, 0, 0, 0, 0, 'completed', '01a2cac4-fa59-7c98-a68c-3d6da9663c5e', NULL, '', '{"id":"Export %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(14, '2026-12-31 06:23:56.554769+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 2 books', 2, 0, 0, 0, 0, 0, '', '01a2cac4-fa86-7d66-8a94-a82d6d833abc', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(15, '2026-12-31 06:23:56.570238+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 2 books', 2, 1, 1, 0, 0, 0, 'completed_with_errors', '01a2cac4-fa86-7d66-8a94-a82d6d833abc', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(16, '2026-12-31 06:23:56.615061+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp-or-halt', 'Stamp or halt 3 books', 3, 0, 0, 0, 0, 0, '', '01a2cac4-fac3-74e2-9cad-0740b40e9b58', NULL, '', '{"id":"Stamp or halt %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(17, '2026-12-31 06:23:56.641634+00', 'run.ended', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp-or-halt', 'Stamp or halt 3 books', 3, 1, 1, 0, 0, 0, 'failed', '01a2cac4-fac3-74e2-9cad-0740b40e9b58', NULL, 'The run stopped at its first problem.', '{"id":"Stamp or halt %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', '{"id":"The run stopped at its first problem."}', NULL),
	(18, '2026-12-31 06:23:56.678497+00', 'approval.requested', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp-if-approved', 'Stamp if approved 1 book', 1, 0, 0, 0, 0, 0, '', NULL, '01a2cac4-fb01-7683-94e0-65c0e39027ee', '', '{"id":"Stamp if approved %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":1}]}},{"t":{"id":"book","counted":{"n":1,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(19, '2026-12-31 06:23:56.698702+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 3 books', 3, 0, 0, 0, 0, 0, '', '01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(20, '2026-12-31 06:23:56.717094+00', 'run.pause_asked', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 3 books', 3, 0, 0, 0, 0, 0, '', '01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(21, '2026-12-31 06:23:56.766148+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 3 books', 3, 0, 0, 0, 0, 0, '', '01a2cac4-fb5a-7b06-9a92-071ccdaca9b5', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(22, '2026-12-31 06:23:56.786805+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'send', 'Send 3 books', 3, 0, 0, 0, 0, 0, '', '01a2cac4-fb70-77af-adb2-714435fca2fc', NULL, '', '{"id":"Send %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":3}]}},{"t":{"id":"books","counted":{"n":3,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(23, '2026-12-31 06:23:56.838674+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'stamp', 'Stamp 2 books', 2, 0, 0, 0, 0, 0, '', '01a2cac4-fba1-7c49-be19-3ec7ae86404d', NULL, '', '{"id":"Stamp %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"books","counted":{"n":2,"many":"books"},"label":true}}]}}],"label":true}', NULL, NULL),
	(24, '2026-12-31 06:23:56.888761+00', 'run.submitted', '1', 'Town', '1', 'Clerk', 'form', 'books', 'import', 'Import 2 rows', 2, 0, 0, 0, 0, 0, '', '01a2cac4-fbd6-73c9-bacd-0e67adb9be29', NULL, '', '{"id":"Import %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"n":2}]}},{"t":{"id":"rows","counted":{"n":2,"many":"rows"},"label":true}}]}}],"label":true}', NULL, NULL);
INSERT INTO rundesk.call_gates VALUES
	('send', '2026-12-31 06:23:56.800804+00', NULL, NULL);
INSERT INTO rundesk.feed VALUES
	(1, 1, NULL, ''),
	(2, 2, '1', ''),
	(3, 3, NULL, ''),
	(4, 4, NULL, ''),
	(5, 5, '1', 'books'),
	(6, 6, '1', 'books'),
	(7, 7, '1', 'books'),
	(8, 8, '1', 'books');
INSERT INTO rundesk.feed_state VALUES
	(true, 0, 8);
INSERT INTO rundesk.file_pieces VALUES
	('a9621208-4386-4f9f-b2d1-4faeeaf300ba', 0, '\xefbbbf69642c7469746c650d0a322c52657469746c65640d0a312c52657469746c65640d0a'),
	('7a6153aa-ddd5-45df-b77d-a8438fb9c129', 0, '\x626f6f6b0a38310a38320a');
INSERT INTO rundesk.files VALUES
	('a9621208-4386-4f9f-b2d1-4faeeaf300ba', 'postgres', 'books-2026-12-31-0623.csv', 'text/csv; charset=utf-8', 37, '1', '1', '2026-12-31 06:23:56.521639+00', NULL),
	('7a6153aa-ddd5-45df-b77d-a8438fb9c129', 'postgres', 'books.csv', 'text/csv', 11, '1', '1', '2026-12-31 06:23:56.864474+00', NULL);
INSERT INTO rundesk.import_checks VALUES
	('5b9a5918-50d4-41dc-8ef7-0e43b19525db', '7a6153aa-ddd5-45df-b77d-a8438fb9c129', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"import","Placement":"resource","ParentVia":"","ParentID":"","Undo":false}', '{"Sheet":{},"Attended":true,"Zone":"UTC"}', '2026-12-31 06:23:56.869028+00', '', NULL, 0, 0, 0, 0, '{"Error":null,"Report":{"Plan":{"choices":{"encoding":"utf-8","delimiter":"comma","quote":"double","header_row":1,"columns":{"book":1}},"header":["book"],"rows":2,"width":1,"revision":1,"sound_at_start":2},"Detected":{"Format":"csv","encoding":"utf-8","delimiter":"comma","quote":"double","header_row":1,"Worksheets":null,"Ambiguities":null},"Columns":[{"Field":"book","Label":"Book","Required":true,"Column":1,"Convention":"","Alternatives":[{"Value":"decimal-point","Label":{"id":"Decimal point (1,234.56)"}},{"Value":"decimal-comma","Label":{"id":"Decimal comma (1.234,56)"}}]}],"Ignored":null,"Questions":null,"Blockers":null,"Preview":[{"Number":2,"Values":["81"],"Problem":{"id":""},"Unread":null},{"Number":3,"Values":["82"],"Problem":{"id":""},"Unread":null}],"Problems":null,"ProblemRows":0,"FirstRow":["81"],"ColumnsDropped":false,"Mapping":{"header_digest":"92719fe0cf8cd515","columns":{},"headers":{}},"Recalled":null},"FileHash":"c804267d5581a9390b05775706bc1bc7d06fd36e81d02ded28f68608f8272c3f","Counts":null}', true);
INSERT INTO rundesk.memberships VALUES
	(1, 1, 'clerk');
INSERT INTO rundesk.migrations VALUES
	(1, 0, true, '2026-12-31 06:23:55.859126'),
	(2, 3, true, '2026-12-31 06:23:55.861899');
INSERT INTO rundesk.preferences VALUES
	('1', 'en', false, false);
INSERT INTO rundesk.river_job VALUES
	(2, 'completed', 1, 1, '2026-12-31 06:23:56.328515+00', '2026-12-31 06:23:56.296806+00', '2026-12-31 06:23:56.349124+00', '2026-12-31 06:23:56.296806+00', 1, '{"run_id": "01a2cac4-f987-75af-aede-f1866ab9329c", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(3, 'completed', 1, 1, '2026-12-31 06:23:56.39949+00', '2026-12-31 06:23:56.394745+00', '2026-12-31 06:23:56.454867+00', '2026-12-31 06:23:56.394745+00', 1, '{"run_id": "01a2cac4-f9e9-7d95-b648-3c63799faee3", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(4, 'completed', 1, 1, '2026-12-31 06:23:56.510788+00', '2026-12-31 06:23:56.507169+00', '2026-12-31 06:23:56.532059+00', '2026-12-31 06:23:56.507169+00', 1, '{"run_id": "01a2cac4-fa59-7c98-a68c-3d6da9663c5e", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(5, 'completed', 1, 1, '2026-12-31 06:23:56.555521+00', '2026-12-31 06:23:56.551907+00', '2026-12-31 06:23:56.571004+00', '2026-12-31 06:23:56.551907+00', 1, '{"run_id": "01a2cac4-fa86-7d66-8a94-a82d6d833abc", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(8, 'running', 1, 1, '2026-12-31 06:23:56.767037+00', '2026-12-31 06:23:56.763988+00', NULL, '2026-12-31 06:23:56.763988+00', 1, '{"run_id": "01a2cac4-fb5a-7b06-9a92-071ccdaca9b5", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(9, 'running', 1, 1, '2026-12-31 06:23:56.787475+00', '2026-12-31 06:23:56.785303+00', NULL, '2026-12-31 06:23:56.785303+00', 1, '{"run_id": "01a2cac4-fb70-77af-adb2-714435fca2fc", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(10, 'available', 0, 1, NULL, '2026-12-31 06:23:56.835542+00', NULL, '2026-12-31 06:24:46.833842+00', 1, '{"run_id": "01a2cac4-fba1-7c49-be19-3ec7ae86404d", "lock_version": 0}', NULL, NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(6, 'completed', 1, 1, '2026-12-31 06:23:56.616137+00', '2026-12-31 06:23:56.612678+00', '2026-12-31 06:23:56.642138+00', '2026-12-31 06:23:56.612678+00', 1, '{"run_id": "01a2cac4-fac3-74e2-9cad-0740b40e9b58", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(7, 'completed', 1, 1, '2026-12-31 06:23:56.699685+00', '2026-12-31 06:23:56.696825+00', '2026-12-31 06:23:56.724609+00', '2026-12-31 06:23:56.696825+00', 1, '{"run_id": "01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3", "lock_version": 0}', '{vm_2026_12_31T06_23_56_314978}', NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL),
	(11, 'available', 0, 1, NULL, '2026-12-31 06:23:56.886856+00', NULL, '2026-12-31 06:24:46.886292+00', 1, '{"run_id": "01a2cac4-fbd6-73c9-bacd-0e67adb9be29", "lock_version": 0}', NULL, NULL, 'rundesk_run', '{}', 'default', '{}', NULL, NULL);
INSERT INTO rundesk.river_leader VALUES
	('2026-12-31 06:23:56.328467+00', '2026-12-31 06:24:11.328467+00', 'vm_2026_12_31T06_23_56_314978', 'default');
INSERT INTO rundesk.river_migration VALUES
	('main', 1, '2026-12-31 06:23:55.747859+00'),
	('main', 2, '2026-12-31 06:23:55.754096+00'),
	('main', 3, '2026-12-31 06:23:55.763358+00'),
	('main', 4, '2026-12-31 06:23:55.764803+00'),
	('main', 5, '2026-12-31 06:23:55.768054+00'),
	('main', 6, '2026-12-31 06:23:55.774247+00'),
	('main', 7, '2026-12-31 06:23:55.775806+00'),
	('main', 8, '2026-12-31 06:23:55.780871+00');
INSERT INTO rundesk.river_queue VALUES
	('rundesk-follow-up', '2026-12-31 06:23:56.31754+00', '{}', NULL, '2026-12-31 06:23:56.31754+00'),
	('default', '2026-12-31 06:23:56.318996+00', '{}', NULL, '2026-12-31 06:23:56.318996+00');
INSERT INTO rundesk.run_changes VALUES
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', 1, 1, '{1}', '[{"p":0,"k":"1","b":{"title":"Book 1"},"a":{"title":"Retitled"}}]', 1, NULL, '2026-12-31 06:23:56.440528+00'),
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', 2, 1, '{2}', '[{"p":1,"k":"2","b":{"title":"Book 2"},"a":{"title":"Retitled"}}]', 2, NULL, '2026-12-31 06:23:56.447645+00');
INSERT INTO rundesk.run_events OVERRIDING SYSTEM VALUE VALUES
	('01a2cac4-f956-7ab4-bea0-cf747cf11fa4', 1, 'queued', 'Clerk', '2026-12-31 06:23:56.254684+00'),
	('01a2cac4-f956-7ab4-bea0-cf747cf11fa4', 2, 'cancelled', 'Clerk', '2026-12-31 06:23:56.282516+00'),
	('01a2cac4-f987-75af-aede-f1866ab9329c', 3, 'queued', 'Clerk', '2026-12-31 06:23:56.298777+00'),
	('01a2cac4-f987-75af-aede-f1866ab9329c', 4, 'expired', '', '2026-12-31 06:23:56.363787+00'),
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', 5, 'queued', 'Clerk', '2026-12-31 06:23:56.397004+00'),
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', 6, 'started', '', '2026-12-31 06:23:56.404564+00'),
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', 7, 'completed', '', '2026-12-31 06:23:56.451229+00'),
	('01a2cac4-fa59-7c98-a68c-3d6da9663c5e', 8, 'queued', 'Clerk', '2026-12-31 06:23:56.509454+00'),
	('01a2cac4-fa59-7c98-a68c-3d6da9663c5e', 9, 'started', '', '2026-12-31 06:23:56.51394+00'),
	('01a2cac4-fa59-7c98-a68c-3d6da9663c5e', 10, 'completed', '', '2026-12-31 06:23:56.526852+00'),
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', 11, 'queued', 'Clerk', '2026-12-31 06:23:56.554252+00'),
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', 12, 'started', '', '2026-12-31 06:23:56.55765+00'),
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', 13, 'completed', '', '2026-12-31 06:23:56.569441+00'),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 14, 'queued', 'Clerk', '2026-12-31 06:23:56.61476+00'),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 15, 'started', '', '2026-12-31 06:23:56.618707+00'),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 16, 'failed', '', '2026-12-31 06:23:56.6406+00'),
	('01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', 17, 'queued', 'Clerk', '2026-12-31 06:23:56.698401+00'),
	('01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', 18, 'started', '', '2026-12-31 06:23:56.704096+00'),
	('01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', 19, 'paused', 'Clerk', '2026-12-31 06:23:56.724037+00'),
	('01a2cac4-fb5a-7b06-9a92-071ccdaca9b5', 20, 'queued', 'Clerk', '2026-12-31 06:23:56.765796+00'),
	('01a2cac4-fb5a-7b06-9a92-071ccdaca9b5', 21, 'started', '', '2026-12-31 06:23:56.769928+00'),
	('01a2cac4-fb70-77af-adb2-714435fca2fc', 22, 'queued', 'Clerk', '2026-12-31 06:23:56.786609+00'),
	('01a2cac4-fb70-77af-adb2-714435fca2fc', 23, 'started', '', '2026-12-31 06:23:56.790555+00'),
	('01a2cac4-fba1-7c49-be19-3ec7ae86404d', 24, 'queued', 'Clerk', '2026-12-31 06:23:56.838419+00'),
	('01a2cac4-fbd6-73c9-bacd-0e67adb9be29', 25, 'queued', 'Clerk', '2026-12-31 06:23:56.888558+00');
INSERT INTO rundesk.run_failure_groups VALUES
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', 'b206f157-bfcd-56a8-afef-5f2c325d87d7', 'failed', 'The book is lost.', 1, 1, '{"id":"The book is lost."}'),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 'b206f157-bfcd-56a8-afef-5f2c325d87d7', 'failed', 'The book is lost.', 1, 1, '{"id":"The book is lost."}');
INSERT INTO rundesk.run_failures VALUES
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', 1, '9', 'failed', 'The book is lost.', '', 'b206f157-bfcd-56a8-afef-5f2c325d87d7', '2026-12-31 06:23:56.567502+00'),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 1, '19', 'failed', 'The book is lost.', '', 'b206f157-bfcd-56a8-afef-5f2c325d87d7', '2026-12-31 06:23:56.638719+00');
INSERT INTO rundesk.run_files VALUES
	('01a2cac4-fa59-7c98-a68c-3d6da9663c5e', 'a9621208-4386-4f9f-b2d1-4faeeaf300ba'),
	('01a2cac4-fbd6-73c9-bacd-0e67adb9be29', '7a6153aa-ddd5-45df-b77d-a8438fb9c129');
INSERT INTO rundesk.runs VALUES
	('01a2cac4-f956-7ab4-bea0-cf747cf11fa4', '32efc6b7-b631-4b59-b0cb-efcb7831c135', '8f4d26bbf63349c2a81cf1c1d6cf15cd871729ef330bd1ce82c6aa5308b4199d', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, '32efc6b7-b631-4b59-b0cb-efcb7831c135', NULL, '', '01a2cac4-f956-7ab4-bea0-cf747cf11fa4', NULL, 0, 'cancelled', 1, 0, 0, NULL, NULL, '', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', NULL, 0, 0, 0, '2026-12-31 06:23:56.248644+00', NULL, '2026-12-31 06:23:56.248644+00', '2027-01-01 06:23:56.248644+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 06:23:56.28212+00', NULL, false, '{"id":"Chosen one by one"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, NULL, 0, 0, 0, NULL),
	('01a2cac4-f987-75af-aede-f1866ab9329c', 'a3349db4-cf1c-4853-8194-799dbef7e211', '8f4d26bbf63349c2a81cf1c1d6cf15cd871729ef330bd1ce82c6aa5308b4199d', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, 'a3349db4-cf1c-4853-8194-799dbef7e211', NULL, '', '01a2cac4-f987-75af-aede-f1866ab9329c', NULL, 0, 'expired', 1, 0, 0, NULL, NULL, '', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, 'The run waited too long for a worker. None took it from the queue “default”.', '', 'default', NULL, 0, 0, 0, '2026-12-31 06:23:56.29664+00', NULL, '2026-12-31 06:23:56.29664+00', '2026-12-31 06:23:56.312616+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 06:23:56.363119+00', NULL, true, '{"id":"Chosen one by one"}', NULL, NULL, NULL, NULL, NULL, '{"id":"The run waited too long for a worker. %s","args":[{"t":{"id":"None took it from the queue “%s”.","args":[{"s":"default"}]}}]}', NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, NULL, 0, 0, 0, NULL),
	('01a2cac4-f9e9-7d95-b648-3c63799faee3', '41f9b297-83e7-4cd2-b626-b777e87e2b22', '77b2edf471454e5abc6bd101ac5f7d57fd1a13ee7b023ea9def14ccead00a26e', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'retitle', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Retitle {}', 'book', 'books', 'Chosen one by one', 'edit', 'retitle', 'halt', false, '{}', NULL, 'null', NULL, '41f9b297-83e7-4cd2-b626-b777e87e2b22', NULL, '', '01a2cac4-f9e9-7d95-b648-3c63799faee3', NULL, 2592000000, 'completed', 2, 0, 0, NULL, NULL, '', 2, 2, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', NULL, 86400000, 47, 3600000, '2026-12-31 06:23:56.394598+00', NULL, '2026-12-31 06:23:56.394598+00', '2027-01-01 06:23:56.394598+00', NULL, '2026-12-31 06:23:56.403558+00', '2026-12-31 06:23:56.403558+00', NULL, '2026-12-31 06:23:56.44824+00', '2026-12-31 06:23:56.450291+00', NULL, true, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.403558+00', 19931, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fa59-7c98-a68c-3d6da9663c5e', 'a4ea4799-dc9c-433a-88d8-860f7de5e2d6', 'fed1005dc47558b2960b9ef5b01aa3f8cdedf26a95534f48bb431abea169b3ac', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'export', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Export {}', 'book', 'books', 'Chosen one by one', 'opaque+revised', 'export.release_test.Book', 'continue', true, '{"format": ["csv"], "columns": ["id", "title"]}', NULL, '[{"name": "format", "text": ["CSV"], "label": "Format", "messages": [{"id": "CSV", "label": true}]}, {"name": "columns", "text": ["ID", "Title"], "label": "Columns", "messages": [{"id": "ID", "label": true}, {"id": "Title", "label": true}]}]', NULL, 'a4ea4799-dc9c-433a-88d8-860f7de5e2d6', NULL, '', '01a2cac4-fa59-7c98-a68c-3d6da9663c5e', NULL, 0, 'completed', 2, 0, 0, NULL, NULL, '', 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 2, 0, NULL, NULL, '{"file":{"id":"a9621208-4386-4f9f-b2d1-4faeeaf300ba","name":"books-2026-12-31-0623.csv","content_type":"text/csv; charset=utf-8","size":37}}', '', '', 'default', NULL, 86400000, 13, 3600000, '2026-12-31 06:23:56.50705+00', NULL, '2026-12-31 06:23:56.50705+00', '2027-01-01 06:23:56.50705+00', NULL, '2026-12-31 06:23:56.513547+00', '2026-12-31 06:23:56.513547+00', NULL, '2026-12-31 06:23:56.516434+00', '2026-12-31 06:23:56.526394+00', NULL, true, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.513547+00', NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fa86-7d66-8a94-a82d6d833abc', '23d29cf1-00fe-4e76-9393-c0842c049768', 'ec1e0ce165a394951bc453531c33df5321bf3de482db5bd80b30696b391fd69a', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, '23d29cf1-00fe-4e76-9393-c0842c049768', NULL, '', '01a2cac4-fa86-7d66-8a94-a82d6d833abc', NULL, 0, 'completed', 2, 0, 0, NULL, NULL, '', 2, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', NULL, 86400000, 12, 3600000, '2026-12-31 06:23:56.551852+00', NULL, '2026-12-31 06:23:56.551852+00', '2027-01-01 06:23:56.551852+00', NULL, '2026-12-31 06:23:56.55743+00', '2026-12-31 06:23:56.55743+00', NULL, '2026-12-31 06:23:56.566184+00', '2026-12-31 06:23:56.569099+00', NULL, true, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.55743+00', 19931, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fac3-74e2-9cad-0740b40e9b58', 'c8de82bd-b51a-48c6-9d23-65cba7294f22', 'ec1e0ce165a394951bc453531c33df5321bf3de482db5bd80b30696b391fd69a', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp-or-halt', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp or halt {}', 'book', 'books', 'Chosen one by one', 'per_record', 'halt', 'halt', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, 'c8de82bd-b51a-48c6-9d23-65cba7294f22', NULL, '', '01a2cac4-fac3-74e2-9cad-0740b40e9b58', NULL, 0, 'failed', 2, 0, 0, NULL, NULL, '', 3, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, 'The run stopped at its first problem.', 'Book 19: The book is lost.', 'default', NULL, 86400000, 22, 3600000, '2026-12-31 06:23:56.612589+00', NULL, '2026-12-31 06:23:56.612589+00', '2027-01-01 06:23:56.612589+00', NULL, '2026-12-31 06:23:56.618416+00', '2026-12-31 06:23:56.618416+00', NULL, '2026-12-31 06:23:56.638178+00', '2026-12-31 06:23:56.64022+00', NULL, true, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.618416+00', 19931, NULL, '{"id":"The run stopped at its first problem."}', '{"id":"%s: %s","args":[{"t":{"id":"%s %s","args":[{"t":{"id":"%s","args":[{"t":{"id":"book","label":true},"capital":true}]}},{"s":"19"}]}},{"t":{"id":"The book is lost."}}]}', 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', 'c6673a0a-2093-4c4e-aa66-fd7340d32b60', 'ec1e0ce165a394951bc453531c33df5321bf3de482db5bd80b30696b391fd69a', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, 'c6673a0a-2093-4c4e-aa66-fd7340d32b60', NULL, '', '01a2cac4-fb17-7a52-8d1a-cfb99fb4bec3', NULL, 0, 'paused', 2, 0, 0, NULL, NULL, '', 3, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', NULL, 86400000, 19, 3600000, '2026-12-31 06:23:56.696718+00', NULL, '2026-12-31 06:23:56.696718+00', '2027-01-01 06:23:56.722786+00', '2026-12-31 06:23:56.722787+00', '2026-12-31 06:23:56.70386+00', '2026-12-31 06:23:56.70386+00', NULL, '2026-12-31 06:23:56.71868+00', NULL, NULL, false, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.70386+00', 19926, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fb5a-7b06-9a92-071ccdaca9b5', 'd5fae10c-c4ba-4a7f-82a1-6e3526f85e08', 'ec1e0ce165a394951bc453531c33df5321bf3de482db5bd80b30696b391fd69a', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, 'd5fae10c-c4ba-4a7f-82a1-6e3526f85e08', NULL, '', '01a2cac4-fb5a-7b06-9a92-071ccdaca9b5', NULL, 0, 'running', 1, 0, 0, NULL, NULL, '', 3, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', 8, 86400000, 0, 3600000, '2026-12-31 06:23:56.763912+00', NULL, '2026-12-31 06:23:56.763912+00', '2027-01-01 06:23:56.763912+00', NULL, '2026-12-31 06:23:56.769689+00', '2026-12-31 06:23:56.769689+00', '2026-12-31 06:24:11.769743+00', '2026-12-31 06:23:56.774777+00', NULL, NULL, false, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.769689+00', 19926, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fb70-77af-adb2-714435fca2fc', '9dc54d68-b9f6-411d-a64d-f593af82f008', 'ec1e0ce165a394951bc453531c33df5321bf3de482db5bd80b30696b391fd69a', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'send', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Send {}', 'book', 'books', 'Chosen one by one', 'external', 'send', 'continue', false, '{"by": ["1"]}', NULL, '[{"name": "by", "text": ["1"], "label": "By"}]', NULL, '9dc54d68-b9f6-411d-a64d-f593af82f008', NULL, '', '01a2cac4-fb70-77af-adb2-714435fca2fc', NULL, 0, 'running', 1, 0, 0, NULL, NULL, '', 3, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '[{"k": "62", "n": 1, "p": 1}]', NULL, NULL, '', '', 'default', 9, 86400000, 0, 3600000, '2026-12-31 06:23:56.785232+00', NULL, '2026-12-31 06:23:56.785232+00', '2027-01-01 06:23:56.785232+00', NULL, '2026-12-31 06:23:56.790094+00', '2026-12-31 06:23:56.790094+00', '2026-12-31 06:24:11.79021+00', '2026-12-31 06:23:56.810054+00', NULL, NULL, false, '{"id":"Chosen one by one"}', NULL, NULL, '2026-12-31 06:23:56.790094+00', NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, 1, 0, 0, 0, NULL),
	('01a2cac4-fba1-7c49-be19-3ec7ae86404d', 'b63e8ee6-5fd7-4ca8-878a-213677e232a6', '8b04845915879f38dbfbd3c2f04d6eb162fda59e675462e02199a68f2c792550', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'stamp', 'bulk', NULL, NULL, 'Clerk', 'Town', 'Stamp {}', 'book', 'books', 'Chosen one by one', 'per_record', 'stamp', 'continue', false, '{"by": ["5"]}', '{"word": ["a stored secret"]}', '[{"name": "by", "text": ["5"], "label": "By"}, {"name": "word", "label": "Word", "secret": true}]', NULL, 'b63e8ee6-5fd7-4ca8-878a-213677e232a6', NULL, '', '01a2cac4-fba1-7c49-be19-3ec7ae86404d', NULL, 0, 'pending', 0, 0, 0, NULL, NULL, '', 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', 10, 0, 0, 0, '2026-12-31 06:23:56.835446+00', NULL, '2026-12-31 06:23:56.835446+00', '2027-01-01 06:23:56.835446+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, '{"id":"Chosen one by one"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, NULL, 0, 0, 0, NULL),
	('01a2cac4-fbd6-73c9-bacd-0e67adb9be29', 'd2fd5e12-11fc-464b-a034-c47eda9a8e44', '2716b3f6fe7af428093f3da07a95467859b1e390ebbe4f5d368260b9fdd640e7', 'form', 'async', NULL, NULL, NULL, '1', '1', 'library', 'books', 'by-tenant', 'import', 'resource', NULL, NULL, 'Clerk', 'Town', 'Import {}', 'row', 'rows', 'books.csv', 'per_row', 'import', 'halt', false, '{"file": ["7a6153aa-ddd5-45df-b77d-a8438fb9c129"]}', NULL, '[{"name": "file", "text": ["books.csv"], "files": [{"id": "7a6153aa-ddd5-45df-b77d-a8438fb9c129", "name": "books.csv", "size": 11, "content_type": "text/csv"}], "label": "File"}]', '{"file":"7a6153aa-ddd5-45df-b77d-a8438fb9c129","zone":"UTC","plan":{"choices":{"encoding":"utf-8","delimiter":"comma","quote":"double","header_row":1,"columns":{"book":1}},"header":["book"],"rows":2,"width":1,"revision":1,"sound_at_start":2}}', NULL, NULL, '', '01a2cac4-fbd6-73c9-bacd-0e67adb9be29', NULL, 0, 'pending', 0, 0, 0, NULL, NULL, '', 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, '', '', 'default', 11, 0, 0, 0, '2026-12-31 06:23:56.886795+00', NULL, '2026-12-31 06:23:56.886795+00', '2027-01-01 06:23:56.886795+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, 0, '', NULL, NULL, NULL, 0, 0, 0, NULL);
INSERT INTO rundesk.schema_versions VALUES
	(1, 0, true, '2026-12-31 06:23:55.783741'),
	(2, 1, true, '2026-12-31 06:23:55.78638'),
	(3, 2, true, '2026-12-31 06:23:55.786748');
INSERT INTO rundesk.selection_packs VALUES
	('32efc6b7-b631-4b59-b0cb-efcb7831c135', 0, '{21}', NULL, '21', '21'),
	('a3349db4-cf1c-4853-8194-799dbef7e211', 0, '{95}', NULL, '95', '95'),
	('41f9b297-83e7-4cd2-b626-b777e87e2b22', 0, '{1,2}', NULL, '1', '2'),
	('a4ea4799-dc9c-433a-88d8-860f7de5e2d6', 0, '{2,1}', NULL, '-9223372036854775808', '9223372036854775807'),
	('23d29cf1-00fe-4e76-9393-c0842c049768', 0, '{8,9}', NULL, '8', '9'),
	('c8de82bd-b51a-48c6-9d23-65cba7294f22', 0, '{18,19,20}', NULL, '18', '20'),
	('c45f998e-8734-430c-b710-42fdac03f9fb', 0, '{91}', NULL, '91', '91'),
	('c6673a0a-2093-4c4e-aa66-fd7340d32b60', 0, '{41,42,43}', NULL, '41', '43'),
	('d5fae10c-c4ba-4a7f-82a1-6e3526f85e08', 0, '{51,52,53}', NULL, '51', '53'),
	('9dc54d68-b9f6-411d-a64d-f593af82f008', 0, '{61,62,63}', NULL, '61', '63'),
	('b63e8ee6-5fd7-4ca8-878a-213677e232a6', 0, '{71,72}', NULL, '71', '72');
INSERT INTO rundesk.selections VALUES
	('32efc6b7-b631-4b59-b0cb-efcb7831c135', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 1, 1, 0, 0, true, '[{"key": "21", "title": "Book 21"}]', 'null', '2026-12-31 06:23:56.221052+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('a3349db4-cf1c-4853-8194-799dbef7e211', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 1, 1, 0, 0, true, '[{"key": "95", "title": "Book 95"}]', 'null', '2026-12-31 06:23:56.284607+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('41f9b297-83e7-4cd2-b626-b777e87e2b22', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"retitle","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 2, 2, 0, 0, true, '[{"key": "1", "title": "Book 1"}, {"key": "2", "title": "Book 2"}]', 'null', '2026-12-31 06:23:56.385496+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('a4ea4799-dc9c-433a-88d8-860f7de5e2d6', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"export","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 2, 2, 0, 0, true, '[{"key": "1", "title": "Book 1"}, {"key": "2", "title": "Book 2"}]', 'null', '2026-12-31 06:23:56.49132+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('23d29cf1-00fe-4e76-9393-c0842c049768', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 2, 2, 0, 0, true, '[{"key": "8", "title": "Book 8"}, {"key": "9", "title": "Book 9"}]', 'null', '2026-12-31 06:23:56.542008+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('c8de82bd-b51a-48c6-9d23-65cba7294f22', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp-or-halt","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 3, 3, 0, 0, true, '[{"key": "18", "title": "Book 18"}, {"key": "19", "title": "Book 19"}, {"key": "20", "title": "Book 20"}]', 'null', '2026-12-31 06:23:56.600529+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('c45f998e-8734-430c-b710-42fdac03f9fb', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp-if-approved","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 1, 1, 0, 0, true, '[{"key": "91", "title": "Book 91"}]', 'null', '2026-12-31 06:23:56.665502+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('c6673a0a-2093-4c4e-aa66-fd7340d32b60', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 3, 3, 0, 0, true, '[{"key": "41", "title": "Book 41"}, {"key": "42", "title": "Book 42"}, {"key": "43", "title": "Book 43"}]', 'null', '2026-12-31 06:23:56.688379+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('d5fae10c-c4ba-4a7f-82a1-6e3526f85e08', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 3, 3, 0, 0, true, '[{"key": "51", "title": "Book 51"}, {"key": "52", "title": "Book 52"}, {"key": "53", "title": "Book 53"}]', 'null', '2026-12-31 06:23:56.753325+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('9dc54d68-b9f6-411d-a64d-f593af82f008', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"send","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 3, 3, 0, 0, true, '[{"key": "61", "title": "Book 61"}, {"key": "62", "title": "Book 62"}, {"key": "63", "title": "Book 63"}]', 'null', '2026-12-31 06:23:56.777329+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL),
	('b63e8ee6-5fd7-4ca8-878a-213677e232a6', '{"ActorID":"1","TenantID":"1","Portal":"library","Resource":"books","Policy":"by-tenant","Action":"stamp","Placement":"bulk","ParentVia":"","ParentID":"","Undo":false}', 'Chosen one by one', 2, 2, 0, 0, true, '[{"key": "71", "title": "Book 71"}, {"key": "72", "title": "Book 72"}]', 'null', '2026-12-31 06:23:56.818573+00', NULL, '{"id":"Chosen one by one"}', NULL, NULL);
INSERT INTO rundesk.sessions VALUES
	('\xa01cc3f02d21315648a362fc2328cf83dd5152fde4dd4962899aecfa4ffaf192', '\x7b22646561646c696e65223a22323032372d30312d30375430363a32333a35362e32313738383334375a222c2276616c756573223a7b227374616d70223a226635383766626564633563323834663933626263303338376432343431663931222c2275736572223a2231222c22776179735f6261636b223a225b7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d663935362d376162342d626561302d6366373437636631316661345c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d663938372d373561662d616564652d6631383636616239333239635c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d663965392d376439352d623634382d3363363337393966616565335c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666135392d376339382d613638632d3364366461393636336335655c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666138362d376436362d386139342d6138326436643833336162635c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666163332d373465322d396361642d3037343062343065396235385c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f617070726f76616c732f30316132636163342d666230312d373638332d393465302d3635633065333930323765655c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666231372d376135322d386431612d6366623939666234626563335c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666235612d376230362d396139322d3037316363646163613962355c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666237302d373761662d616462322d3731343433356663613266635c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666261312d376334392d626531392d3365633761653836343034645c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d2c7b5c2266726f6d5c223a5c222f742f746f776e2f72756e732f30316132636163342d666264362d373363392d626163642d3065363761646239626532395c222c5c22746f5c223a5c222f742f746f776e2f626f6f6b735c222c5c226c6162656c5c223a5c224261636b20746f20626f6f6b735c227d5d227d7d', '2027-01-07 06:23:56.217883+00');
INSERT INTO rundesk.sign_in_tries VALUES
	('\xa15c9f518da60f6e69e3d5c2f986dc42fec4073cccab1817934a5ca28f03753d', 0, '2026-12-31 06:38:56.135701+00'),
	('\x6b55531d063a115313207f0e93989561a7b805f1efbab1080e641299ebe4b0fd', 0, '2026-12-31 06:38:56.135915+00');
INSERT INTO rundesk.tenants OVERRIDING SYSTEM VALUE VALUES
	(1, 'town', 'Town', '2026-12-31 06:23:55.966919+00');
INSERT INTO rundesk.tokens OVERRIDING SYSTEM VALUE VALUES
	(1, '\xcdb5bb42f483f3f895b71e3c6e486733066207ae6f5eafc51061707c19c88e88', 1, 1, 'fixture', '2026-12-31 06:23:56.131684+00', NULL, 'null', NULL, NULL, NULL);
INSERT INTO rundesk.unplaced_events VALUES
	(9, '1', 'books'),
	(10, '1', 'books'),
	(11, '1', 'books'),
	(12, '1', 'books'),
	(13, '1', 'books'),
	(14, '1', 'books'),
	(15, '1', 'books'),
	(16, '1', 'books'),
	(17, '1', 'books'),
	(18, '1', 'books'),
	(19, '1', 'books'),
	(20, '1', 'books'),
	(21, '1', 'books'),
	(22, '1', 'books'),
	(23, '1', 'books'),
	(24, '1', 'books');
INSERT INTO rundesk.users OVERRIDING SYSTEM VALUE VALUES
	(1, 'clerk@example.com', 'Clerk', '$argon2id$v=19$m=19456,t=2,p=1$QTJQVVEzVTZIV1o0VFBGSg$JgPmtMZHNi74f5Foy31enjNMgj2ApsbAmCevE5zRn1I', false, 'UTC', false, 0, '2026-12-31 06:23:55.968877+00'),
	(2, 'admin@example.com', 'Admin', '$argon2id$v=19$m=19456,t=2,p=1$TjdOVktCWk1KT0FYTVZISA$VJp2casy7uGkOVR7yNeJWN6J+CEEOFeN6OI0nsJ+7pE', true, 'UTC', false, 0, '2026-12-31 06:23:56.047785+00');
SELECT pg_catalog.setval('rundesk.audit_log_id_seq', 24, true);
SELECT pg_catalog.setval('rundesk.chunk_numbers', 2, true);
SELECT pg_catalog.setval('rundesk.deliveries_id_seq', 1, false);
SELECT pg_catalog.setval('rundesk.journal_counts_id_seq', 1, false);
SELECT pg_catalog.setval('rundesk.journal_staging_number_seq', 1, false);
SELECT pg_catalog.setval('rundesk.migrations_id_seq', 2, true);
SELECT pg_catalog.setval('rundesk.river_job_id_seq', 11, true);
SELECT pg_catalog.setval('rundesk.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('rundesk.run_events_id_seq', 25, true);
SELECT pg_catalog.setval('rundesk.saved_views_id_seq', 1, false);
SELECT pg_catalog.setval('rundesk.schedule_occurrences_id_seq', 1, false);
SELECT pg_catalog.setval('rundesk.schema_versions_id_seq', 3, true);
SELECT pg_catalog.setval('rundesk.tenants_id_seq', 1, true);
SELECT pg_catalog.setval('rundesk.tokens_id_seq', 1, true);
SELECT pg_catalog.setval('rundesk.users_id_seq', 2, true);
ALTER TABLE ONLY public.books
    ADD CONSTRAINT books_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rundesk.approval_rules
    ADD CONSTRAINT approval_rules_approval_id_key UNIQUE (approval_id);
ALTER TABLE ONLY rundesk.approval_rules
    ADD CONSTRAINT approval_rules_pkey PRIMARY KEY (id);
ALTER TABLE rundesk.approvals
    ADD CONSTRAINT approvals_not_ones_own CHECK (((approver_id <> initiator_id) OR (approver_id IS NULL) OR ((((token_review -> 'approver_ids'::text) @> to_jsonb(initiator_id)) AND ((state = 'denied'::text) OR ((token_review -> 'action_needs_approval'::text) = 'false'::jsonb))) IS TRUE))) NOT VALID;
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_one_per_token UNIQUE (initiator_id, token);
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_run_id_key UNIQUE (run_id);
ALTER TABLE rundesk.approvals
    ADD CONSTRAINT approvals_token_reviewed CHECK (((state <> 'approved'::text) OR (token_review IS NULL) OR ((token_review ->> 'approved_by_id'::text) IS NOT NULL))) NOT VALID;
ALTER TABLE ONLY rundesk.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.call_gates
    ADD CONSTRAINT call_gates_pkey PRIMARY KEY (run_type);
ALTER TABLE ONLY rundesk.deliveries
    ADD CONSTRAINT deliveries_channel_subject_key UNIQUE (channel, subject);
ALTER TABLE ONLY rundesk.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.export_mark_packs
    ADD CONSTRAINT export_mark_packs_pkey PRIMARY KEY (export_id, number);
ALTER TABLE ONLY rundesk.export_marks
    ADD CONSTRAINT export_marks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.feed
    ADD CONSTRAINT feed_pkey PRIMARY KEY (place);
ALTER TABLE ONLY rundesk.feed_readers
    ADD CONSTRAINT feed_readers_pkey PRIMARY KEY (channel);
ALTER TABLE ONLY rundesk.feed_state
    ADD CONSTRAINT feed_state_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY rundesk.file_pieces
    ADD CONSTRAINT file_pieces_pkey PRIMARY KEY (file_id, number);
ALTER TABLE ONLY rundesk.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.import_check_packs
    ADD CONSTRAINT import_check_packs_pkey PRIMARY KEY (check_id, last_row);
ALTER TABLE ONLY rundesk.import_checks
    ADD CONSTRAINT import_checks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.import_mappings
    ADD CONSTRAINT import_mappings_pkey PRIMARY KEY (import, header_digest);
ALTER TABLE ONLY rundesk.journal_counts
    ADD CONSTRAINT journal_counts_pkey PRIMARY KEY (run_id, table_name, lane);
ALTER TABLE ONLY rundesk.journal_rows
    ADD CONSTRAINT journal_rows_pkey PRIMARY KEY (table_name, row_id, run_id, chunk);
ALTER TABLE ONLY rundesk.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (user_id, tenant_id);
ALTER TABLE ONLY rundesk.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.notice_reads
    ADD CONSTRAINT notice_reads_pkey PRIMARY KEY (user_id, subject_id);
ALTER TABLE ONLY rundesk.outside_runs
    ADD CONSTRAINT outside_runs_pkey PRIMARY KEY (tenant_id, entry_id);
ALTER TABLE ONLY rundesk.password_makers
    ADD CONSTRAINT password_makers_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY rundesk.preferences
    ADD CONSTRAINT preferences_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY rundesk.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rundesk.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY rundesk.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rundesk.run_changes
    ADD CONSTRAINT run_changes_pkey PRIMARY KEY (run_id, upto);
ALTER TABLE ONLY rundesk.run_events
    ADD CONSTRAINT run_events_pkey PRIMARY KEY (run_id, id);
ALTER TABLE ONLY rundesk.run_failure_groups
    ADD CONSTRAINT run_failure_groups_pkey PRIMARY KEY (run_id, id);
ALTER TABLE ONLY rundesk.run_failures
    ADD CONSTRAINT run_failures_pkey PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY rundesk.run_files
    ADD CONSTRAINT run_files_pkey PRIMARY KEY (run_id, file_id);
ALTER TABLE ONLY rundesk.run_lanes
    ADD CONSTRAINT run_lanes_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY rundesk.run_logs
    ADD CONSTRAINT run_logs_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY rundesk.run_samples
    ADD CONSTRAINT run_samples_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_approval_id_key UNIQUE (approval_id);
ALTER TABLE rundesk.runs
    ADD CONSTRAINT runs_legal_shape CHECK ((((mode = 'async'::text) AND (queued_at IS NOT NULL) AND (expires_at IS NOT NULL)) OR ((mode = 'inline'::text) AND (kind = ANY (ARRAY['inline'::text, 'inline+journal'::text])) AND (queued_at IS NULL) AND (job_id IS NULL) AND ((state = 'completed'::text) OR ((approval_id IS NOT NULL) AND (state = ANY (ARRAY['running'::text, 'failed'::text, 'cancelled'::text]))))))) NOT VALID;
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_one_per_token UNIQUE (initiator_id, token);
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.saved_views
    ADD CONSTRAINT saved_views_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.saved_views
    ADD CONSTRAINT saved_views_tenant_id_portal_resource_owner_id_name_key UNIQUE (tenant_id, portal, resource, owner_id, name);
ALTER TABLE ONLY rundesk.schedule_occurrences
    ADD CONSTRAINT schedule_occurrences_pkey PRIMARY KEY (schedule_id, id);
ALTER TABLE ONLY rundesk.schedule_occurrences
    ADD CONSTRAINT schedule_occurrences_schedule_id_due_at_key UNIQUE (schedule_id, due_at);
ALTER TABLE ONLY rundesk.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.selection_packs
    ADD CONSTRAINT selection_packs_pkey PRIMARY KEY (selection_id, number);
ALTER TABLE ONLY rundesk.selections
    ADD CONSTRAINT selections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY rundesk.sign_in_tries
    ADD CONSTRAINT sign_in_tries_pkey PRIMARY KEY (key);
ALTER TABLE ONLY rundesk.tenant_limits
    ADD CONSTRAINT tenant_limits_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY rundesk.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.tenants
    ADD CONSTRAINT tenants_slug_key UNIQUE (slug);
ALTER TABLE ONLY rundesk.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY rundesk.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rundesk.unplaced_events
    ADD CONSTRAINT unplaced_events_pkey PRIMARY KEY (entry_id);
ALTER TABLE ONLY rundesk.used_forms
    ADD CONSTRAINT used_forms_pkey PRIMARY KEY (id_hash);
ALTER TABLE ONLY rundesk.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY rundesk.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE INDEX approval_rules_live ON rundesk.approval_rules USING btree (expires_at);
CREATE INDEX approval_rules_of_initiator ON rundesk.approval_rules USING btree (initiator_id, expires_at);
CREATE INDEX approvals_closed ON rundesk.approvals USING btree (closed_at) WHERE ((closed_at IS NOT NULL) AND (run_id IS NULL));
CREATE INDEX approvals_newest ON rundesk.approvals USING btree (created_at, id);
CREATE INDEX approvals_newest_in_tenant ON rundesk.approvals USING btree (tenant_id, created_at, id);
CREATE INDEX approvals_open ON rundesk.approvals USING btree (tenant_id, expires_at) WHERE (closed_at IS NULL);
CREATE INDEX approvals_retry ON rundesk.approvals USING btree (retry_of) WHERE (retry_of IS NOT NULL);
CREATE INDEX approvals_selection ON rundesk.approvals USING btree (selection_id);
CREATE INDEX approvals_undo ON rundesk.approvals USING btree (undo_of) WHERE (undo_of IS NOT NULL);
CREATE INDEX audit_log_in_tenant ON rundesk.audit_log USING btree (tenant_id, id);
CREATE INDEX audit_log_of_approval ON rundesk.audit_log USING btree (approval_id) WHERE (approval_id IS NOT NULL);
CREATE INDEX audit_log_of_run ON rundesk.audit_log USING btree (run_id);
CREATE INDEX deliveries_due ON rundesk.deliveries USING btree (channel, due_at, id) WHERE (state = 'waiting'::text);
CREATE INDEX deliveries_expiring ON rundesk.deliveries USING btree (due_at);
CREATE INDEX deliveries_in_state ON rundesk.deliveries USING btree (channel, state, id);
CREATE INDEX export_marks_of_run ON rundesk.export_marks USING btree (run_id);
CREATE INDEX export_marks_of_table ON rundesk.export_marks USING btree (table_name, tenant_id, made_at);
CREATE INDEX feed_in_tenant ON rundesk.feed USING btree (tenant_id, place);
CREATE INDEX files_expiring ON rundesk.files USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX import_checks_of_file ON rundesk.import_checks USING btree (file_id);
CREATE INDEX import_checks_queued ON rundesk.import_checks USING btree (asked_at) WHERE (lease_until IS NOT NULL);
CREATE INDEX journal_counts_kept ON rundesk.journal_counts USING btree (run_id) WHERE rows_kept;
CREATE INDEX journal_rows_of_chunk ON rundesk.journal_rows USING btree (chunk);
CREATE INDEX journal_staging_by_xact ON rundesk.journal_staging USING btree (xact);
CREATE INDEX notice_reads_expiring ON rundesk.notice_reads USING btree (at);
CREATE INDEX packs_by_integer ON rundesk.selection_packs USING btree (selection_id, ((high_key)::bigint)) WHERE (int_keys IS NOT NULL);
CREATE INDEX packs_by_text ON rundesk.selection_packs USING btree (selection_id, high_key COLLATE "C") WHERE (text_keys IS NOT NULL);
CREATE INDEX replies_of_owner ON rundesk.replies USING btree (owner_id);
CREATE INDEX river_job_args_index ON rundesk.river_job USING gin (args);
CREATE INDEX river_job_kind ON rundesk.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON rundesk.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON rundesk.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON rundesk.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON rundesk.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND rundesk.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON rundesk.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON rundesk.river_notification USING btree (topic, id);
CREATE INDEX run_failure_groups_in_order ON rundesk.run_failure_groups USING btree (run_id, ((disposition = 'uncertain'::text)), first_position);
CREATE INDEX run_failures_in_group ON rundesk.run_failures USING btree (run_id, group_id, "position");
CREATE INDEX run_files_file ON rundesk.run_files USING btree (file_id);
CREATE INDEX runs_active ON rundesk.runs USING btree (state, queue) WHERE (finished_at IS NULL);
CREATE INDEX runs_just_finished ON rundesk.runs USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX runs_newest ON rundesk.runs USING btree (created_at, id);
CREATE INDEX runs_newest_in_tenant ON rundesk.runs USING btree (tenant_id, created_at, id);
CREATE INDEX runs_newest_of_resource ON rundesk.runs USING btree (tenant_id, resource, created_at);
CREATE UNIQUE INDEX runs_one_retry ON rundesk.runs USING btree (retry_of, retry_scope) WHERE (retry_of IS NOT NULL);
CREATE INDEX runs_selection ON rundesk.runs USING btree (selection_id);
CREATE INDEX runs_tagged ON rundesk.runs USING gin (tags jsonb_path_ops) WHERE (tags IS NOT NULL);
CREATE INDEX runs_under_rule ON rundesk.runs USING btree (rule_id) WHERE (rule_id IS NOT NULL);
CREATE INDEX runs_undo ON rundesk.runs USING btree (undo_of) WHERE (undo_of IS NOT NULL);
CREATE INDEX runs_unseen ON rundesk.runs USING btree (initiator_id, finished_at) WHERE ((finished_at IS NOT NULL) AND (NOT seen));
CREATE INDEX schedules_due ON rundesk.schedules USING btree (next_at);
CREATE INDEX schedules_failing ON rundesk.schedules USING btree (failed_at) WHERE (failed_at IS NOT NULL);
CREATE INDEX schedules_in_tenant ON rundesk.schedules USING btree (tenant_id, created_at);
CREATE INDEX schedules_planned ON rundesk.schedules USING btree (planned_at);
CREATE INDEX selections_expiring ON rundesk.selections USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX sessions_expiring ON rundesk.sessions USING btree (expires_at);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON rundesk.audit_log FOR EACH STATEMENT EXECUTE FUNCTION rundesk.refuse_audit_change();
CREATE TRIGGER follow_lanes BEFORE UPDATE ON rundesk.runs FOR EACH ROW WHEN ((new.kind ~~ '%+lanes%'::text)) EXECUTE FUNCTION rundesk.follow_lanes();
CREATE TRIGGER forget_journal_rows AFTER DELETE ON rundesk.run_changes FOR EACH ROW WHEN ((old.journal IS NOT NULL)) EXECUTE FUNCTION rundesk.forget_journal_rows();
CREATE TRIGGER keep_approved_trial BEFORE INSERT ON rundesk.runs FOR EACH ROW WHEN (((new.approval_id IS NOT NULL) AND (new.try_first = 0))) EXECUTE FUNCTION rundesk.keep_approved_trial();
CREATE TRIGGER note_event AFTER INSERT ON rundesk.audit_log FOR EACH ROW EXECUTE FUNCTION rundesk.note_event();
CREATE TRIGGER refuse_old_claim BEFORE UPDATE OF state ON rundesk.runs FOR EACH ROW WHEN (((old.state = 'pending'::text) AND (new.state = 'running'::text) AND ((new.trial_end IS NOT NULL) OR (new.rate_limit > 0)) AND (new.controlled_version IS DISTINCT FROM new.lock_version))) EXECUTE FUNCTION rundesk.refuse_old_claim();
CREATE TRIGGER refuse_old_release BEFORE INSERT ON rundesk.approvals FOR EACH ROW WHEN (((new.retry_of IS NOT NULL) AND (COALESCE(current_setting('rundesk.knows_schema'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION rundesk.refuse_old_release();
CREATE TRIGGER refuse_old_release BEFORE INSERT ON rundesk.runs FOR EACH ROW WHEN ((((new.retry_of IS NOT NULL) OR ((new.approval_id IS NOT NULL) AND (new.mode = 'inline'::text))) AND (COALESCE(current_setting('rundesk.knows_schema'::text, true), ''::text) = ''::text))) EXECUTE FUNCTION rundesk.refuse_old_release();
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_retry_of_fkey FOREIGN KEY (retry_of) REFERENCES rundesk.runs(id) ON DELETE SET NULL;
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_selection_id_fkey FOREIGN KEY (selection_id) REFERENCES rundesk.selections(id) ON DELETE SET NULL;
ALTER TABLE ONLY rundesk.approvals
    ADD CONSTRAINT approvals_undo_of_fkey FOREIGN KEY (undo_of) REFERENCES rundesk.runs(id) ON DELETE SET NULL;
ALTER TABLE ONLY rundesk.export_mark_packs
    ADD CONSTRAINT export_mark_packs_export_id_fkey FOREIGN KEY (export_id) REFERENCES rundesk.export_marks(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.export_marks
    ADD CONSTRAINT export_marks_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.import_check_packs
    ADD CONSTRAINT import_check_packs_check_id_fkey FOREIGN KEY (check_id) REFERENCES rundesk.import_checks(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.import_checks
    ADD CONSTRAINT import_checks_file_id_fkey FOREIGN KEY (file_id) REFERENCES rundesk.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.journal_counts
    ADD CONSTRAINT journal_counts_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.memberships
    ADD CONSTRAINT memberships_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES rundesk.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.memberships
    ADD CONSTRAINT memberships_user_id_fkey FOREIGN KEY (user_id) REFERENCES rundesk.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.password_makers
    ADD CONSTRAINT password_makers_user_id_fkey FOREIGN KEY (user_id) REFERENCES rundesk.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_changes
    ADD CONSTRAINT run_changes_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_events
    ADD CONSTRAINT run_events_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_failure_groups
    ADD CONSTRAINT run_failure_groups_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_failures
    ADD CONSTRAINT run_failures_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_files
    ADD CONSTRAINT run_files_file_id_fkey FOREIGN KEY (file_id) REFERENCES rundesk.files(id);
ALTER TABLE ONLY rundesk.run_files
    ADD CONSTRAINT run_files_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_lanes
    ADD CONSTRAINT run_lanes_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_logs
    ADD CONSTRAINT run_logs_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.run_samples
    ADD CONSTRAINT run_samples_run_id_fkey FOREIGN KEY (run_id) REFERENCES rundesk.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_retry_of_fkey FOREIGN KEY (retry_of) REFERENCES rundesk.runs(id) ON DELETE SET NULL;
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_selection_id_fkey FOREIGN KEY (selection_id) REFERENCES rundesk.selections(id);
ALTER TABLE ONLY rundesk.runs
    ADD CONSTRAINT runs_undo_of_fkey FOREIGN KEY (undo_of) REFERENCES rundesk.runs(id) ON DELETE SET NULL;
ALTER TABLE ONLY rundesk.schedule_occurrences
    ADD CONSTRAINT schedule_occurrences_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES rundesk.schedules(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.selection_packs
    ADD CONSTRAINT selection_packs_selection_id_fkey FOREIGN KEY (selection_id) REFERENCES rundesk.selections(id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY rundesk.tokens
    ADD CONSTRAINT tokens_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES rundesk.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY rundesk.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES rundesk.users(id) ON DELETE CASCADE;
