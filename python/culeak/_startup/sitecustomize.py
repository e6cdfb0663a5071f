"""`culeak run` puts this folder first on PYTHONPATH. Any Python may run this file, so it keeps to the oldest syntax."""

import os
import sys

folder = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != folder]

is_supported = sys.version_info[:2] >= (3, 9) and sys.implementation.name == "cpython"
# Under a name of its own, so that `import culeak` still finds the version that the program has installed.
if is_supported and "_culeak" not in sys.modules:
    sys.modules["_culeak"] = type(sys)("_culeak")
    sys.modules["_culeak"].__path__ = [os.path.dirname(folder)]
    try:
        __import__("_culeak._cupy", fromlist=["*"]).watch_for_cupy()
        if os.environ.get("CULEAK_HOLDERS") == "1":
            __import__("_culeak._holders.watch", fromlist=["*"]).watch_holders()
    except Exception:  # noqa: BLE001, S110  The report tells what went unwatched.
        pass

# The program's own, if it has one. If not, the error is the one that `site` expects.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
