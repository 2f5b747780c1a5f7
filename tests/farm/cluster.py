"""A real Slurm of one node, on loopback, with all of its state in one folder."""

import getpass
import os
import socket
import subprocess
import time
from pathlib import Path

from tests.support.servers import free_ports

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes=node Default=YES State=UP
"""


def listeners(ports):
    """The addresses that listen on these ports, as the kernel writes them."""
    tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table]
    addresses = [row[1].split(":") for row in rows if row[3] == "0A"]
    return [address for address, port in addresses if int(port, 16) in ports]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.variables = {"SLURM_CONF": str(folder / "slurm.conf")}

    def start(self):
        # The daemons listen on what the host's name resolves to. In a container that is not
        # loopback, so they get a name of their own.
        host, prefix = socket.gethostname().split(".")[0], []
        address = socket.gethostbyname(socket.gethostname())
        if not address.startswith("127."):
            host, address = "localhost", "127.0.0.1"
            prefix = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
        ports = free_ports(2)
        settings = {"host": host, "address": address, "ports": ports, "user": getpass.getuser()}
        (self.folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=self.folder, **settings)
        )
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.spawn("/usr/sbin/munged", "-Ff", f"--socket={self.folder}/munge.socket", *files)
        self.wait_for((self.folder / "munge.socket").exists)
        self.spawn(*prefix, "/usr/sbin/slurmctld", "-D")
        self.wait_for(lambda: listeners(ports))
        self.spawn(*prefix, "/usr/sbin/slurmd", "-D", "-N", "node")
        self.wait_for(lambda: self.ask("sinfo", "--noheader", "--format=%t") == ["idle"])
        assert listeners(ports) == [socket.inet_aton(address)[::-1].hex().upper()] * 2

    def spawn(self, *command):
        with open(self.folder / "log", "a") as log:
            environment = {**os.environ, **self.variables}
            self.processes.append(
                subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            )

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            is_well = all(process.poll() is None for process in self.processes)
            assert is_well and time.monotonic() < deadline, (self.folder / "log").read_text()
            time.sleep(0.1)

    def ask(self, *command):
        environment = {**os.environ, **self.variables}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True
        ).stdout.split()

    def tasks(self):
        """The state of each task that it has run."""
        return sorted(self.ask("squeue", "--array", "--states=all", "--noheader", "--format=%T"))

    def stop(self):
        for process in reversed(self.processes):
            process.terminate()
            process.wait()
