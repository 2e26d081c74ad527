import subprocess
import sys

import requests

from tests.faults.cluster import crash, running_cluster
from tests.gunicorn import ROOT


def test_a_restart_drops_no_acknowledged_write_and_expires_no_innocent_lease(tmp_path):
    def call(method, path, **args):
        headers = {"Authorization": f"Bearer {crew['tokens']['Agent 1']}"}
        return requests.request(method, f"{url}/api/v1{path}", json=args, headers=headers, timeout=90).json()

    def set_clock(minutes, then="SELECT"):
        with cluster.connect() as connection, connection.transaction():
            connection.execute("LOCK TABLE uptime")
            connection.execute(
                "CREATE OR REPLACE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS"
                f" $$SELECT clock_timestamp() + interval '{minutes} minutes'$$"
            )
            connection.execute(then)

    with running_cluster(tmp_path) as cluster:
        (crew,) = cluster.crews()
        url = cluster.add_server()
        cluster.wait_for_servers()
        leases = []
        for title in ("Comes back", "Stays away"):
            task = call("POST", "/tasks", title=title)["task"]["id"]
            leases.append({"leaseToken": call("POST", "/runs", id=task)["leaseToken"]})
        assert call("POST", "/runs/progress", note="The last word.", **leases[0])["ok"]

        for child in (cluster.postgres, cluster.servers[url], cluster.redis):
            crash(child)
        cluster.postgres.start()
        cluster.redis.start()
        set_clock(minutes=60)
        # A worker that is back first sweeps before any server can take a heartbeat.
        sweep = "from workers.sweep import apply_deadlines; apply_deadlines()"
        subprocess.run([sys.executable, "-c", sweep], cwd=ROOT, env=cluster.env, check=True)
        cluster.servers[url].start()
        cluster.wait_for_servers()

        assert call("GET", "/tasks/T-1")["runs"][0]["note"] == "The last word."
        assert call("POST", "/runs/progress", **leases[0])["ok"]
        assert call("GET", "/tasks/T-2")["state"] == "doing"
        # Six more minutes, with the server up. The extension was five.
        set_clock(minutes=66, then="UPDATE uptime SET until = dibs_now() WHERE until > now() + interval '59 minutes'")
        assert call("POST", "/runs/progress", **leases[1])["reason"] == "lock_expired"
        assert call("POST", "/runs/complete", outcome="Done.", **leases[0])["state"] == "done"
