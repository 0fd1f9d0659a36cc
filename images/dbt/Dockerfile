# Build from the repository's root, as `make images` does.
FROM python:3.13-slim
# dbt's tables need Babel's English alone, and nothing runs NetworkX's tests.
RUN --mount=source=scripts/install-requirements.sh,target=/install.sh \
    --mount=source=images/dbt/requirements.txt,target=/requirements.txt \
    sh /install.sh /requirements.txt && install -d -o 50000 -m 775 /data && \
    cd /usr/local/lib/python3.*/site-packages && \
    find babel/locale-data -name '*.dat' ! -name root.dat ! -name 'en*' -delete && \
    find networkx -name tests -prune -exec rm -r {} +

COPY --chmod=755 quayline /app/quayline
COPY --chmod=755 images/dbt/quayline_dbt /app/quayline_dbt
RUN python -m compileall -q /app

ENV PYTHONPATH=/app PYTHONSAFEPATH=1 HOME=/tmp QUAYLINE_DATA_DIR=/data
USER 50000:0
WORKDIR /data
ENTRYPOINT ["python", "-m", "quayline", "dbt"]
