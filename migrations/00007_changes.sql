-- +goose Up
ALTER TABLE rundesk.runs
    ADD undo_for_ms bigint NOT NULL DEFAULT 0, -- for how long after its end the run can be undone
    ADD undo_of     uuid REFERENCES rundesk.runs ON DELETE SET NULL,
    ADD changed     bigint NOT NULL DEFAULT 0,
    DROP CONSTRAINT runs_retry_scope_check,
    ADD CHECK (retry_scope IN ('', 'unfinished', 'uncertain', 'undo'));
ALTER TABLE rundesk.approvals
    ADD undo_for_ms bigint NOT NULL DEFAULT 0,
    ADD undo_of     uuid REFERENCES rundesk.runs ON DELETE SET NULL;
CREATE INDEX runs_undo ON rundesk.runs (undo_of) WHERE undo_of IS NOT NULL;
CREATE INDEX approvals_undo ON rundesk.approvals (undo_of) WHERE undo_of IS NOT NULL;
CREATE INDEX runs_newest_of_resource ON rundesk.runs (tenant_id, resource, created_at);

-- What one chunk changed, committed with it.
CREATE TABLE rundesk.run_changes (
    run_id  uuid NOT NULL REFERENCES rundesk.runs ON DELETE CASCADE,
    upto    bigint NOT NULL, -- the position at which the chunk ended
    size    integer NOT NULL,
    keys    text[] NOT NULL,
    changes json NOT NULL,
    PRIMARY KEY (run_id, upto)
);
