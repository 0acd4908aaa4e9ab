"""Imported pages as training examples: rows in the user's labels file."""

from crawler.campaign import Campaign
from crawler.campaign.matching import find_pages, match_labels
from crawler.review.sheet import LINE_END, LabelSheet, _line


class _BulkSheet(LabelSheet):
    def add_all(self, examples: list[tuple[str, str]]) -> None:
        """The first row goes in alone, which makes the header and checks the file; the others in one write."""
        line_end = LINE_END.findall(self.add(*examples[0]).text)[-1]
        with self._lock():
            text, encoding, table = self._read()
            self._save((text + "".join(_line(table, *example) + line_end for example in examples[1:])).encode(encoding))


def add_examples(campaign: Campaign, topics: dict[str, str]) -> int:
    """`topics` is by URL. A page that the user has labelled keeps its label. Returns how many were added."""
    database = campaign.database()
    labelled = set(match_labels(campaign, database).topics)
    pages, examples = find_pages(database, list(topics)), []
    for url, topic in topics.items():
        if url in pages and pages[url] not in labelled:
            labelled.add(pages[url])
            examples.append((url, topic))
    if examples:
        _BulkSheet(campaign.labels_path).add_all(examples)
    return len(examples)
