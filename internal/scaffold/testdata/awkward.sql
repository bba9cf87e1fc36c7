-- Every table that gets a resource has a row. Every secret is 'hunter2'.
CREATE SCHEMA billing;
CREATE SCHEMA "Old Stuff";
CREATE EXTENSION citext;
CREATE EXTENSION hstore;

-- Types.
CREATE TYPE mood AS ENUM ('PG-13', 'so so', 'it''s "fine"');
CREATE TYPE pair AS (a integer, b text);
CREATE DOMAIN positive AS integer NOT NULL CHECK (VALUE > 0);
CREATE DOMAIN small_positive AS positive CHECK (VALUE < 100);
CREATE DOMAIN feeling AS mood;
CREATE TABLE every_type (
    id serial PRIMARY KEY, small smallint, big bigint, exact numeric, single real, twice double precision, flag boolean,
    fixed char(5), letter "char", folded citext, guid uuid, day date, moment timestamptz, local timestamp, clock time,
    zoned_clock timetz, span interval, cash money, host inet, network cidr, mac macaddr, bits bit(3), doc json, binary_doc jsonb,
    markup xml, pairs hstore, spot point, area polygon, numbers integer[], grid text[][], moods mood[], period tstzrange,
    periods int4multirange, both_parts pair, mood mood, feeling feeling, amount small_positive, object oid, class regclass,
    picture bytea, pictures bytea[], words tsvector, doubled integer GENERATED ALWAYS AS (small * 2) STORED
);
INSERT INTO every_type VALUES (1, 1, 9007199254740993, 1.50, 'NaN', 'Infinity', true, 'ab', 'x', 'Text', gen_random_uuid(), '2024-02-29',
    now(), now(), '24:00', '10:00+02', '1 mon 2 days', 12.5, '10.0.0.1', '10.0.0.0/8', '08:00:2b:01:02:03', '101', '{"a": 1}', '[null]',
    NULL, 'a=>1', '(1,2)', '((0,0),(1,1),(1,0))', '{1,NULL}', '{{a,b},{c,d}}', '{PG-13}', '[2020-01-01,)', '{[1,3)}', '(1,one)',
    'PG-13', 'so so', 7, 1, 'pg_class', '\xff00', '{"\\xff"}', 'fat cat');
INSERT INTO every_type (id, amount) VALUES (2, 1);
CREATE TABLE limits (
    id integer PRIMARY KEY, ratio numeric, valid_until timestamptz, since date, ends_at timestamp DEFAULT 'infinity', finite numeric
);
INSERT INTO limits VALUES (1, 'NaN', 'infinity', '-infinity', NULL, 1), (2, 1, now(), '2020-01-01', now(), 2);
CREATE TABLE stamps (id integer PRIMARY KEY, created_at bigint, updated_at text, deleted_at boolean);
INSERT INTO stamps VALUES (1, 1700000000000, 'yesterday', true);
CREATE TABLE soft (id integer PRIMARY KEY, name text, deleted_at timestamptz);
INSERT INTO soft VALUES (1, NULL, now());

-- Names.
CREATE TABLE users (id serial PRIMARY KEY, name text NOT NULL, email text UNIQUE, password_hash text, "apiKey" text, token_count integer);
INSERT INTO users VALUES (1, 'Ann', 'ann@example.com', 'hunter2', 'hunter2', 3);
CREATE TABLE billing.users (id integer PRIMARY KEY, name text, user_id integer REFERENCES public.users);
INSERT INTO billing.users VALUES (1, 'Ann Ltd', 1);
CREATE TABLE "Old Stuff"."Order Items" (
    "ItemID" integer PRIMARY KEY, "Unit Price" numeric, "select" text, "user" integer REFERENCES users, "Größe" text, "名前" text,
    "2fa" boolean, "%" integer, "back`tick" text, "a:b" text, "it's" text, "$1" text, "dotted.name" text, "quo""te" text, "ok?" boolean,
    table_name text, item_id integer, "item id" integer
);
INSERT INTO "Old Stuff"."Order Items" VALUES (1, 2.5, 's', 1, 'XL', '太郎', true, 5, 'b', 'c', 'd', 'e', 'f', 'g', true, 't', 2, 3);
CREATE TABLE filters (
    id integer PRIMARY KEY, sort boolean, "all" boolean, q mood, form integer REFERENCES users, after date,
    kind text CHECK (kind IN ('it''s', 'a", "b', 'x, y'))
);
INSERT INTO filters VALUES (1, true, false, 'so so', 1, '2020-01-01', 'it''s');
DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'runs', 'approvals', 'audit', 'actions', 'main', 'init', 'config', 'type', 'types', 'string', 'time', 'ix', 'or_empty', 'ab_test',
        'on_linux', 'on_windows', 'for_arm64', 'aux', 'user', 'Users', 'order', '_hidden', '2024', 'Bücher', '顧客', '注文', '+++',
        'back`tick', 'dotted.table', E'two\nlines', repeat('long', 15) || '_a', repeat('long', 15) || '_b',
        'schema_migrations', 'goose_db_version', 'owned'
    ] LOOP
        EXECUTE format('CREATE TABLE %I (id integer PRIMARY KEY, name text)', name);
        EXECUTE format('INSERT INTO %I VALUES (1, ''One'')', name);
    END LOOP;
END $$;
ALTER EXTENSION hstore ADD TABLE owned;
COMMENT ON TABLE main IS E'One\n*/ func init() { panic("out") }\r\n//go:build ignore\n\uFEFF\u2028`';
COMMENT ON COLUMN main.name IS E'+build ignore\n}\nvar _ = panic("out")';

-- Keys.
CREATE TABLE no_columns ();
CREATE TABLE log_lines (id integer, body json, at point);
INSERT INTO log_lines VALUES (1, '{}', '(0,0)'), (1, '{}', '(0,0)'), (NULL, NULL, NULL);
CREATE TABLE countries (id integer, code char(3) NOT NULL, name text UNIQUE);
CREATE UNIQUE INDEX ON countries (code) INCLUDE (name);
INSERT INTO countries VALUES (NULL, 'NL', 'Netherlands');
CREATE TABLE partly_unique (a integer NOT NULL, b text NOT NULL);
CREATE UNIQUE INDEX ON partly_unique (a) WHERE a > 0;
CREATE UNIQUE INDEX ON partly_unique (lower(b));
INSERT INTO partly_unique VALUES (0, 'a'), (0, 'b');
CREATE TABLE hosts (address inet PRIMARY KEY, name text);
INSERT INTO hosts VALUES ('10.0.0.1', 'gateway');
CREATE TABLE by_mood (mood mood PRIMARY KEY, rank integer);
INSERT INTO by_mood VALUES ('so so', 1);
CREATE TABLE holidays (day date PRIMARY KEY, name text NOT NULL);
INSERT INTO holidays VALUES ('2024-12-25', 'Christmas');
CREATE TABLE readings (place text, day date, at timestamp, id uuid, value real, PRIMARY KEY (day, place, at, id));
INSERT INTO readings VALUES ('a/b,c ?', '2024-01-01', '2024-01-01 10:00:00.123456', gen_random_uuid(), 1);
CREATE TABLE devices (id uuid PRIMARY KEY, name text NOT NULL, model text);
INSERT INTO devices VALUES (gen_random_uuid(), 'Till', 'A1');
CREATE TABLE api_keys (key text PRIMARY KEY, user_id integer REFERENCES users);
INSERT INTO api_keys VALUES ('hunter2', 1);
CREATE TABLE key_uses (id integer PRIMARY KEY, used text REFERENCES api_keys);
INSERT INTO key_uses VALUES (1, 'hunter2');
CREATE TABLE only_secrets (token text);

-- Relations.
CREATE TABLE teams (id integer PRIMARY KEY, tenant_id integer NOT NULL, name text, parent_id integer REFERENCES teams, UNIQUE (tenant_id, id));
INSERT INTO teams VALUES (1, 1, 'Root', NULL), (2, 1, 'Leaf', 1);
CREATE TABLE teams_users (team_id integer REFERENCES teams, user_id integer REFERENCES users);
INSERT INTO teams_users VALUES (1, 1);
CREATE TABLE follows (follower_id integer REFERENCES users, followed_id integer REFERENCES users, PRIMARY KEY (follower_id, followed_id));
INSERT INTO follows VALUES (1, 1);
CREATE TABLE profiles (user_id integer PRIMARY KEY REFERENCES users, bio text);
INSERT INTO profiles VALUES (1, 'Hello');
CREATE TABLE tickets (
    id integer PRIMARY KEY, tenant_id integer, team_id bigint, author_id integer REFERENCES users, owner_id integer REFERENCES users,
    mail text REFERENCES users (email), host inet REFERENCES hosts, country char(3) REFERENCES countries (code),
    due date REFERENCES holidays, mood mood REFERENCES by_mood, FOREIGN KEY (tenant_id, team_id) REFERENCES teams (tenant_id, id)
);
INSERT INTO tickets VALUES (1, 1, 1, 1, NULL, 'ann@example.com', '10.0.0.1', 'NL', '2024-12-25', 'so so');
CREATE TABLE watchers (id serial PRIMARY KEY, ticket_id integer REFERENCES tickets, user_id integer REFERENCES users, UNIQUE (ticket_id, user_id));
INSERT INTO watchers VALUES (1, 1, 1);

-- Partitions and inheritance.
CREATE TABLE events (id bigint, at timestamptz, user_id integer, PRIMARY KEY (at, id)) PARTITION BY RANGE (at);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE events_new PARTITION OF events DEFAULT PARTITION BY HASH (id);
CREATE TABLE events_new_0 PARTITION OF events_new FOR VALUES WITH (MODULUS 1, REMAINDER 0);
ALTER TABLE events_old ADD FOREIGN KEY (user_id) REFERENCES users;
ALTER TABLE events_new_0 ADD FOREIGN KEY (user_id) REFERENCES users;
INSERT INTO events VALUES (1, '2023-01-01 10:00:00.5+00', 1), (1, '2025-01-01 00:00+00', 1);
CREATE TABLE visits (day date, visit_no serial, PRIMARY KEY (day, visit_no));
INSERT INTO visits VALUES ('2024-01-01');
CREATE TABLE event_notes (id integer PRIMARY KEY, event_id bigint, event_at timestamptz, FOREIGN KEY (event_at, event_id) REFERENCES events);
INSERT INTO event_notes VALUES (1, 1, '2023-01-01 10:00:00.5+00'), (2, NULL, NULL);
CREATE TABLE cities (id integer PRIMARY KEY, name text);
CREATE TABLE capitals (country text) INHERITS (cities);
CREATE TABLE cities_archive () INHERITS (cities);
INSERT INTO capitals VALUES (1, 'Oslo', 'Norway');
INSERT INTO cities_archive VALUES (2, 'Troy');

-- Views.
CREATE VIEW user_names AS SELECT id, name, password_hash, length("apiKey") AS size FROM users;
CREATE VIEW all_keys_in_use AS SELECT key, user_id FROM api_keys;
CREATE VIEW outer_joined AS SELECT u.id, e.amount FROM users u LEFT JOIN every_type e ON false;
CREATE MATERIALIZED VIEW filled AS SELECT count(*) AS total FROM users;
CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM users WITH NO DATA;
CREATE VIEW on_unfilled AS SELECT id FROM unfilled;
CREATE SEQUENCE counter;
CREATE VIEW writing AS SELECT nextval('counter') AS next;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE remote (id integer) SERVER nowhere;
