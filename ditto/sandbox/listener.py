"""Runs inside the sandbox, just before a command that may reach some hosts: opens ports and hands them to the runner.

The runner then serves those ports from outside. This file runs as a script, so it imports only the standard library.
Its arguments are the descriptor of a socket to the runner, the ports to forward, and the command.
"""

import os
import signal
import socket
import sys


def main(descriptor: str, ports: str, *argv: str) -> None:
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in (*ports.split(), "0")]
    with socket.socket(fileno=int(descriptor)) as runner:
        socket.send_fds(runner, [b"."], [each.fileno() for each in listeners])
    proxy = f"http://127.0.0.1:{listeners[-1].getsockname()[1]}"
    settings = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "localhost,127.0.0.1,::1"}
    os.environ.update(settings | {name.upper(): value for name, value in settings.items()}, NODE_USE_ENV_PROXY="1")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main(*sys.argv[1:])
