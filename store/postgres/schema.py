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
    f"""
    ALTER TABLE checkpoints ADD COLUMN upgrade integer NOT NULL DEFAULT 0;
    {POSTGRES.add_checkpoints()};
    """,
)
