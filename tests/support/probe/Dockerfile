ARG BASE=quayline/fetch
FROM ${BASE}
COPY --chmod=644 probe.py /app/
ENTRYPOINT ["python", "/app/probe.py"]
