# Hallmark with PostgreSQL, on one machine. docs/guides/deploy.md says how to write .env, beside this file.
name: hallmark

services:
  hallmark:
    build: ..
    # Any other HALLMARK_ setting can go in .env too.
    env_file: .env
    environment:
      HALLMARK_APPS: ${HALLMARK_APPS:?set it in .env}
      HALLMARK_URL: ${HALLMARK_URL:?set it in .env}
      HALLMARK_SECRET: ${HALLMARK_SECRET:?set it in .env}
      HALLMARK_ADMIN_KEY: ${HALLMARK_ADMIN_KEY:?set it in .env}
      HALLMARK_DATABASE: postgresql://hallmark@postgres/hallmark
      # Outside the URL, the password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # Only this machine can connect. Put a TLS proxy in front of 8080, and keep 8081 private.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # The image has no shell or curl. This command needs both the private listener and the database.
    healthcheck:
      test: [CMD, hallmark, policy, history, --limit, "1"]
      interval: 10s
      timeout: 5s
    stop_grace_period: 60s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: hallmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    # The first start runs a temporary server on the Unix socket alone, so this checks TCP.
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hallmark]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

volumes:
  postgres:
