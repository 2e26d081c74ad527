"""A service starts with almost no variables, so it gets a copy of those that the runner, git and agents read."""

import os
import re

_NAMES = (
    *("PATH", "LANG", "LC_ALL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS"),
    *("GITHUB_TOKEN", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "GNUPGHOME"),
)
_PREFIXES = (
    *("SSL_CERT_", "GH_", "GIT_AUTHOR_", "GIT_COMMITTER_"),
    *("ANTHROPIC_", "CLAUDE_", "OPENAI_", "AZURE_OPENAI_", "CODEX_", "GEMINI_", "GOOGLE_"),
    *("COPILOT_", "CURSOR_", "GOOSE_", "OPENCODE_", "OPENROUTER_"),
)
# Claude Code reads these only when it is told to use that cloud. Otherwise they are keys that no agent should get.
_PREFIXES_BY_SWITCH = {"CLAUDE_CODE_USE_BEDROCK": ("AWS_",), "CLAUDE_CODE_USE_VERTEX": ("CLOUD_ML_", "VERTEX_REGION_")}
# Such a socket ends with the login. A copy of its address would hide the one that the next login provides.
_SOCKET_OF_ONE_LOGIN = re.compile(r"/tmp/ssh-|/\.ssh/agent/|/com\.apple\.launchd\.|/var/folders/|vscode-ssh-auth")


def kept_variables() -> dict[str, str]:
    switched_on = (each for switch, some in _PREFIXES_BY_SWITCH.items() if os.environ.get(switch) for each in some)
    prefixes = (*_PREFIXES, *switched_on)
    kept = {name: value for name, value in os.environ.items() if name.upper() in _NAMES or name.startswith(prefixes)}
    if (ssh_agent := os.environ.get("SSH_AUTH_SOCK")) and not _SOCKET_OF_ONE_LOGIN.search(ssh_agent):
        kept["SSH_AUTH_SOCK"] = ssh_agent
    return kept
