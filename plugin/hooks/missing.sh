#!/bin/sh
# Runs at a session's start when the program could not. Says how to install it, once.
data="${CLAUDE_PLUGIN_DATA:-$CLAUDE_PLUGIN_ROOT}"
[ -e "$data/told-how-to-install" ] && exit 0
mkdir -p "$data" && touch "$data/told-how-to-install"
cat <<'JSON'
{"systemMessage": "The vaultmem plugin needs the vaultmem program on PATH, and does nothing without it. In a checkout of the repository that you added as the marketplace, run `pipx install .` or `uv tool install .`, then start a new session."}
JSON
