"""Copy files out of a pack. It runs once for each result, so it imports next to nothing.

Arguments: the process of the run, the pack, the results folder, the text of config.yaml to write or `none`,
and the files' paths under the folder.
"""

import hashlib
import os
import sys
import zipfile

run, pack, results, config, *names = sys.argv[1:]


def publish(name: str, content: bytes) -> None:
    folder, base = os.path.split(os.path.join(results, name))
    temporary = os.path.join(folder, f".{base}.{os.getpid()}.partial")
    with open(temporary, "wb") as file:
        file.write(content)
    os.kill(int(run), 0)  # A job that outlives its run publishes nothing.
    os.replace(temporary, os.path.join(folder, base))


try:
    with zipfile.ZipFile(pack) as archive:
        for name in names:
            if name not in archive.namelist():
                made = [other for other in archive.namelist() if os.path.dirname(other) == os.path.dirname(name)]
                sys.exit(
                    f"climrepro error: the config and the data do not allow {name}. The reasons are in the analysis's "
                    f"tables/audit.csv, and `climrepro check` lists them. They allow: {', '.join(made) or 'none'}"
                )
            content = archive.read(name)
            with open(os.path.join(results, "cache", "published.txt"), "a") as ledger:
                ledger.write(f"{hashlib.sha256(content).hexdigest()[:16]} {name}\n")
            publish(name, content)
    if config != "none":
        publish("config.yaml", config.encode())
except OSError as error:
    sys.exit(f"climrepro error: {results} cannot be written: {error.strerror}. Mend that, and run again.")
