"""Every limit on what a crawl takes from the web. docs/safety.md has them in one table."""

BODY_BYTES = 10 * 2**20
ROBOTS_BYTES = 512 * 2**10  # RFC 9309 asks for at least 500 KiB
FETCH_SECONDS = 30.0
PARSE_SECONDS = 20.0
LINKS_PER_PAGE = 5_000
LINKS_PER_SITEMAP = 50_000  # the sitemap protocol's own limit
URL_LENGTH = 2_083
REDIRECTS = 10
ROBOTS_REDIRECTS = 5  # RFC 9309
TITLE_LENGTH = 500
ANCHOR_LENGTH = 200
LISTINGS_PER_PAGE = 10  # feeds and sitemaps that an HTML page may name
SITEMAP_BYTES = 50 * 2**20  # once unzipped; the sitemap protocol's own limit
PDF_PAGES = 200
