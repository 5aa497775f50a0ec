# hotroute on a CPU, with Redis, Prometheus and Grafana. See docs/deployment.md.
name: hotroute

services:
  hotroute:
    image: hotroute:cpu
    pull_policy: build
    build:
      context: .
      args:
        TORCH: cpu
    environment:
      HOTROUTE_REDIS_URL: redis://redis:6379/0
      # The port is published on loopback only, so a key is optional. Keys that are set are enforced.
      HOTROUTE_NO_AUTH: "true"
      # With no key it answers only to local names, so that no web page can point its own here.
      HOTROUTE_ALLOWED_HOSTS: hotroute
      HOTROUTE_ALLOWED_ORIGINS:
      HOTROUTE_ADMIN_KEY:
      HOTROUTE_TEACH_KEY:
      HOTROUTE_API_KEY:
      HOTROUTE_METRICS_KEY:
      HOTROUTE_API_KEY_CLASSIFIES_ONLY:
      HOTROUTE_DEMO:
      HOTROUTE_TRAFFIC_DAYS:
      HOTROUTE_MAX_ERROR:
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 10s
      start_period: 2m
    init: true
    stop_grace_period: 45s
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep PONG
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      # By default any web page may read its series, which name every domain.
      - --web.cors.origin=http://127.0.0.1:9090
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    configs:
      - source: hotroute-key
        target: /etc/prometheus/hotroute-key
    ports:
      - 127.0.0.1:9090:9090
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      # Nobody can log in: its first password is well known, and its admin can reach hotroute.
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SERVER_DOMAIN: 127.0.0.1
      GF_SERVER_ENFORCE_DOMAIN: "true"
      # It sends no usage report, and does not look for updates or news.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/hotroute.json
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/hotroute.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/hotroute.yml:ro
      - ./deploy/grafana/hotroute.json:/etc/grafana/dashboards/hotroute.json:ro
    ports:
      - 127.0.0.1:3000:3000
    restart: unless-stopped

configs:
  hotroute-key:
    # The API key comes last, since it is not shown enabled_only domains.
    content: ${HOTROUTE_METRICS_KEY:-${HOTROUTE_ADMIN_KEY:-${HOTROUTE_API_KEY:-none}}}

volumes:
  redis:
  prometheus:
