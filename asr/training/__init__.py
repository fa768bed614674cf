"""Steps that turn one system into a better one."""

STAGES: dict[str, str] = {}
