BENCHMARKS := register enrich_scores changes_and_report warehouse events history
CONTAINER_BENCHMARKS := image_sizes scaling compose_stack

.PHONY: bench bench-containers

bench: .venvs/dev/installed ## Time Quayline beside its peers, and score enrich; needs QUAYLINE_TEST_DATA
	@for name in $(BENCHMARKS); do $(DEV)/python -m benchmarks.$$name || exit; done

bench-containers: .venvs/dev/installed images ## Measure the images, large inputs and the Compose stack
	@for name in $(CONTAINER_BENCHMARKS); do $(DEV)/python -m benchmarks.$$name || exit; done
