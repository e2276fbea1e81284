# Reads POSTGRES_PASSWORD, WORKSPACE and your providers' keys from a .env file beside it. See docs/deployment.md.
name: tiller

x-environment: &environment
  TILLER_DATABASE_URL: postgresql://tiller:${POSTGRES_PASSWORD:?Set it in .env}@database/tiller

x-server: &server
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  depends_on:
    database: { condition: service_healthy }

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: tiller
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tiller]
      interval: 2s
      retries: 30

  web:
    <<: *server
    environment: { <<: *environment, TILLER_ROLE: web }
    ports: ["127.0.0.1:4747:4747"]
    volumes: [web:/data, "${WORKSPACE:?Set it in .env}:/workspace"]

  # Each worker has a data folder of its own, so add another as a service, and not with --scale.
  worker-1:
    <<: *server
    environment: { <<: *environment, TILLER_ROLE: worker }
    volumes: [worker-1:/data, "${WORKSPACE}:/workspace"]

  worker-2:
    <<: *server
    environment: { <<: *environment, TILLER_ROLE: worker }
    volumes: [worker-2:/data, "${WORKSPACE}:/workspace"]

volumes: { database: {}, web: {}, worker-1: {}, worker-2: {} }
