"""Say why a URL was or was not fetched: its path, its score by signal or its refusal, and why it has its label."""

import argparse
import json
from pathlib import Path

from crawler.campaign import Campaign
from crawler.explanation import describe, explanation_of
from crawler.terminal import plain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the campaign's folder")
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    explanation = explanation_of(Campaign.open(args.folder), args.url)
    print(json.dumps(explanation, indent=2) if args.json else plain(describe(explanation)))
    return 0
