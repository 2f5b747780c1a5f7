"""What the servers of the tests share. Each listens on loopback only."""

import socket
import time


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def await_true(condition, process, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, f"{process.args[0]} has ended"
        assert time.monotonic() < deadline, f"{process.args[0]} is not ready"
        time.sleep(0.02)
