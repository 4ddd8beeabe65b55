-- The connector's role and its one schema. Run it as a superuser with psql 15 or later, with the
-- role's password in DATABASE_PASSWORD.
\getenv password DATABASE_PASSWORD
create role apaleo_connector login password :'password';
create schema apaleo_connector authorization apaleo_connector;
