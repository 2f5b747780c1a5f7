"""A real nginx on loopback, for HTTP and for HTTPS under a certificate authority of its own."""

import shutil
import socket
import subprocess
import time

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    log_format plain '$request_uri $status';
    access_log access.log plain;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{http};
        listen 127.0.0.1:{https} ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        location /kernels/ {{ alias {root}/; }}
        location /downgrade/ {{ rewrite ^/downgrade/(.*) http://127.0.0.1:{http}/kernels/$1; }}
        location /login/ {{ return 200 '<html>Please log in</html>'; }}
        location /unlogged {{ access_log off; return 204; }}
        location /broken/ {{ return 503; }}
    }}
}}
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Nginx:
    def __init__(self, folder, root):
        folder.mkdir()
        self.folder = folder
        self.certificate = folder / "server.pem"
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
        )
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem"
        command = ["openssl", *request.split(), *files.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        http, https = free_ports(2)
        self.port = http
        self.http, self.https = f"http://127.0.0.1:{http}", f"https://127.0.0.1:{https}"
        (folder / "nginx.conf").write_text(CONFIGURATION.format(http=http, https=https, root=root))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        while not (folder / "nginx.pid").exists():
            assert self.process.poll() is None, "nginx did not start"
            time.sleep(0.01)

    def requests(self):
        """The paths asked for since the last call."""
        # nginx logs a request after it has answered, but before its one process takes the next.
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"GET /unlogged HTTP/1.0\r\n\r\n")
            connection.recv(1)
        log = self.folder / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [line.split()[0] for line in lines]

    def stop(self):
        self.process.terminate()
        self.process.wait()
