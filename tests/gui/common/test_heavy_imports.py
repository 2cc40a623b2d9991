import subprocess
import sys

import pytest

PROGRAM = """
import gc, pathlib, sys
from neural_enlarge.gui.common.heavy_imports import without_stalls

class Done(BaseException):
    pass

def look(event, arguments):
    if event == "import" and arguments[1] and "tensorflow" in arguments[1]:  # its first extension
        print("libtensorflow_cc" in pathlib.Path("/proc/self/maps").read_text(), gc.isenabled())
        raise Done

sys.addaudithook(look)
finders = list(sys.meta_path)
try:
    with without_stalls():
        print("libtensorflow_cc" in pathlib.Path("/proc/self/maps").read_text())
        import tensorflow
except Done:
    print(gc.isenabled(), sys.meta_path == finders)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the library is loaded ahead on Linux only")
def test_the_library_is_loaded_ahead_only_once_tensorflow_is_asked_for():
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stdout
    assert printed.splitlines() == ["False", "True False", "True True"]
