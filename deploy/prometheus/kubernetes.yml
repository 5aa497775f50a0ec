# For a Prometheus in the cluster. It finds each replica by the headless Service: through the
# ordinary one, their counters would be mixed.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: hotroute
    authorization:
      credentials_file: hotroute-key
    dns_sd_configs:
      - names: [hotroute-replicas.hotroute.svc.cluster.local]
        type: A
        port: 8000
