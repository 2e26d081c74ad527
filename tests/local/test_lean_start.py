import subprocess
import sys

USE = """
import sys
from app.local.lean_start import defer
defer("mcp")
import app.http.mcp.endpoint
assert "mcp.client" not in sys.modules
from mcp import Client
assert Client.__module__.startswith("mcp.client")
"""


def test_the_endpoint_loads_without_the_rest_of_the_mcp_package_which_still_loads_when_asked_for():
    subprocess.run([sys.executable, "-c", USE], check=True)
