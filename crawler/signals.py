"""Scrapy signals that a crawl sends, for a user's own extensions."""

page_fetched = object()
"""Sent as each page is read, with `url`, `title`, and the steering model's `topic` and `confidence`."""
