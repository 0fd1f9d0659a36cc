.PHONY: bench

bench: .venvs/dev/installed ## Run every benchmark that this machine can, and name the rest; ONLY="register events"
	@QUAYLINE_TEST_LAB='$(wildcard $(LAB))' $(DEV)/python -m benchmarks $(ONLY)
