"""Why pages have their labels, and which words mark each topic."""

import numpy as np
from numpy.typing import NDArray

from crawler.campaign import Campaign
from crawler.report.census import ROUTES, Census

SHOWN_TERMS = 15
ROUTE_REASONS = {
    "label": "You gave it this label.",
    "graph": "It links to leaders of this topic.",
    "model": "The model judged it from its words.",
    "none": "There is no evidence for any topic.",
    None: "This is the crawl's first opinion; the final labelling has not seen the page.",
}


def reasons_for(campaign: Campaign, pages: NDArray[np.void]) -> list[str]:
    """A sentence or two for each record of the census."""
    return [ROUTE_REASONS[ROUTES[route]] for route in pages["route"]]


def topic_terms(campaign: Campaign, census: Census) -> list[tuple[int, list[str]]]:
    """Each topic's position among the classes, and its words."""
    terms = (campaign.database().note("labelling") or {}).get("terms", {})
    return [(at, terms[name][:SHOWN_TERMS]) for at, name in enumerate(census.topics) if terms.get(name)]
