"""Features, selectors and learners. Import the sub-packages: this one stays light for parser processes."""
