"""From bytes to a page: zones, links and identity."""
