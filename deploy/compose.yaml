# Three origins behind a balancer, on PostgreSQL, OpenSearch and Valkey. See docs/deploying.md.
# It needs facetgate.toml beside it, and the four secrets below in a .env file: `openssl rand -hex 32` each.
name: facetgate

x-origin: &origin
  build: { context: .., dockerfile: deploy/Dockerfile }
  image: facetgate
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 15s
  networks: [front, back]
  volumes:
    - { type: bind, source: ./facetgate.toml, target: /home/nonroot/facetgate.toml, read_only: true, bind: { create_host_path: false } }
  environment:
    # Reachable from the other containers only: no admin port is published.
    FACETGATE_ADMIN__LISTEN: 0.0.0.0:8081
    FACETGATE_ADMIN__TOKEN: ${ADMIN_TOKEN:?set ADMIN_TOKEN in deploy/.env}
    FACETGATE_EDGE__SECRET: ${EDGE_SECRET:?set EDGE_SECRET in deploy/.env}
    FACETGATE_STORE__URL: postgres://facetgate:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}@postgres/facetgate
    FACETGATE_REDIS__URL: redis://:${VALKEY_PASSWORD:?set VALKEY_PASSWORD in deploy/.env}@valkey
    FACETGATE_SEARCH__URL: http://opensearch:9200
  depends_on:
    postgres: { condition: service_healthy }

services:
  origin-1: *origin
  origin-2: *origin
  origin-3: *origin

  balancer:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    restart: unless-stopped
    # For a tunnel or a TLS proxy on this host, which Cloudflare then reaches.
    ports: ["127.0.0.1:8080:8080"]
    networks: [front]
    volumes: [./balancer.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on: [origin-1, origin-2, origin-3]

  postgres:
    image: postgres:18-alpine
    restart: unless-stopped
    networks: [back]
    volumes: [postgres:/var/lib/postgresql]
    environment:
      POSTGRES_USER: facetgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facetgate]
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    networks: [back]
    volumes: [valkey:/data]
    # Cache entries have a lifetime and counters have none, so this policy never evicts a counter.
    command:
      - --requirepass
      - ${VALKEY_PASSWORD:?set VALKEY_PASSWORD in deploy/.env}
      - --maxmemory
      - 512mb
      - --maxmemory-policy
      - volatile-lru

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    networks: [back]
    volumes: [opensearch:/usr/share/opensearch/data]
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
      # It holds only public text, and only the origins can reach it.
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"

networks:
  front:
  back: { internal: true }

volumes:
  postgres:
  valkey:
  opensearch:
