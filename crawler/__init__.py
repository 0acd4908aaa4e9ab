"""Linkscent's application: the Scrapy project, the command line, exports and the report."""

__version__ = "0.1.0"
