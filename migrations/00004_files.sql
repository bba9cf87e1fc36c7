-- +goose Up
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
