# The sample shop as it would be deployed: a database, a migration, a web process and two workers.
#   export POSTGRES_PASSWORD=...   (letters and digits, since it goes into a URL)
#   docker compose up -d && docker compose run --rm migrate seed --password ...
x-shop: &shop
  build: .
  environment:
    DATABASE_URL: postgres://shop:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@db/shop?sslmode=disable

x-migrated: &migrated
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, shop]
      interval: 2s
      retries: 30
    volumes:
      - db:/var/lib/postgresql/data

  migrate:
    <<: *shop
    command: [migrate]
    depends_on:
      db:
        condition: service_healthy

  web:
    <<: [*shop, *migrated]
    command: [web]
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: [*shop, *migrated]
    command: [worker]
    deploy:
      replicas: 2

volumes:
  db:
