"""A local page for correcting labels, and for measuring how good they are."""
