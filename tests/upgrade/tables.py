"""Reads a site's database with no model, so that two releases can be compared row by row."""

import sqlite3
from contextlib import closing

import psycopg

SCHEMA = "apaleo_connector"


def read_tables(site):
    """For each table, its rows as dictionaries."""
    if url := site.environment["DATABASE_URL"]:
        database = psycopg.connect(url, options=f"-c search_path={SCHEMA}")
        listing = f"select tablename from pg_tables where schemaname = '{SCHEMA}'"
    else:
        database = sqlite3.connect(site.environment["CONNECTOR_DATA_DIR"] / "connector.sqlite3")
        listing = "select name from sqlite_master where type = 'table' and name not like 'sqlite%'"

    tables = {}
    with closing(database):
        for [table] in database.execute(listing).fetchall():
            cursor = database.execute(f'select * from "{table}"')
            columns = [column[0] for column in cursor.description]
            tables[table] = [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
    return tables


def lost_between(before, after):
    """The names of the tables and columns that are gone, and of the tables that lack a row."""
    lost = set()
    for table, rows in before.items():
        if not rows:
            continue
        if not after.get(table):
            lost.add(table)
            continue
        kept_columns = sorted(rows[0].keys() & after[table][0].keys())
        lost.update(f"{table}.{column}" for column in rows[0] if column not in kept_columns)
        if not values_of(rows, kept_columns) <= values_of(after[table], kept_columns):
            lost.add(f"rows of {table}")
    return lost


def values_of(rows, columns):
    return {repr([row[column] for column in columns]) for row in rows}


def drop_hashes_of_the_erased(tables):
    """As the upgrade must, since they cover the erased person."""
    erased_ids = {row["object_id"] for row in tables["sync_erasure"]}
    for row in tables["sync_apaleoobject"]:
        if row["object_id"] in erased_ids:
            row.update(dict.fromkeys(row.keys() & {"hash", "claimed_hash", "claimed_people"}, ""))
