"""A small site made from the installed libraries' documentation strings, and a campaign over it."""
