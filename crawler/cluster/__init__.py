"""One campaign on several machines: Dask places and restarts the workers, and PostgreSQL keeps them in step."""
