"""Reads a model file into a network."""

from pathlib import Path

from neural_enlarge.models.files import explained
from neural_enlarge.models.model_file import read_network
from neural_enlarge.models.network import Network


def read_model_file(path: Path) -> Network:
    with explained(path):
        return read_network(path)
