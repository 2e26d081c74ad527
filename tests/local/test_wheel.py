"""The other tests run from the checkout, so they cannot see a file that the wheel lacks."""

import subprocess
from zipfile import ZipFile

from tests.gunicorn import ROOT


def test_the_wheel_has_every_file_of_the_product(tmp_path):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", "app", "workers", "migrations"], cwd=ROOT, text=True)
    wanted = {*tracked.splitlines(), "wsgi.py", "dibs_launcher.py"}
    with ZipFile(wheel) as packed:
        assert wanted - set(packed.namelist()) == set()
        assert packed.read("dibs_launcher.py") == packed.read("app/core/dibs_launcher.py")
