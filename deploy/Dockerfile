# Build from the repository's root:  docker build -f deploy/Dockerfile -t kuhcrawl .
FROM python:3.11-slim AS build
WORKDIR /source
COPY requirements-dev.txt pyproject.toml README.md LICENSE ./
COPY kuhcrawl kuhcrawl
COPY spiders spiders
COPY pipelines pipelines
# What pip installs. cluster.compose.yaml adds the extra `opensearch`, and scrapyd.
ARG PACKAGES=.[browser,rerank,spam]
RUN python -m venv /opt/kuhcrawl \
    && /opt/kuhcrawl/bin/pip install --no-cache-dir --constraint requirements-dev.txt $PACKAGES

FROM python:3.11-slim
# Chromium's sandbox starts only with:  docker run --security-opt seccomp=deploy/seccomp.json
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium fonts-liberation \
    && rm -r /var/lib/apt/lists/*
COPY --from=build /opt/kuhcrawl /opt/kuhcrawl
RUN useradd --uid 10001 --create-home --home-dir /data kuhcrawl
USER 10001
WORKDIR /data
ENV PATH=/opt/kuhcrawl/bin:$PATH KUHCRAWL_HOME=/data KUHCRAWL_BIND=0.0.0.0
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=2m --timeout=15s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["kuhcrawl"]
CMD ["up"]
