NAMESPACE ?= quayline
OVERLAY ?= k8s/local
INTO ?= dist/published
LAB ?= ../shared/lab
K8S = NAMESPACE='$(NAMESPACE)' OVERLAY='$(OVERLAY)'

.PHONY: k8s-up k8s-download test-kubernetes test-helm

k8s-up: ## Install or upgrade on kubectl's current context; REGISTRY=, TAG=, NAMESPACE=
	@$(K8S) REGISTRY='$(REGISTRY)' sh k8s/up.sh $(patsubst %,$(IMAGE_PREFIX)/%:$(TAG),airflow $(STEPS))

k8s-download: ## Copy the published files out of the cluster, to INTO= (dist/published)
	@$(K8S) sh k8s/download.sh '$(INTO)'

# These use the cluster that QUAYLINE_TEST_KUBECONFIG names, or else start the lab's.
CLUSTER_TESTS = QUAYLINE_TEST_LAB='$(wildcard $(LAB))' QUAYLINE_TEST_STRICT=1 $(DEV)/pytest tests/kubernetes $(PYTEST_ARGS)

test-kubernetes: .venvs/dev/installed ## Run the DAGs as pods on a test cluster, without the chart
	$(CLUSTER_TESTS) -m kubernetes

test-helm: .venvs/dev/installed ## Run them on the official chart, whose package is AIRFLOW_CHART=
	$(if $(wildcard $(AIRFLOW_CHART)),,$(error Name the chart's package: make test-helm AIRFLOW_CHART=airflow-1.22.0.tgz))
	QUAYLINE_TEST_CHART='$(abspath $(AIRFLOW_CHART))' $(CLUSTER_TESTS) -m helm
