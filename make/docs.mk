.PHONY: docs

docs: .venvs/dev/installed ## Write docs/data-dictionary.md from the tables' declarations
	page=$$($(DEV)/python scripts/data_dictionary.py) && printf '%s\n' "$$page" > docs/data-dictionary.md
