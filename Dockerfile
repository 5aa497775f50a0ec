FROM python:3.11-slim AS build

# `cuda` runs on an NVIDIA GPU or a CPU. `cpu` leaves out several gigabytes of CUDA libraries.
ARG TORCH=cuda
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/hotroute/bin:$PATH
WORKDIR /src

COPY constraints.txt .
RUN python -m venv /opt/hotroute && \
    case "$TORCH" in \
        cuda) pip install --constraint constraints.txt torch ;; \
        cpu) pip install --no-deps --constraint constraints.txt \
                 --index-url https://download.pytorch.org/whl/cpu torch ;; \
        *) echo "TORCH must be cuda or cpu, not $TORCH" >&2; exit 1 ;; \
    esac

COPY pyproject.toml README.md LICENSE ./
COPY model model
COPY service service
RUN pip install --constraint constraints.txt .


FROM python:3.11-slim

RUN useradd --create-home --uid 10001 hotroute && install --directory --owner hotroute /data
COPY --from=build /opt/hotroute /opt/hotroute
USER 10001
WORKDIR /home/hotroute
ENV PATH=/opt/hotroute/bin:$PATH \
    HOME=/home/hotroute \
    XDG_DATA_HOME=/data \
    PYTHONUNBUFFERED=1 \
    HOTROUTE_HOST=0.0.0.0

# Downloads the encoder and quantises it, so that a container starts with no network.
RUN python -c "from hotroute.model.encoders.loading import open_encoder; open_encoder()"

# The embedded store, used when there is no HOTROUTE_REDIS_URL.
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hotroute"]
CMD ["serve"]
