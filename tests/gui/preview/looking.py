"""Looks at the before and after view, and drags in it."""

from PySide6.QtCore import Qt

from tests.gui.user import pixels_of


def complete(user, side=1):
    """The side's patch, once every side covers what is in view."""
    scene = user.viewer.scene
    user.wait(lambda: scene.original and all(each.is_complete for each in scene.sides))
    return scene.sides[side].patch


def on_screen(user):
    """The viewer's pixels, cut to where the picture is."""
    viewport = user.viewer.viewport
    area = viewport.on_screen(viewport.visible).toRect()
    return pixels_of(user.viewer.grab().toImage().copy(area))


def drag(user, start, by):
    user.qtbot.mousePress(user.viewer, Qt.MouseButton.LeftButton, pos=start)
    user.qtbot.mouseMove(user.viewer, start + by)
    user.qtbot.mouseRelease(user.viewer, Qt.MouseButton.LeftButton, pos=start + by)
