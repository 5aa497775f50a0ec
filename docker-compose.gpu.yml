# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  hotroute:
    image: hotroute:cuda
    build:
      args:
        TORCH: cuda
    environment:
      HOTROUTE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
