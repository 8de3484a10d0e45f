#!/bin/sh
# An agent that takes no time: it writes one file, named after its worktree. Only Grid gives it a token to hand in with.
set -eu

case $GRID_STAGE in
doing)
  echo work >"${PWD##*/}.txt"
  [ -z "${GRID_TOKEN:-}" ] || exec grid execution finish --note "$HOME/note.md"
  ;;
review) exec grid review verdict clean ;;
esac
