"""The daemon's settings: tight enough for a dozen clients to reach each of them."""

from regions import PREFIX

MEBIBYTE = 2**20
MAX_MEMORY = 256 * MEBIBYTE
MAX_BODY = 32 * MEBIBYTE
MAX_QUEUE = 4
MAX_CONNECTIONS = 32
IDLE_SECONDS = 2
# A reply or a close that takes longer than this is lost.
PATIENCE_SECONDS = 30

FLAGS = [
    "--host=127.0.0.1",
    "--workers=8",
    f"--shared-memory={PREFIX}",
    f"--max-memory={MAX_MEMORY}",
    f"--max-body={MAX_BODY}",
    "--memory-wait=2s",
    f"--max-queue={MAX_QUEUE}",
    f"--max-connections={MAX_CONNECTIONS}",
    f"--idle-timeout={IDLE_SECONDS}s",
]
