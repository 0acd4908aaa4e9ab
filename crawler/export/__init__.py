"""A campaign as tables, graphs, a corpus, an archive or arrays."""
