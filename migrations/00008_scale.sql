-- +goose Up

-- Compressing a pack costs more than the rest of freezing it, to save 8 bytes a record at most.
ALTER TABLE rundesk.selection_packs ALTER int_keys SET STORAGE EXTERNAL;

CREATE INDEX approvals_closed ON rundesk.approvals (closed_at) WHERE closed_at IS NOT NULL AND run_id IS NULL;
CREATE INDEX runs_under_rule ON rundesk.runs (rule_id) WHERE rule_id IS NOT NULL;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION rundesk.refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('rundesk.expiring_audit_log', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'rundesk.audit_log is append-only';
END $$;
-- +goose StatementEnd

DROP INDEX rundesk.runs_unseen;
CREATE INDEX runs_unseen ON rundesk.runs (initiator_id, finished_at) WHERE finished_at IS NOT NULL AND NOT seen;

CREATE INDEX packs_by_integer ON rundesk.selection_packs (selection_id, (high_key::bigint)) WHERE int_keys IS NOT NULL;
CREATE INDEX packs_by_text ON rundesk.selection_packs (selection_id, high_key COLLATE "C") WHERE text_keys IS NOT NULL;
