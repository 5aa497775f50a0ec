apiVersion: 1
providers:
  - name: hotroute
    type: file
    options:
      path: /etc/grafana/dashboards
