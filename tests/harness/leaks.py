"""Searches text for the sandbox's credentials, person values and card data."""

from collections import defaultdict

from django import db

SHORTEST = 6
# Only migrations write to these.
UNSEARCHED_TABLES = {"auth_permission", "django_content_type", "django_migrations"}


def found_in(text, values):
    by_start = defaultdict(list)
    for value in values:
        by_start[value[:SHORTEST]].append(value)
    starts = {text[at : at + SHORTEST] for at in range(len(text))} & by_start.keys()
    return sorted(value for start in starts for value in by_start[start] if value in text)


def private_values(site):
    return site.secrets | site.apaleo.secrets | site.engine.secrets | site.apaleo.person_values


def database_text():
    cells = set()
    with db.connection.cursor() as cursor:
        for table in set(db.connection.introspection.table_names()) - UNSEARCHED_TABLES:
            cursor.execute(f'select * from "{table}"')
            cells |= {str(cell) for row in cursor.fetchall() for cell in row}
    return "\n".join(cells)
