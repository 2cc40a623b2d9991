"""What the window calls each option of `Settings`."""

from collections.abc import Iterable

from neural_enlarge.gui.common.words import tr
from neural_enlarge.settings import SIZE_OPTIONS

SIZE_AND_FIT = (*SIZE_OPTIONS, "fit")  # always set together, as they make sense only together
TITLES = {
    "model": tr("Model"),
    **dict.fromkeys(SIZE_AND_FIT, tr("Size")),
    "crop_position": tr("Crop"),
    "strength": tr("Strength"),
    "denoise": tr("Remove noise"),
    "format": tr("Format"),
    "output": tr("Save to"),
    "quality": tr("Quality"),
    "max_file_size": tr("File size limit"),
    "dpi": tr("Print dpi"),
    "background": tr("Background"),
    "suffix": tr("Add to names"),
    "metadata": tr("Photo details"),
    "alpha": tr("Transparency"),
    "seamless": tr("Repeating texture"),
    "normal_map": tr("Normal map"),
    "overwrite": tr("Overwrite existing files"),
    "device": tr("Device"),
}


def listed(options: Iterable[str]) -> str:
    """Their titles, each once, in the order of the settings panel."""
    names = set(options)
    return ", ".join(dict.fromkeys(title for name, title in TITLES.items() if name in names))
