-- +goose Up

-- Finds a tenant's run.from_outside entries without a new index on audit_log, whose build would hold up every run.
CREATE TABLE rundesk.outside_runs (
    tenant_id text NOT NULL,
    entry_id  bigint NOT NULL, -- of audit_log, and deleted when that entry expires
    PRIMARY KEY (tenant_id, entry_id)
);

-- A person's saved views of a list. The one with no name is their own choice of columns and page size.
CREATE TABLE rundesk.saved_views (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id  text NOT NULL, -- '' outside any tenant
    portal     text NOT NULL,
    resource   text NOT NULL,
    owner_id   text NOT NULL,
    owner_name text NOT NULL,
    name       text NOT NULL,
    shared     boolean NOT NULL,
    settings   json NOT NULL,
    UNIQUE (tenant_id, portal, resource, owner_id, name)
);

-- Pages that answered a form, kept for a short while so that a browser can go back to them.
CREATE UNLOGGED TABLE rundesk.replies (
    id         uuid PRIMARY KEY,
    owner_id   text NOT NULL,
    address    text NOT NULL,
    status     integer NOT NULL,
    body       bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX replies_of_owner ON rundesk.replies (owner_id);

-- Notices are worked out from runs and approvals. This holds only when someone last read those about one of them.
CREATE TABLE rundesk.notice_reads (
    user_id    text NOT NULL,
    subject_id uuid NOT NULL, -- of a run or of an approval
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, subject_id)
);
CREATE INDEX notice_reads_expiring ON rundesk.notice_reads (at);
-- The forms that have made a password or a token, so that sending one again makes no other.
CREATE TABLE rundesk.used_forms (
    id_hash bytea PRIMARY KEY,
    used_at timestamptz NOT NULL DEFAULT now()
);

-- Has the rest of the transaction compress with lz4, if this server can: the default method takes as long over an export
-- as all its other work. A column's own setting would be in every dump, and fail its restore on a server that cannot.
-- +goose StatementBegin
CREATE FUNCTION rundesk.prefer_lz4() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL default_toast_compression = lz4;
EXCEPTION WHEN invalid_parameter_value THEN
    NULL;
END $$;
-- +goose StatementEnd

-- Schedules

CREATE TABLE rundesk.schedules (
    id             uuid PRIMARY KEY,
    name           text,        -- of one that is declared in code
    declared_at    timestamptz, -- when a worker last had that declaration
    digest         text NOT NULL,
    initiator_id   text NOT NULL, -- its owner; '' until a declared one's has been found
    initiator_name text NOT NULL,
    tenant_id      text,
    tenant_name    text NOT NULL,
    portal         text NOT NULL,
    resource       text NOT NULL,
    action         text NOT NULL,
    action_label   text NOT NULL,
    noun           text NOT NULL,
    nouns          text NOT NULL,
    rule           json NOT NULL,
    call           json NOT NULL,
    description    json NOT NULL,
    shown_input    json,
    moves_dates    boolean NOT NULL,
    created_at     timestamptz NOT NULL,
    next_at        timestamptz, -- NULL while it is paused
    paused_by      text NOT NULL,
    planned_at     timestamptz NOT NULL,
    tries          integer NOT NULL,
    tried_at       timestamptz,
    failures       integer NOT NULL,
    failed_at      timestamptz,
    owner_refused  boolean NOT NULL
);
CREATE INDEX schedules_due ON rundesk.schedules (next_at);
CREATE INDEX schedules_planned ON rundesk.schedules (planned_at);
CREATE INDEX schedules_in_tenant ON rundesk.schedules (tenant_id, created_at);
CREATE INDEX schedules_failing ON rundesk.schedules (failed_at) WHERE failed_at IS NOT NULL;

-- The last few of each schedule's.
CREATE TABLE rundesk.schedule_occurrences (
    schedule_id  uuid NOT NULL REFERENCES rundesk.schedules ON DELETE CASCADE,
    id           bigint GENERATED ALWAYS AS IDENTITY,
    at           timestamptz NOT NULL,
    due_at       timestamptz, -- NULL if someone ran it
    started_by   text NOT NULL,
    missed_since timestamptz,
    outcome      text NOT NULL,
    reason       json NOT NULL,
    run_id       uuid,
    approval_id  uuid,
    PRIMARY KEY (schedule_id, id),
    UNIQUE (schedule_id, due_at)
);

-- The journal

-- Where the triggers on an application's tables put its rows, until the transaction that wrote them takes them out again.
CREATE UNLOGGED TABLE rundesk.journal_staging (
    xact            xid8 NOT NULL,
    call            integer NOT NULL,
    relation        oid NOT NULL,
    old_row         text NOT NULL, -- '' for no row
    new_row         text NOT NULL,
    statement_began timestamptz NOT NULL DEFAULT statement_timestamp(),
    number          bigint GENERATED ALWAYS AS IDENTITY (CACHE 10000)
) WITH (autovacuum_vacuum_scale_factor = 0, vacuum_truncate = false);
CREATE INDEX journal_staging_by_xact ON rundesk.journal_staging (xact);
-- Rows are not worth compressing for so short a stay.
ALTER TABLE rundesk.journal_staging ALTER old_row SET STORAGE EXTERNAL, ALTER new_row SET STORAGE EXTERNAL;

-- The two functions that write a row as text pin the same settings, so that one value always has one text.
-- concat uses the type's own output, where a cast could be anyone's function, run with the definer's rights.
-- +goose StatementBegin
CREATE FUNCTION rundesk.journal_row() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog, pg_temp
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 3 SET bytea_output = 'hex'
AS $$
BEGIN
    INSERT INTO rundesk.journal_staging
    VALUES (pg_current_xact_id(), current_setting('rundesk.journal')::integer, TG_RELID, concat(OLD), concat(NEW));
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION rundesk.journal_image(anyelement) RETURNS text LANGUAGE plpgsql STABLE
    SET search_path = pg_catalog, pg_temp
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 3 SET bytea_output = 'hex'
AS $$ BEGIN RETURN concat($1); END $$;
-- +goose StatementEnd

-- The table looks empty to the planner, which would then read all its dead rows each time.
CREATE FUNCTION rundesk.take_journal() RETURNS SETOF rundesk.journal_staging LANGUAGE sql SET enable_seqscan = off
    AS 'DELETE FROM rundesk.journal_staging WHERE xact = pg_current_xact_id() RETURNING *';

-- Finds the chunks that have written a row, for its history.
CREATE TABLE rundesk.journal_rows (
    run_id     uuid NOT NULL,
    chunk      bigint NOT NULL, -- the number of a row of run_changes, with which it is deleted
    table_name text COLLATE "C" NOT NULL,
    row_id     text COLLATE "C" NOT NULL,
    PRIMARY KEY (table_name, row_id, run_id, chunk)
);
CREATE INDEX journal_rows_of_chunk ON rundesk.journal_rows (chunk);

-- A function, so that a plan made while the table was small does not scan it once it is large.
CREATE FUNCTION rundesk.count_journal_rows(run uuid, of_table text, row_ids text[]) RETURNS bigint LANGUAGE sql STABLE SET enable_seqscan = off
    AS 'SELECT count((SELECT 1 FROM rundesk.journal_rows WHERE table_name = of_table AND row_id = id AND run_id = run LIMIT 1)) FROM unnest(row_ids) AS id';

-- +goose StatementBegin
CREATE FUNCTION rundesk.forget_journal_rows() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM rundesk.journal_rows WHERE chunk = OLD.number;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE SEQUENCE rundesk.chunk_numbers;

-- Lanes

-- A lane's chunks write only its own row, so that lanes never queue on the run's. This brings the run's row up to
-- date whenever it is written, and voids every lane's claim when the run changes state. It is a trigger so that
-- this holds also when the release before cancels, pauses or reaps the run.
-- +goose StatementBegin
CREATE FUNCTION rundesk.follow_lanes() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- The release before stores a retry or an undo under the kind that its own declaration has, performs an approved
-- inline call whatever kind it was asked for as, and knows of one undo for each run. This refuses what it would get
-- wrong. Later releases set rundesk.knows_schema, and do not come here.
-- +goose StatementBegin
CREATE FUNCTION rundesk.refuse_old_release() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Control

-- The release before knows of no trial and no rate limit. Its claim is refused, and it then offers the job again.
-- +goose StatementBegin
CREATE FUNCTION rundesk.refuse_old_claim() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'run % has a trial or a rate limit, which this release of Rundesk does not know: it is left for a newer worker', NEW.id;
END $$;
-- +goose StatementEnd

-- Nor does it carry the trial or the schedule of a request over to the run that it makes of it.
-- +goose StatementBegin
CREATE FUNCTION rundesk.keep_approved_trial() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.try_first := coalesce((SELECT try_first FROM rundesk.approvals WHERE id = NEW.approval_id), 0);
    NEW.schedule_id := (SELECT schedule_id FROM rundesk.approvals WHERE id = NEW.approval_id);
    NEW.trial_end := CASE WHEN NEW.try_first BETWEEN 1 AND NEW.total - 1 THEN NEW.try_first END;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- The feed, and deliveries

-- The audit log's entries in the order in which they were found to have committed. tenant_id and resource say who may read one.
CREATE TABLE rundesk.feed (
    place     bigint PRIMARY KEY,
    entry_id  bigint NOT NULL, -- of audit_log, and deleted after that entry expires
    tenant_id text,
    resource  text NOT NULL
);
CREATE INDEX feed_in_tenant ON rundesk.feed (tenant_id, place);
CREATE TABLE rundesk.unplaced_events (
    entry_id  bigint PRIMARY KEY,
    tenant_id text,
    resource  text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, vacuum_truncate = false);
-- One row. Entries up to history_end were there before the feed, and their place is their id.
CREATE TABLE rundesk.feed_state (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    history_end bigint NOT NULL,
    last_place  bigint NOT NULL
);

-- A trigger, so that the entries of the release before reach the feed too.
-- +goose StatementBegin
CREATE FUNCTION rundesk.note_event() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO rundesk.unplaced_events VALUES (NEW.id, NEW.tenant_id, NEW.resource);
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- How far webhooks and mail have each followed the feed.
CREATE TABLE rundesk.feed_readers (
    channel text PRIMARY KEY,
    place   bigint NOT NULL
);

CREATE TABLE rundesk.deliveries (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel    text NOT NULL,
    subject    text NOT NULL, -- what is to be sent: the id of an audit entry, or a notice and its reader
    entry_id   bigint GENERATED ALWAYS AS (CASE WHEN channel = 'webhook' THEN subject::bigint END) STORED,
    message_id uuid NOT NULL DEFAULT gen_random_uuid(),
    state      text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'delivered', 'failed')),
    sending    boolean NOT NULL DEFAULT false,
    due_at     timestamptz NOT NULL, -- while sending, when the worker's hold ends; once it has ended, when it did
    job_id     bigint,
    tries      integer NOT NULL DEFAULT 0,
    failures   integer NOT NULL DEFAULT 0,
    tried_at   timestamptz,
    problem    json, -- the message of the last try, if that failed
    UNIQUE (channel, subject)
);
CREATE INDEX deliveries_due ON rundesk.deliveries (channel, due_at, id) WHERE state = 'waiting';
CREATE INDEX deliveries_in_state ON rundesk.deliveries (channel, state, id);
CREATE INDEX deliveries_expiring ON rundesk.deliveries (due_at);

-- What a person has chosen for themselves. Not columns of users, since an application may have users of its own.
CREATE TABLE rundesk.preferences (
    user_id         text PRIMARY KEY,
    language        text NOT NULL DEFAULT '',
    language_chosen boolean NOT NULL DEFAULT false,
    mail_off        boolean NOT NULL DEFAULT false
);

-- ANALYZE would count every element of a pack's arrays, which is slow, and no plan needs that.
-- This lock holds up no read or write, so it can wait until PostgreSQL cancels an autovacuum for it.
ALTER TABLE rundesk.selection_packs ALTER int_keys SET STATISTICS 0, ALTER text_keys SET STATISTICS 0;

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
    PERFORM set_config('lock_timeout', '80ms', true);
    LOOP
        BEGIN
            ALTER TABLE rundesk.runs
                ADD description_message json,
                ADD waiting_for_message json,
                ADD waiting_since timestamptz,
                ADD renewed_at timestamptz,
                ADD renewed_by integer, -- the backend, for work that may be taken up as soon as that is gone
                ADD result_message json,
                ADD error_message json,
                ADD error_detail_message json;
            ALTER TABLE rundesk.approvals ADD description_message json;
            CREATE TRIGGER refuse_old_release BEFORE INSERT ON rundesk.runs FOR EACH ROW
                WHEN ((NEW.retry_of IS NOT NULL OR NEW.approval_id IS NOT NULL AND NEW.mode = 'inline')
                    AND coalesce(current_setting('rundesk.knows_schema', true), '') = '')
                EXECUTE FUNCTION rundesk.refuse_old_release();
            CREATE TRIGGER refuse_old_release BEFORE INSERT ON rundesk.approvals FOR EACH ROW
                WHEN (NEW.retry_of IS NOT NULL AND coalesce(current_setting('rundesk.knows_schema', true), '') = '')
                EXECUTE FUNCTION rundesk.refuse_old_release();
            -- match is the search and filters of a selection of records with no key.
            ALTER TABLE rundesk.selections ADD description_message json, ADD match json;
            -- A group holds the message for all its failures.
            ALTER TABLE rundesk.run_failure_groups ADD reason_message json;
            ALTER TABLE rundesk.audit_log ADD title_message json, ADD detail_message json;
            -- Under that lock no entry is being written, so each one is either history or noted.
            CREATE TRIGGER note_event AFTER INSERT ON rundesk.audit_log FOR EACH ROW EXECUTE FUNCTION rundesk.note_event();
            INSERT INTO rundesk.feed_state (history_end, last_place)
                SELECT last, last FROM (SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM rundesk.audit_log_id_seq) AS ids (last);

            -- number is taken after a chunk's last write, while it holds its locks, so it is the order in which chunks
            -- wrote any one row. journal holds the units of a journaled run, whose changes are then empty.
            ALTER TABLE rundesk.run_changes ADD number bigint, ADD journal bytea, ADD written_at timestamptz;
            ALTER TABLE rundesk.run_changes ALTER written_at SET DEFAULT clock_timestamp();
            ALTER TABLE rundesk.run_changes ALTER number SET DEFAULT nextval('rundesk.chunk_numbers');
            CREATE TRIGGER forget_journal_rows AFTER DELETE ON rundesk.run_changes
                FOR EACH ROW WHEN (OLD.journal IS NOT NULL) EXECUTE FUNCTION rundesk.forget_journal_rows();
            -- Kept beside the journal, so that a poll never reads that. It stays when the rows are deleted.
            CREATE TABLE rundesk.journal_counts (
                run_id     uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
                table_name text NOT NULL,
                lane       integer NOT NULL,
                label      text NOT NULL,
                id         bigint GENERATED ALWAYS AS IDENTITY,
                added      bigint NOT NULL,
                changed    bigint NOT NULL,
                deleted    bigint NOT NULL,
                rows_kept  boolean NOT NULL DEFAULT true,
                PRIMARY KEY (run_id, table_name, lane)
            ) WITH (fillfactor = 70);
            CREATE INDEX journal_counts_kept ON rundesk.journal_counts (run_id) WHERE rows_kept;
            -- In a run in lanes, runs.position is how far targets have been handed out. Those from a
            -- lane's position up to its until are its own, and are not settled yet.
            CREATE TABLE rundesk.run_lanes (
                run_id        uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
                number        integer NOT NULL,
                lock_version  bigint NOT NULL DEFAULT 0,
                job_id        bigint,
                lease_until   timestamptz, -- NULL unless a worker has it
                renewed_at    timestamptz,
                renewed_by    integer,
                moved_at      timestamptz,
                waiting       boolean NOT NULL DEFAULT false,
                losses_in_row integer NOT NULL DEFAULT 0,
                position      bigint NOT NULL DEFAULT 0,
                until         bigint NOT NULL DEFAULT 0,
                succeeded     bigint NOT NULL DEFAULT 0,
                failed        bigint NOT NULL DEFAULT 0,
                missing       bigint NOT NULL DEFAULT 0,
                unauthorized  bigint NOT NULL DEFAULT 0,
                changed       bigint NOT NULL DEFAULT 0,
                records_created bigint NOT NULL DEFAULT 0,
                records_updated bigint NOT NULL DEFAULT 0,
                PRIMARY KEY (run_id, number),
                CONSTRAINT run_lanes_within_range CHECK (position <= until)
            ) WITH (fillfactor = 50);
            CREATE TRIGGER follow_lanes BEFORE UPDATE ON rundesk.runs FOR EACH ROW
                WHEN (NEW.kind LIKE '%+lanes%') EXECUTE FUNCTION rundesk.follow_lanes();

            -- As it was, but that inline work may be journaled. Every stored row has passed the narrower check.
            ALTER TABLE rundesk.runs DROP CONSTRAINT runs_legal_shape, ADD CONSTRAINT runs_legal_shape CHECK (
                (mode = 'async' AND queued_at IS NOT NULL AND expires_at IS NOT NULL)
                OR (mode = 'inline' AND kind IN ('inline', 'inline+journal') AND queued_at IS NULL AND job_id IS NULL
                    AND (state = 'completed' OR approval_id IS NOT NULL AND state IN ('running', 'failed', 'cancelled')))) NOT VALID;

            ALTER TABLE rundesk.approvals ADD try_first bigint NOT NULL DEFAULT 0;
            ALTER TABLE rundesk.runs
                ADD try_first bigint NOT NULL DEFAULT 0,
                ADD trial_end bigint,                     -- no chunk passes this position until someone says to go on
                ADD rate_limit bigint NOT NULL DEFAULT 0, -- targets a second
                ADD next_turn_at timestamptz,             -- when that limit allows more
                ADD held_ms bigint NOT NULL DEFAULT 0,
                ADD pause_reason text NOT NULL DEFAULT '',
                ADD pause_reason_message json,
                ADD failures_seen_at timestamptz,         -- earlier failures have already paused the run once
                ADD controlled_version bigint;            -- the lock_version of the latest claim by a worker that knows these columns
            CREATE TRIGGER refuse_old_claim BEFORE UPDATE OF state ON rundesk.runs FOR EACH ROW
                WHEN (OLD.state = 'pending' AND NEW.state = 'running' AND (NEW.trial_end IS NOT NULL OR NEW.rate_limit > 0)
                    AND NEW.controlled_version IS DISTINCT FROM NEW.lock_version)
                EXECUTE FUNCTION rundesk.refuse_old_claim();
            CREATE TRIGGER keep_approved_trial BEFORE INSERT ON rundesk.runs FOR EACH ROW
                WHEN (NEW.approval_id IS NOT NULL AND NEW.try_first = 0) EXECUTE FUNCTION rundesk.keep_approved_trial();
            ALTER TABLE rundesk.run_failures ADD recorded_at timestamptz;
            ALTER TABLE rundesk.run_failures ALTER recorded_at SET DEFAULT statement_timestamp();
            -- How far a run had got at a bounded number of times. Apart from its row, which every chunk rewrites.
            CREATE TABLE rundesk.run_samples (
                run_id   uuid PRIMARY KEY REFERENCES rundesk.runs ON DELETE CASCADE,
                samples  json NOT NULL,
                moved_ms bigint NOT NULL -- of the latest sample that found more done
            ) WITH (fillfactor = 50);

            ALTER TABLE rundesk.runs
                ADD records_created bigint NOT NULL DEFAULT 0,
                ADD records_updated bigint NOT NULL DEFAULT 0,
                ADD rows_rejected bigint NOT NULL DEFAULT 0; -- of an import's failed rows, those that can only fail again
            -- How an import's file will be read, and what a built-in import was found to change. It goes with its file.
            CREATE TABLE rundesk.import_checks (
                id          uuid PRIMARY KEY,
                file_id     uuid NOT NULL REFERENCES rundesk.files ON DELETE CASCADE,
                subject     text NOT NULL,
                request     json NOT NULL,
                asked_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
                queue       text NOT NULL, -- empty if it is made in its request
                lease_until timestamptz, -- set while it is for a worker to make
                attempts    integer NOT NULL DEFAULT 0,
                losses      integer NOT NULL DEFAULT 0,
                rows_done   bigint NOT NULL DEFAULT 0,
                rows_total  bigint NOT NULL DEFAULT 0,
                result      json, -- NULL until it has ended
                confirmed   boolean NOT NULL DEFAULT false
            );
            CREATE INDEX import_checks_of_file ON rundesk.import_checks (file_id);
            CREATE INDEX import_checks_queued ON rundesk.import_checks (asked_at) WHERE lease_until IS NOT NULL;
            -- The rows that are not unchanged, of up to 1,000 of the file's. A run reads only the arrays.
            CREATE TABLE rundesk.import_check_packs (
                check_id    uuid NOT NULL REFERENCES rundesk.import_checks ON DELETE CASCADE,
                first_row   integer NOT NULL,
                last_row    integer NOT NULL,
                numbers     integer[] NOT NULL,
                digests     bigint[] NOT NULL,
                stale       integer[] NOT NULL DEFAULT '{}', -- those that would replace a change made since the file was exported
                lines       bytea NOT NULL,
                PRIMARY KEY (check_id, last_row)
            );
            ALTER TABLE rundesk.import_check_packs ALTER numbers SET STORAGE EXTERNAL, ALTER digests SET STORAGE EXTERNAL;
            ALTER TABLE rundesk.import_check_packs ALTER numbers SET STATISTICS 0, ALTER digests SET STATISTICS 0, ALTER stale SET STATISTICS 0;
            ALTER TABLE rundesk.run_changes ALTER keys SET STATISTICS 0;
            -- The columns that people chose for the last few headers that an import was given.
            CREATE TABLE rundesk.import_mappings (
                import        text NOT NULL, -- the tenant and the action
                header_digest text NOT NULL,
                mapping       json NOT NULL,
                used_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
                PRIMARY KEY (import, header_digest)
            );
            -- Hashes of what the last few exports of a table held, by which an import knows such a file and what has changed since.
            CREATE TABLE rundesk.export_marks (
                id         uuid PRIMARY KEY,
                run_id     uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
                table_name text NOT NULL,
                tenant_id  text NOT NULL,
                file_name  text NOT NULL,
                columns    json NOT NULL,
                made_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
                complete   boolean NOT NULL DEFAULT false
            );
            CREATE INDEX export_marks_of_run ON rundesk.export_marks (run_id);
            CREATE INDEX export_marks_of_table ON rundesk.export_marks (table_name, tenant_id, made_at);
            CREATE TABLE rundesk.export_mark_packs (
                export_id uuid NOT NULL REFERENCES rundesk.export_marks ON DELETE CASCADE,
                number    integer NOT NULL,
                marks     bytea NOT NULL,
                PRIMARY KEY (export_id, number)
            );
            ALTER TABLE rundesk.export_mark_packs ALTER marks SET STORAGE EXTERNAL;

            ALTER TABLE rundesk.runs ADD schedule_id uuid;
            ALTER TABLE rundesk.approvals ADD schedule_id uuid;
            ALTER TABLE rundesk.audit_log ADD schedule_id uuid;
            -- choice is the search, filters and exceptions of a selection whose form can be repeated.
            ALTER TABLE rundesk.selections ADD choice json;

            -- made_by holds the ids of the other users who have known a credential, which cannot decide their requests.
            ALTER TABLE rundesk.tokens ADD made_by jsonb, ADD last_used_at timestamptz;
            -- The hash of a token that has either of these is one byte longer, so the release before never finds it.
            ALTER TABLE rundesk.tokens ADD limits jsonb, ADD expires_at timestamptz;
            -- The token that a request came by. Revoking it withdraws the request.
            ALTER TABLE rundesk.approvals ADD api_token_id bigint;
            -- token_review is set if a request came by a token that names its approvers. Until one of them has approved,
            -- nothing can, a rule or the release before included. Its owner may, unless the action needs a second person.
            ALTER TABLE rundesk.approvals ADD token_review jsonb,
                DROP CONSTRAINT approvals_not_ones_own,
                ADD CONSTRAINT approvals_not_ones_own CHECK (approver_id <> initiator_id OR approver_id IS NULL
                    OR (token_review -> 'approver_ids' @> to_jsonb(initiator_id)
                        AND (state = 'denied' OR token_review -> 'action_needs_approval' = 'false')) IS TRUE) NOT VALID,
                ADD CONSTRAINT approvals_token_reviewed CHECK (
                    state <> 'approved' OR token_review IS NULL OR token_review ->> 'approved_by_id' IS NOT NULL) NOT VALID;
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
