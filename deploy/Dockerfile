# From the top of the repository:  docker build -f deploy/Dockerfile -t daskbgi .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/daskbgi && /opt/daskbgi/bin/pip install --no-cache-dir "/source[s3]"

FROM python:3.12-slim
COPY --from=build /opt/daskbgi /opt/daskbgi
# Nothing is written outside /tmp and the output, so the root file system may be read-only.
ENV PATH=/opt/daskbgi/bin:$PATH HOME=/tmp PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home daskbgi
# A number, since Kubernetes cannot check a name against runAsNonRoot.
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["daskbgi"]
CMD ["--help"]
