# Any Debian image whose `python` is 3.11 and can make a virtual environment.
ARG BASE=python:3.11-slim

FROM $BASE AS build

# `cuda` is for CUDA 13, and `cuda12` for older drivers and cards: see docs/gpu.md. Both also run
# on a CPU. `cpu` leaves out several gigabytes of CUDA libraries.
ARG TORCH=cuda
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/hotroute/bin:$PATH
WORKDIR /src

# PyPI has only the CUDA 13 build. The others come from a mirror that pip is set up for, or else
# from PyTorch's own index.
COPY constraints.txt .
RUN python -m venv /opt/hotroute && \
    torch="$(grep '^torch==' constraints.txt)" && \
    other_build() { \
        pip install --no-deps "$torch+$1" 2>/dev/null || \
        pip install --no-deps --index-url "https://download.pytorch.org/whl/$1" "$torch+$1"; \
    } && \
    case "$TORCH" in \
        cuda) pip install --constraint constraints.txt torch ;; \
        cuda12) other_build cu126 ;; \
        cpu) other_build cpu ;; \
        *) echo "TORCH must be cuda, cuda12 or cpu, not $TORCH" >&2; exit 1 ;; \
    esac

COPY pyproject.toml README.md LICENSE ./
COPY model model
COPY service service
RUN pip install --constraint constraints.txt ".[otel]"


FROM $BASE

RUN useradd --create-home --uid 10001 hotroute && install --directory --owner hotroute /data
COPY --from=build /opt/hotroute /opt/hotroute
USER 10001
WORKDIR /home/hotroute
ENV PATH=/opt/hotroute/bin:$PATH \
    HOME=/home/hotroute \
    XDG_DATA_HOME=/data \
    PYTHONUNBUFFERED=1 \
    HOTROUTE_HOST=0.0.0.0
# GKE mounts the driver in /usr/local/nvidia, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
# The image has no C compiler, so torch must not choose a kernel that Triton builds at run time.
ENV TORCH_DISABLE_NATIVE_JIT=1

# Downloads and quantises both encoders that `auto` chooses from, so that no network is needed.
RUN python -c "from hotroute.model.encoders import base, loading; \
    [loading.open_encoder(base.EncoderSpec(name)) for name in base.REVISIONS]"

# The embedded store, used when there is no HOTROUTE_REDIS_URL.
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hotroute"]
CMD ["serve"]
