"""Patroni's settings that are the same on every node."""

from pathlib import Path

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])).parent


def bootstrap(synchronous: bool) -> dict[str, object]:
    return {
        "initdb": [{"encoding": "UTF8"}, {"locale": "C"}, {"auth": "trust"}, "no-sync"],
        # Patroni appends the connection string.
        "post_bootstrap": f"{PROGRAMS}/psql -c 'CREATE USER hallmark' -c 'CREATE DATABASE hallmark OWNER hallmark'",
        "dcs": {
            # Patroni needs ttl >= loop_wait + 2 * retry_timeout. Later releases than Debian 12's raise ttl to 20.
            "ttl": 5,
            "loop_wait": 1,
            "retry_timeout": 2,
            "synchronous_mode": synchronous,
            "synchronous_mode_strict": synchronous,
            # By default, Patroni does not promote a standby that is over 1 MB behind.
            "maximum_lag_on_failover": 2**40,
            "postgresql": {
                "use_pg_rewind": True,
                "remove_data_directory_on_rewind_failure": True,
                "parameters": {
                    # This leaves 100 after Patroni's own and those reserved for superusers.
                    "max_connections": 110,
                    "unix_socket_directories": "",
                    # Only processes crash here, so written data survives without it.
                    "fsync": "off",
                    # The default leaves files in /dev/shm after SIGKILL.
                    "dynamic_shared_memory_type": "mmap",
                    # The old primary needs the log that was written while it was down.
                    "wal_keep_size": "512MB",
                    "wal_retrieve_retry_interval": "500ms",
                },
            },
        },
    }
