"""LIOBC and link measures."""
