#!/bin/sh
# Gives the warehouse a role that writes and one that only reads, and sets their passwords from files.
# PostgreSQL's image runs it on a first start. It is safe to run again.
# Needs POSTGRES_USER, POSTGRES_DB, WRITER_PASSWORD_FILE and READER_PASSWORD_FILE.
psql --quiet --set ON_ERROR_STOP=1 --username "$POSTGRES_USER" --dbname "$POSTGRES_DB" <<'SQL'
\set writer `tr -d '\r\n' <"$WRITER_PASSWORD_FILE"`
\set reader `tr -d '\r\n' <"$READER_PASSWORD_FILE"`
SELECT format('CREATE ROLE %I LOGIN', name) FROM unnest(ARRAY['quayline_writer', 'quayline_reader']) AS name
WHERE to_regrole(name) IS NULL \gexec
ALTER ROLE quayline_writer PASSWORD :'writer';
ALTER ROLE quayline_reader PASSWORD :'reader';

GRANT CREATE ON DATABASE :"DBNAME" TO quayline_writer;
GRANT CREATE ON SCHEMA public TO quayline_writer;
ALTER DEFAULT PRIVILEGES FOR ROLE quayline_writer GRANT USAGE ON SCHEMAS TO quayline_reader;
ALTER DEFAULT PRIVILEGES FOR ROLE quayline_writer GRANT SELECT ON TABLES TO quayline_reader;
SQL
