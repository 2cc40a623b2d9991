"""Real models whose tiles a test can watch or spoil."""

from dataclasses import replace

from neural_enlarge.engines.loading import load
from neural_enlarge.models.library.library import load_model


def loaded(name, scale):
    return load(load_model(name).specs[scale], "cpu")


def intercept(monkeypatch, run, **properties):
    """Make the device `auto` a card whose tiles go through `run(real_model, tile, level)`."""

    class Card:
        def __init__(self, real):
            self.real, self.device = real, replace(real.device, id="cuda:0", name="Test card")
            vars(self).update(properties)

        def __getattr__(self, name):
            return getattr(self.real, name)

        def for_lone_tiles(self):
            return self

        def run(self, tile, level, subpixel):
            return run(self.real, tile, level)

    def load_card(spec, device_id):
        real = load(spec, "cpu")
        return Card(real) if device_id == "auto" else real

    monkeypatch.setattr("neural_enlarge.enlarging.attempt.load", load_card)


def watch(monkeypatch, **properties):
    """Returns a list that gets the spec, the pixels and the level of each tile."""
    tiles = []

    def run(model, tile, level):
        tiles.append((model.spec, tile, level))
        return model.run(tile, level, "deconv")

    intercept(monkeypatch, run, **properties)
    return tiles
