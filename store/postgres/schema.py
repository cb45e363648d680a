"""The tables, as migrations that mirror SQLite's. A released migration never changes: a new one goes at the end.

Names are collated bytewise, so that both databases order them alike. JSON is kept as text: jsonb would reorder its
keys and refuse a NUL.
"""

from turnchart.store.upgrade import POSTGRES

SCHEMA = POSTGRES.schema

MIGRATIONS = (
    """
    CREATE TABLE format (version integer NOT NULL);
    INSERT INTO format VALUES (0);
    CREATE TABLE subjects (
        subject text COLLATE "C" PRIMARY KEY, seq bigint NOT NULL, last_at bigint NOT NULL, next_due bigint,
        profile text NOT NULL
    ) WITH (fillfactor = 80);
    CREATE INDEX subjects_due ON subjects (next_due, subject) WHERE next_due IS NOT NULL;
    CREATE TABLE instances (
        subject text COLLATE "C" NOT NULL, machine text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL,
        state text NOT NULL, due bigint, body text NOT NULL, PRIMARY KEY (subject, machine, key)
    ) WITH (fillfactor = 80);
    CREATE TABLE log (
        subject text COLLATE "C" NOT NULL, seq bigint NOT NULL, at bigint NOT NULL, machine text NOT NULL,
        key text NOT NULL, event text NOT NULL, source text NOT NULL, data text NOT NULL, id text COLLATE "C",
        settings text NOT NULL, due bigint, flags text NOT NULL, accepted integer NOT NULL, rule text,
        reason text, state text NOT NULL, effects text NOT NULL, path text NOT NULL, PRIMARY KEY (subject, seq)
    );
    -- With the key too, three names of 256 characters could overflow an index row. The subject's lock keeps ids unique.
    CREATE INDEX log_id ON log (subject, id) WHERE id IS NOT NULL;
    CREATE TABLE outbox (
        id text COLLATE "C" PRIMARY KEY, subject text COLLATE "C" NOT NULL, seq bigint NOT NULL,
        position integer NOT NULL, machine text NOT NULL, key text NOT NULL, channel text NOT NULL,
        effect text NOT NULL, queued_at bigint NOT NULL, available_at bigint NOT NULL, status text NOT NULL,
        attempts integer NOT NULL, note text, memo text
    );
    CREATE INDEX outbox_subject ON outbox (subject, status, seq, position);
    CREATE INDEX outbox_waiting ON outbox (available_at) WHERE status = 'pending';
    CREATE TABLE checkpoints (
        subject text COLLATE "C" NOT NULL, seq bigint NOT NULL, body text NOT NULL, PRIMARY KEY (subject, seq)
    );
    CREATE TABLE settings (id text COLLATE "C" PRIMARY KEY, body text NOT NULL);
    """,
    """
    CREATE TABLE shapes (id bigint PRIMARY KEY, body text NOT NULL);
    ALTER TABLE log ADD COLUMN shape bigint;
    -- Whoever could use the log can use the table that now holds part of it, whichever role has migrated.
    DO $$ DECLARE given record; BEGIN
        EXECUTE format(
            'ALTER TABLE shapes OWNER TO %s', (SELECT relowner::regrole FROM pg_class WHERE oid = 'log'::regclass));
        FOR given IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = 'log'::regclass LOOP
            EXECUTE format('GRANT %s ON shapes TO %s', given.privilege_type,
                CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
        END LOOP;
    END $$;
    """,
    """
    ALTER TABLE checkpoints ADD COLUMN upgrade integer NOT NULL DEFAULT 0;
    ALTER TABLE log ADD COLUMN turn bigint;
    CREATE TABLE conversation (
        subject text COLLATE "C" NOT NULL, role text NOT NULL, id text COLLATE "C" NOT NULL, at bigint NOT NULL,
        text text, status text NOT NULL, seq bigint NOT NULL, turn bigint, position integer,
        machine text NOT NULL DEFAULT '', key text NOT NULL DEFAULT '', intent text NOT NULL DEFAULT '',
        asks integer NOT NULL DEFAULT 0, checksum integer, detail text NOT NULL DEFAULT '',
        number bigint NOT NULL, PRIMARY KEY (subject, number)
    );
    CREATE INDEX conversation_id ON conversation (subject, id, role);
    CREATE INDEX conversation_text ON conversation (at) WHERE text IS NOT NULL;
    CREATE INDEX conversation_unread ON conversation (subject) WHERE intent <> '' AND role = 'user';
    CREATE TABLE claims (subject text COLLATE "C" PRIMARY KEY, holder text NOT NULL, until bigint NOT NULL);
    CREATE TABLE forgotten (digest text COLLATE "C" PRIMARY KEY, at bigint NOT NULL);
    CREATE TABLE addresses (subject text COLLATE "C" PRIMARY KEY, address text NOT NULL);
    CREATE VIEW messages AS
        SELECT subject, number, to_timestamp(at / 1e6) AS at, role, text, status, id, turn, seq, machine, key, intent
        FROM conversation;
    CREATE VIEW events AS
        SELECT subject, seq, to_timestamp(at / 1e6) AS at, machine, key,
            coalesce(body ->> 0, event) AS event, coalesce(body ->> 1, source) AS source, data, accepted, rule, reason,
            coalesce(body ->> 3, state) AS state,
            CASE WHEN body IS NULL THEN effects WHEN effects = '' THEN body ->> 4 ELSE (
                SELECT jsonb_agg(common || (replace(effects, '\\u0000', '\\ufffd')::jsonb -> n::integer - 1) ORDER BY n)
                FROM jsonb_array_elements(body -> 4) WITH ORDINALITY AS each (common, n)
            )::text END AS effects, log.id, turn
        FROM log LEFT JOIN (SELECT id, replace(body, '\\u0000', '\\ufffd')::jsonb AS body FROM shapes) AS shapes
        ON shapes.id = log.shape;
    -- Whoever could use the log can use these, whichever role has migrated.
    DO $$ DECLARE given record; made text; BEGIN
        FOREACH made IN ARRAY ARRAY['conversation', 'claims', 'forgotten', 'addresses', 'messages', 'events'] LOOP
            EXECUTE format('ALTER TABLE %s OWNER TO %s', made,
                (SELECT relowner::regrole FROM pg_class WHERE oid = 'log'::regclass));
            FOR given IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = 'log'::regclass LOOP
                EXECUTE format('GRANT %s ON %s TO %s', given.privilege_type, made,
                    CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
            END LOOP;
        END LOOP;
    END $$;
    """,
)
