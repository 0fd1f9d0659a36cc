"""Commands other than steps. Each module defines a `command` that takes the module's name."""
