"""LiteRT, imported without the other runtimes that it looks for. Take its names from here."""

import sys

__all__ = ["Interpreter", "schema"]

# Where a user has OpenVINO, LiteRT would import it, and that sends telemetry.
_hidden = {"openvino", "ai_edge_litert_sdk_intel"} - sys.modules.keys()
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter
finally:
    for _name in _hidden:
        del sys.modules[_name]
