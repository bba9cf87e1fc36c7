-- +goose Up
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
