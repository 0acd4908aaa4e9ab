"""From the names on the command line to the methods to try on each kind of data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from classify.evaluation import Result
from classify.names import PRESET_FEATURES, Method, resolve

Names = Sequence[str | None]
UNSET: Names = (None,)


class Outcome(NamedTuple):
    result: Result
    features: str | None = None
    """What was read from each document, if not the default."""
    model: str = ""
    """The fitted model in words, if it was asked for."""


@dataclass(frozen=True)
class Plan:
    """Every combination of these is tried. None leaves a choice to the preset, or to the default."""

    presets: Names = UNSET
    selectors: Names = UNSET
    learners: Names = UNSET
    ensembles: Names = UNSET
    weightings: Names = UNSET
    features: str | None = None

    def choices(self) -> list[tuple[str | None, ...]]:
        """Each as the arguments of `classify.names.resolve`."""
        return list(product(self.presets, self.selectors, self.learners, self.ensembles, self.weightings))

    def for_text(self) -> dict[str | None, list[Method]]:
        """The methods, by the features that they read from a document."""
        methods: dict[str | None, list[Method]] = {}
        for preset, selector, learner, ensemble, weighting in self.choices():
            features = self.features or PRESET_FEATURES.get(preset or "")
            make = _for_table if features == "purpose" else resolve
            methods.setdefault(features, []).append(make(preset, selector, learner, ensemble, weighting))
        return methods

    def for_table(self) -> dict[str | None, list[Method]]:
        return {None: [_for_table(*choice) for choice in self.choices()]}


def _for_table(
    preset: str | None, selector: str | None, learner: str | None, ensemble: str | None, weighting: str | None
) -> Method:
    """Term weighting and HEF take large values for important ones, so a table has them only if they are asked for."""
    return resolve(preset, selector or (None if preset else "none"), learner, ensemble, weighting or "none")
