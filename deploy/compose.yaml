# kuhcrawl beside its three servers. docs/operating.md shows how to write the passwords to deploy/.env.
name: kuhcrawl

services:
  kuhcrawl:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    security_opt: ["seccomp=./seccomp.json", "no-new-privileges=true"]  # The profile lets Chromium start its sandbox.
    restart: unless-stopped
    stop_grace_period: 45s
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["home:/data"]
    environment:
      KUHCRAWL_MONGO_URI: mongodb://kuhcrawl:${MONGO_PASSWORD:?set it in deploy/.env}@mongo:27017/?authSource=admin
      KUHCRAWL_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0
      KUHCRAWL_MEILI_URL: http://meilisearch:7700
      KUHCRAWL_MEILI_KEY: ${MEILI_KEY:?set it in deploy/.env}
      KUHCRAWL_LOG_JSON: "1"
    depends_on:
      mongo: {condition: service_healthy}
      redis: {condition: service_started}
      meilisearch: {condition: service_started}
    logging: &bounded
      driver: local
      options: {max-size: 20m, max-file: "2"}

  mongo:
    image: mongo:8.0
    command: ["--quiet"]
    restart: unless-stopped
    volumes: ["mongo:/data/db", "./mongosh.conf:/etc/mongosh.conf:ro"]
    environment:
      # The image sets this to 0, with which MongoDB 8.0 refuses to start from Linux 6.19 on (SERVER-121912).
      GLIBC_TUNABLES: glibc.pthread.rseq=1
      MONGO_INITDB_ROOT_USERNAME: kuhcrawl
      MONGO_INITDB_ROOT_PASSWORD: ${MONGO_PASSWORD}
    healthcheck:
      # By name: while the image creates the user, a temporary server answers on loopback only.
      test: ["CMD", "mongosh", "--quiet", "--host", "mongo", "--eval", "db.runCommand({ping: 1})"]
      interval: 10s
      start_period: 2m
    logging: *bounded

  redis:
    image: redis:8
    # Nothing is saved: the frontier is rebuilt from MongoDB.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD}"]
    restart: unless-stopped
    logging: *bounded

  meilisearch:
    image: getmeili/meilisearch:v1.5.1
    restart: unless-stopped
    volumes: ["meilisearch:/meili_data"]
    environment:
      MEILI_ENV: production
      MEILI_MASTER_KEY: ${MEILI_KEY}
      MEILI_NO_ANALYTICS: "true"
      MEILI_LOG_LEVEL: WARN
    logging: *bounded

volumes:
  home:
  mongo:
  meilisearch:
