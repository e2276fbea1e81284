-- The full-text index. Its ids are those of Passage.
CREATE TABLE "Words" (id INTEGER PRIMARY KEY REFERENCES "Passage" (id) ON DELETE CASCADE, words TSVECTOR NOT NULL);
CREATE INDEX ON "Words" USING GIN (words);

-- The keys that a single server keeps in its data folder.
CREATE TABLE "Key" (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- For the messages of @socket.io/postgres-adapter that are too large for NOTIFY. They matter for a moment only.
CREATE UNLOGGED TABLE socket_io_attachments (id BIGSERIAL UNIQUE, created_at TIMESTAMPTZ DEFAULT now(), payload BYTEA);
