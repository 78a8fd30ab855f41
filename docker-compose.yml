# The example shop as a cluster. Write a password and a key once, then start it:
#
#   [ -f .env ] || echo "MYSQL_PASSWORD=$(openssl rand -hex 16)" > .env
#   grep -qs GRANARY_KEY .env || echo "GRANARY_KEY=$(openssl rand -hex 32)" >> .env
#   docker compose up --build
#
# Without Docker, `npm run stack` runs the same services as local processes.
name: granary

x-on-nats: &on-nats
  NODE_ENV: production
  GRANARY_HUB: shop
  GRANARY_NATS: nats://nats:4222

x-on-mysql: &on-mysql
  <<: *on-nats
  GRANARY_DATABASE: mysql://shop:${MYSQL_PASSWORD}@mysql:3306/shop?allowPublicKeyRetrieval=true

x-with-key: &with-key
  GRANARY_KEY: ${GRANARY_KEY:?write .env with the commands at the top of docker-compose.yml}

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  # Longer than Granary's drainTimeout of 25 s, so that running calls can finish.
  stop_grace_period: 30s
  environment: *on-nats
  depends_on:
    nats: { condition: service_healthy }

x-worker: &worker
  <<: *app
  command: [node, dist/apps/worker/src/main.js]

x-shop: &shop
  <<: *app
  command: [node, dist/apps/shop/src/main.js]
  environment:
    <<: [*on-mysql, *with-key]
    HOST: 0.0.0.0
    PORT: 3000
  # The shops start after, and stop before, the services that they call.
  depends_on:
    nats: { condition: service_healthy }
    mysql: { condition: service_healthy }
    worker-1: { condition: service_started }
    worker-2: { condition: service_started }
    notifier: { condition: service_started }
    reminder-service: { condition: service_started }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 5s
    timeout: 5s
    start_period: 30s

services:
  nats:
    image: nats:2.11-alpine
    command: [--http_port, '8222']
    restart: unless-stopped
    ports: ['127.0.0.1:4222:4222']
    healthcheck:
      test: [CMD, wget, -q, --spider, 'http://127.0.0.1:8222/healthz']
      interval: 2s
      timeout: 2s
      start_period: 10s

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: 'yes'
      MYSQL_DATABASE: shop
      MYSQL_USER: shop
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?write .env with the commands at the top of docker-compose.yml}
    volumes: ['mysql-data:/var/lib/mysql']
    healthcheck:
      # Over TCP, since the server that the image runs while it initialises answers on the socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 2s
      timeout: 5s
      start_period: 120s

  shop-1:
    <<: *shop
    ports: ['127.0.0.1:3000:3000']

  shop-2:
    <<: *shop
    ports: ['127.0.0.1:3001:3000']

  worker-1: *worker

  worker-2: *worker

  notifier:
    <<: *app
    command: [node, dist/apps/notifier/src/main.js]

  reminder-service:
    <<: *app
    command: [node, dist/apps/reminder-service/src/main.js]
    environment: *on-mysql
    depends_on:
      nats: { condition: service_healthy }
      mysql: { condition: service_healthy }

  gateway:
    <<: *app
    command: [node, dist/apps/gateway/src/main.js]
    environment:
      <<: [*on-nats, *with-key]
      HOST: 0.0.0.0
      PORT: 7071
    ports: ['127.0.0.1:7071:7071']
    healthcheck:
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:7071/granary/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
      interval: 5s
      timeout: 5s
      start_period: 30s

volumes:
  mysql-data:
