"""What a page is for, whatever its topic: the features and filter of Estivill-Castro et al. (2019)."""

from classify.purpose.entities import Entity, EntityExtractor, PhraseExtractor
from classify.purpose.features import FEATURE_NAMES, PurposeFeatures
from classify.purpose.filter import PurposeFilter
from classify.purpose.sections import Sections, sections_of

__all__ = [
    "FEATURE_NAMES",
    "Entity",
    "EntityExtractor",
    "PhraseExtractor",
    "PurposeFeatures",
    "PurposeFilter",
    "Sections",
    "sections_of",
]
