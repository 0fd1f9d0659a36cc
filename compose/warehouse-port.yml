# `make up WAREHOUSE_PORT=5433` adds this, for psql and BI tools on this machine.
services:
  warehouse:
    ports: ["127.0.0.1:${WAREHOUSE_PORT}:5432"]
