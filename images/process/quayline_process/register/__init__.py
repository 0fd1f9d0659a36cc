"""Reads register files into the `sales` table."""
