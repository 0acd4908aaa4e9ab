"""Pages from WARC files and folders, stored as a crawl would have stored them."""
