AIRFLOW_PINS := --constraint airflow/constraints.txt

.PHONY: lock-airflow lint-airflow

.venvs/airflow/installed: airflow/constraints.txt | $(UV)
	$(call environment,airflow,$(AIRFLOW_PINS) apache-airflow)

# Tests and mypy also import the launchers that `make run` has no use for.
.venvs/airflow/providers: airflow/requirements.txt .venvs/airflow/installed
	$(call environment,airflow,$(AIRFLOW_PINS) --requirement $<)

test: .venvs/airflow/providers
lint: lint-airflow

lint-airflow: .venvs/dev/installed .venvs/airflow/providers
	cd airflow/dags && ../../$(DEV)/mypy --strict --python-executable ../../.venvs/airflow/bin/python . ../plugins

lock-airflow: | $(UV) ## Pin Airflow's dependencies; UPGRADE=1 moves to newer versions
	$(COMPILE) $(if $(UPGRADE),--upgrade) --python-version 3.11 airflow/constraints.in -o airflow/constraints.txt
