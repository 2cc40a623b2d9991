"""How the ledger tells whether a result was made with the same settings."""

import hashlib
import json
from typing import NamedTuple

from neural_enlarge.batch.ledger.ledger import Entry
from neural_enlarge.models.library.library import BUNDLED, load_model
from neural_enlarge.settings import Settings

# A bundled model is known by its name, so that results stay done when a release improves its
# weights. These two were first known by their digests.
_FIRST_DIGESTS = {
    "standard": "66e09244476f1cda9ba3cb43c4cfa385f0033b3670bd8c7a90cc9f63dc70f96e",
    "fast": "dd88e4990418efddabd2a3d8116470229c56b09047f8b4ee572e0899a8ef1300",
}


class SettingsHash(NamedTuple):
    """A hash of all that affects a result."""

    current: str
    version_1: str  # of the same command under version 1, whose default model was `standard`

    @classmethod
    def of(cls, settings: Settings) -> SettingsHash:
        model = settings.model
        return cls(
            _hash(settings, model), _hash(settings, "standard" if model == "auto" else model)
        )

    def matches(self, entry: Entry) -> bool:
        return entry.settings_hash == (self.version_1 if entry.version == 1 else self.current)


def _hash(settings: Settings, model: str) -> str:
    known_by = _FIRST_DIGESTS.get(model, model) if model in BUNDLED else load_model(model).digest
    chosen = settings.for_result() | {"model": known_by}
    return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:24]
