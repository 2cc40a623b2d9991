from dataclasses import replace

from neural_enlarge.batch.events import Progress
from neural_enlarge.gui.run.rate_graph import path_colour
from neural_enlarge.gui.run.runner import Run
from neural_enlarge.settings import Settings


def test_throughput_is_shown_and_the_graph_changes_colour_at_a_switch(user):
    bar, run = user.window.run_bar, Run(Settings())
    progress = Progress("working", 0, 9, 0.25, None, 0, 8.14, 120, 200, "deconv", {"deconv": 9.5})
    for path in 30 * ["deconv"] + 30 * ["phase-shift"]:
        bar.show_progress(replace(progress, subpixel=path), run, 9)

    assert bar.detail.text() == "About 3 min left · 120 pictures a minute"
    assert (bar.rate.text(), bar.figures["deconv"].text()) == ("8.1", "9.5 MP/s")
    graph = bar.graph.grab().toImage()
    for x, path in ((20, "deconv"), (100, "phase-shift")):
        assert abs(graph.pixelColor(x, 3).hue() - path_colour(path).hue()) < 10
