"""A campaign: its folder, its settings and the files that users bring."""

from crawler.campaign.folder import Campaign

__all__ = ["Campaign"]
