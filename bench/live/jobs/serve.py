# SPDX-License-Identifier: GPL-2.0-or-later
"""Python's web server on a free loopback port, while curl fetches a fixed list of files."""

import subprocess
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
    Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run(["curl", "-q", "--silent", "--fail", "--noproxy", "*",
                    f"http://127.0.0.1:{server.server_port}/tree/d[0-119]/f[0-9].c"], check=True)
