# Values come from `.env`; see docs/deployment.md. `docker compose up database` needs only the
# two passwords.
name: guestgraph-apaleo

x-connector: &connector
  build: .
  init: true
  # It writes only to its data folder and to /dev/shm.
  read_only: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    CONNECTOR_CONNECTIONS_FILE: /run/secrets/connections
    DATABASE_URL: postgresql://database:5432/guestgraph
    DATABASE_USERNAME: apaleo_connector
    DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    # `.env` holds the superuser's password too, which the connector must not have.
    POSTGRES_PASSWORD: ""
  secrets: [connections]
  volumes: ["state:/var/lib/connector"]

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: guestgraph
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - database:/var/lib/postgresql/data
      - ./deploy/role.sql:/docker-entrypoint-initdb.d/role.sql:ro
    healthcheck:
      # Over TCP, which is closed while the role is still being made.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "postgres"]
      interval: 3s
      retries: 20

  web:
    <<: *connector
    command: ["serve", "--only", "web"]
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      database: { condition: service_healthy }

  workers:
    <<: *connector
    command: ["serve", "--only", "workers"]
    # They listen on no port. Their heartbeat shows in the status and the metrics.
    healthcheck: { disable: true }
    depends_on:
      web: { condition: service_healthy }

secrets:
  connections:
    file: ./connections.yaml

volumes:
  database:
  state:
