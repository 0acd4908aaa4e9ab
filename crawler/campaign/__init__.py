"""A campaign: its folder, its settings and the files that users bring."""
