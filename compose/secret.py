"""Usage: secret.py NAME [URL]. Prints a Docker secret, alone or in place of the URL's {}.

Airflow's *_CMD settings would keep the file's final newline.
"""

import sys


def read_secret(name: str) -> str:
    with open(f"/run/secrets/{name}", encoding="utf-8-sig") as file:  # noqa: PTH123 (pathlib is slow to import)
        return file.read().rstrip("\r\n") or sys.exit(
            f"secrets/{name} is empty. Delete it and run `make up`."
        )


if __name__ == "__main__":
    secret = read_secret(sys.argv[1])
    if len(sys.argv) > 2:
        from urllib.parse import quote

        secret = sys.argv[2].format(quote(secret, safe=""))
    print(secret, end="")
