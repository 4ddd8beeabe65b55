FROM python:3.13-slim AS build
WORKDIR /source
RUN python -m venv /opt/connector
COPY requirements/run.txt .
RUN /opt/connector/bin/pip install --no-cache-dir --requirement run.txt
COPY . .
RUN /opt/connector/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --system --uid 10001 connector \
    && install --directory --owner connector --mode 700 /var/lib/connector
COPY --from=build /opt/connector /opt/connector
COPY deploy/entrypoint deploy/healthcheck.py /opt/connector/bin/
ENV PATH=/opt/connector/bin:$PATH \
    SERVER_ADDRESS=0.0.0.0 \
    CONNECTOR_DATA_DIR=/var/lib/connector
USER 10001
EXPOSE 8081
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "/opt/connector/bin/healthcheck.py"]
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
