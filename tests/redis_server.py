"""A real redis-server on a free loopback port, which a test can kill, pause and restart."""

import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import redis

DURABLE = ("--appendonly", "yes", "--appendfsync", "always", "--save", "")
SEARCHABLE = ("--rdbcompression", "no")
"""So that a search of the server's files finds what they hold."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    """A context manager. `options` are further arguments of redis-server.

    `tls` is true, or the folder of a certificate that several servers share.
    """

    def __init__(self, folder, *options, password=None, tls=False):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.configuration = self.folder / "redis.conf"
        self.configuration.touch()
        self._options = [*DURABLE, *SEARCHABLE, "--port", "0" if tls else str(self.port), *options]
        self.process, self.password = None, password
        login = f":{quote(password, safe='')}@" if password else ""
        self.url = f"redis{'s' if tls else ''}://{login}127.0.0.1:{self.port}/0"
        if password:
            self._options += ["--requirepass", password, "--masterauth", password]
        if tls:
            self._use_tls(self.folder if tls is True else tls)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def client(self):
        return redis.Redis.from_url(self.url, socket_timeout=5)

    def start(self):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        assert program, "The tests need redis-server. scripts/test installs it."
        log = self.folder / "redis.log"
        places = ["--bind", "127.0.0.1", "--dir", self.folder, "--logfile", log]
        self.process = subprocess.Popen([program, self.configuration, *places, *self._options])
        deadline = time.monotonic() + 30
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start: see {log}")
            time.sleep(0.01)

    def kill(self):
        """As by kill -9."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def flush(self):
        with self.client() as client:
            client.flushall()

    def command(self, *words):
        with self.client() as client:
            return client.execute_command(*words)

    def stored_bytes(self):
        """Of its append-only files and its snapshot."""
        files = [*self.folder.glob("appendonlydir/*"), *self.folder.glob("*.rdb")]
        return b"".join(path.read_bytes() for path in files)

    def replication(self):
        with self.client() as client:
            return client.info("replication")

    def _answers(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.RedisError:
            return False

    def _use_tls(self, folder):
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        request = "openssl req -x509 -nodes -newkey rsa:2048 -days 1 -subj /CN=127.0.0.1"
        names = ["-addext", "subjectAltName=IP:127.0.0.1"]
        command = [*request.split(), *names, "-keyout", key, "-out", certificate]
        if not certificate.exists():
            subprocess.run(command, check=True, capture_output=True)
        self._options += ["--tls-port", str(self.port), "--tls-auth-clients", "no"]
        self._options += ["--tls-cert-file", certificate, "--tls-key-file", key]
        self._options += ["--tls-replication", "yes", "--tls-ca-cert-file", certificate]
        self.url += f"?ssl_ca_certs={quote(str(certificate))}"
