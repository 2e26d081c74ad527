"""What is done to the cluster. Each returns when its victim has been started again, not when it serves."""

import time

import psutil
from redis import Redis

from tests.faults.cluster import crash
from tests.worker import eventually


def kill_rq_worker(cluster, random):
    _restart(random.choice(cluster.workers), 0)


def kill_web_worker(cluster, random):
    def workers():
        cluster.restart_ended_servers()
        alive = filter(None, (server.pid for server in cluster.servers.values()))  # To psutil, no id means our own.
        return [each for pid in alive for each in psutil.Process(pid).children()]

    random.choice(eventually(workers, 90)).kill()


def kill_web_server(cluster, random):
    cluster.restart_ended_servers()
    _restart(random.choice(list(cluster.servers.values())), 0)


def kill_redis(cluster, random):
    _restart(cluster.redis, random.uniform(0.2, 1))


def flush_redis(cluster, _random):
    with Redis.from_url(cluster.services.redis_url) as redis:
        redis.flushall()


def kill_postgres(cluster, random):
    """Now and then for long enough to count as an outage, which extends leases."""
    _restart(cluster.postgres, random.choice([0, 0, 0, 3]))


def kill_pgbouncer(cluster, _random):
    _restart(cluster.pgbouncer, 0)


def every_crash(cluster):
    crashes = [kill_rq_worker, kill_web_worker, kill_postgres, kill_redis, kill_web_server, flush_redis]
    return crashes + [kill_pgbouncer] * bool(cluster.pgbouncer) + [kill_web_worker] * 2


def _restart(child, after):
    crash(child)
    time.sleep(after)
    child.start()
