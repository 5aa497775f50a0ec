# For docker-compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: hotroute
    authorization:
      credentials_file: hotroute-key
    static_configs:
      - targets: ["hotroute:8000"]
